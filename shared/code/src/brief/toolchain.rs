//! The language versions that a repository declares, so that new syntax is not taken for an error.

use std::collections::BTreeSet;

use shadow_domain::{
    change::Side,
    text::{clip, one_line, printable, show_path},
};

use super::Part;
use crate::{Codebase, Family, Language, overview::list, paths};

/// A file's name, or its ending after a `*`, and what marks a line that declares a version. An empty mark means
/// the first line.
type Declaration = (Family, &'static str, &'static [&'static str]);

const JVM: &[&str] = &["sourceCompatibility", "languageVersion", "jvmToolchain", "kotlin(\"jvm\") version"];
const DECLARATIONS: [Declaration; 21] = [
    (Family::Python, "pyproject.toml", &["requires-python", "python = "]),
    (Family::Python, "setup.cfg", &["python_requires"]),
    (Family::Python, "setup.py", &["python_requires"]),
    (Family::Python, ".python-version", &[""]),
    (Family::JavaScript, "package.json", &["\"node\":", "\"typescript\":"]),
    (Family::JavaScript, ".nvmrc", &[""]),
    (Family::Go, "go.mod", &["go 1."]),
    (Family::Rust, "Cargo.toml", &["edition =", "rust-version ="]),
    (Family::Rust, "rust-toolchain.toml", &["channel"]),
    (Family::Jvm, "pom.xml", &["<maven.compiler.", "<java.version>", "<kotlin.version>", "<release>", "<source>"]),
    (Family::Jvm, "build.gradle", JVM),
    (Family::Jvm, "build.gradle.kts", JVM),
    (Family::Jvm, "build.sbt", &["scalaVersion"]),
    (Family::C, "CMakeLists.txt", &["CMAKE_CXX_STANDARD ", "CMAKE_C_STANDARD ", "cxx_std_"]),
    (Family::C, "meson.build", &["c_std=", "cpp_std="]),
    (Family::CSharp, "*.csproj", &["<TargetFramework", "<LangVersion"]),
    (Family::CSharp, "Directory.Build.props", &["<TargetFramework", "<LangVersion"]),
    (Family::Ruby, ".ruby-version", &[""]),
    (Family::Ruby, "*.gemspec", &["required_ruby_version"]),
    (Family::Php, "composer.json", &["\"php\":"]),
    (Family::Swift, "Package.swift", &["swift-tools-version"]),
];

impl Codebase {
    /// One line, or nothing. For each changed file, the nearest declaration of each kind counts.
    pub(super) fn toolchain(&self, parts: &[Part]) -> String {
        let mut found = BTreeSet::new();
        let mut asked = std::collections::HashSet::new();
        for path in parts.iter().map(|part| part.file.path.as_str()) {
            let family = Language::of(path).map(|language| language.family);
            if asked.insert((family, paths::folder(path))) {
                let declarations = DECLARATIONS.iter().filter(|declaration| Some(declaration.0) == family);
                found.extend(declarations.filter_map(|declaration| {
                    paths::ancestors(path).find_map(|folder| self.declared_in(folder, declaration))
                }));
            }
        }
        if found.is_empty() { String::new() } else { format!("Declared toolchain: {}\n", list(found, 500)) }
    }

    fn declared_in(&self, folder: &str, (_, name, marks): &Declaration) -> Option<String> {
        let path = match name.strip_prefix('*') {
            None => paths::join(folder, name)?,
            Some(ending) => {
                let mut all = self.files(Side::New).map(|file| &file.path);
                all.find(|path| path.ends_with(ending) && paths::folder(path) == folder)?.clone()
            }
        };
        let text = self.text(Side::New, &path).filter(|_| !self.is_excluded(&path))?;
        let has_version = |line: &&str| line.contains(|c: char| c.is_ascii_digit()) && !line.contains("./");
        let line = |mark: &&str| text.lines().filter(|line| line.contains(mark)).find(has_version);
        let mut lines: Vec<String> =
            marks.iter().filter_map(line).map(|line| clip(one_line(line).trim_end_matches(','), 80)).collect();
        lines.dedup();
        (!lines.is_empty()).then(|| format!("{} ({})", printable(&lines.join("; ")), show_path(&path)))
    }
}
