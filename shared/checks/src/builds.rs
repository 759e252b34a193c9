//! Whether a passed CI check evidently compiled a file. A check has only a name to go by, so this asks a lot.

use shadow_code::Codebase;
use shadow_domain::{
    change::Side,
    github::{CiCheck, CiState},
};
use shadow_snapshot::Snapshot;

use crate::{paths, syntax};

struct Toolchain {
    extensions: &'static [&'static str],
    /// Words by which a check's name points at it.
    words: &'static [&'static str],
    manifests: &'static [&'static str],
    /// Text by which a file keeps some of itself from the compiler.
    conditions: &'static [&'static str],
}

/// C and C++ are absent: their build files pick sources in ways that cannot be read off.
const TOOLCHAINS: [Toolchain; 6] = [
    Toolchain {
        extensions: &["go"],
        words: &["go", "golang"],
        manifests: &["go.mod"],
        conditions: &["//go:build", "// +build"],
    },
    Toolchain {
        extensions: &["rs"],
        words: &["rust", "cargo"],
        manifests: &["Cargo.toml"],
        conditions: &["cfg(", "cfg_", "macro_rules!"],
    },
    Toolchain {
        extensions: &["java", "kt", "scala"],
        words: &["java", "jdk", "jvm", "maven", "mvn", "gradle", "kotlin", "scala", "sbt"],
        manifests: &["pom.xml", "build.gradle", "build.gradle.kts", "build.sbt"],
        conditions: &[],
    },
    Toolchain { extensions: &["cs"], words: &["dotnet", "msbuild", "csharp"], manifests: &[], conditions: &["#if"] },
    Toolchain {
        extensions: &["swift"],
        words: &["swift", "xcode"],
        manifests: &["Package.swift"],
        conditions: &["#if"],
    },
    Toolchain {
        extensions: &["ts", "tsx", "mts", "cts"],
        words: &[],
        manifests: &["tsconfig.json"],
        conditions: &["@ts-"],
    },
];

/// Jobs that say "build" or "test" and compile something else, or nothing.
const OTHER_JOBS: [&str; 31] = [
    "lint",
    "linter",
    "doc",
    "docs",
    "documentation",
    "readthedocs",
    "site",
    "website",
    "pages",
    "format",
    "fmt",
    "style",
    "spell",
    "label",
    "title",
    "license",
    "cla",
    "preview",
    "netlify",
    "vercel",
    "docker",
    "image",
    "frontend",
    "ui",
    "web",
    "python",
    "node",
    "npm",
    "changes",
    "matrix",
    "setup",
];
const SOMETIMES_BUILT: [&str; 32] = [
    "windows",
    "win32",
    "darwin",
    "macos",
    "ios",
    "android",
    "linux",
    "unix",
    "freebsd",
    "openbsd",
    "netbsd",
    "solaris",
    "aix",
    "plan9",
    "wasm",
    "js",
    "wasip1",
    "arm",
    "arm64",
    "amd64",
    "386",
    "s390x",
    "ppc64le",
    "riscv64",
    "bench",
    "benches",
    "benchmarks",
    "jmh",
    "fuzz",
    "scripts",
    "tools",
    "it",
];

fn toolchain(path: &str) -> Option<&'static Toolchain> {
    TOOLCHAINS.iter().find(|toolchain| toolchain.extensions.contains(&paths::extension(path)))
}

/// In TypeScript a name may be declared, and compile, yet be undefined when the code runs.
pub fn rejects_unknown_names(path: &str) -> bool {
    toolchain(path).is_some_and(|toolchain| !toolchain.words.is_empty())
}

pub fn that_compiled<'a>(codebase: &Codebase, path: &str, ci: &'a [CiCheck]) -> Option<&'a CiCheck> {
    let (toolchain, snapshot) = (toolchain(path)?, codebase.snapshot());
    if ci.is_empty() || ci.iter().any(|check| matches!(check.state, CiState::Failed | CiState::Running)) {
        return None;
    }
    let text = snapshot.text(Side::New, path)?;
    let conditional = |text: &str| toolchain.conditions.iter().any(|condition| text.contains(condition));
    if paths::has_word(path, &SOMETIMES_BUILT)
        || paths::is_example(path)
        || paths::is_fixture(path)
        || paths::is_template(path)
        || conditional(&text.replace("#[cfg(test)]", ""))
        || !is_in_the_main_build(snapshot, toolchain, path)
    {
        return None;
    }
    let needs_tests = paths::is_test(path) || text.contains("#[cfg(test)]");
    let sources = snapshot.files(Side::New).iter().filter(|file| syntax::is_source(&file.path));
    let (own, other): (Vec<_>, Vec<_>) =
        sources.partition(|file| toolchain.extensions.contains(&paths::extension(&file.path)));
    let compiles = |check: &&CiCheck| {
        let says = |words: &[&str]| paths::has_word(&check.name, words);
        if toolchain.words.is_empty() {
            // Bundlers and test runners strip types without checking them.
            return says(&["tsc", "typecheck"]) && !needs_tests && path.starts_with("src/");
        }
        let names_another = TOOLCHAINS.iter().any(|one| one.words != toolchain.words && says(one.words));
        let is_ours = says(toolchain.words) || !names_another && other.len() * 9 <= own.len();
        is_ours && !says(&OTHER_JOBS) && (says(&["test", "tests"]) || !needs_tests && says(&["build", "compile"]))
    };
    // A job of the same kind that was skipped may be the one that covers this file.
    let mut builds = ci.iter().filter(compiles);
    builds.next().filter(|first| first.state == CiState::Passed && builds.all(|check| check.state == CiState::Passed))
}

fn is_in_the_main_build(snapshot: &Snapshot, toolchain: &Toolchain, path: &str) -> bool {
    let read = |path: &str| snapshot.text(Side::New, path);
    let mut folders = path.rmatch_indices('/').map(|(end, _)| &path[..=end]);
    let has_manifest = |folder: &&str| {
        toolchain.manifests.iter().any(|name| snapshot.file(Side::New, &format!("{folder}{name}")).is_some())
    };
    match paths::extension(path) {
        "cs" => {
            let mut projects = snapshot.files(Side::New).iter().filter(|file| file.path.ends_with(".csproj"));
            let solutions = snapshot.files(Side::New).iter().filter(|file| file.path.ends_with(".sln"));
            let solutions: Vec<String> = solutions.filter_map(|file| read(&file.path)).collect();
            projects.any(|project| {
                let name = paths::file_name(&project.path);
                path.starts_with(project.path.trim_end_matches(name))
                    && matches!(&solutions[..], [one] if one.contains(name))
            })
        }
        "rs" if !is_reached_by_mod(snapshot, path) => false,
        "java" | "kt" | "scala" if !path.contains("src/main/") && !path.contains("src/test/") => false,
        "swift" if !path.starts_with("Sources/") => false,
        extension => match folders.find(has_manifest) {
            None => has_manifest(&""),
            Some(_) if !["rs", "java", "kt", "scala"].contains(&extension) => false,
            Some(folder) => {
                let roots = ["Cargo.toml", "pom.xml", "settings.gradle", "settings.gradle.kts"];
                let root: String = roots.into_iter().filter_map(read).collect();
                let folder = folder.trim_end_matches('/');
                let listed =
                    [format!("\"{folder}\""), format!(">{folder}<"), format!(":{folder}'"), format!(":{folder}\"")];
                // Without `--workspace`, Cargo builds only a root package.
                let picks =
                    ["default-members", "exclude", "[package]", "<profile>"].iter().any(|word| root.contains(word));
                let by_glob =
                    folder.rsplit_once('/').is_some_and(|(parent, _)| root.contains(&format!("\"{parent}/*\"")));
                !picks && (by_glob || listed.iter().any(|entry| root.contains(entry)))
            }
        },
    }
}

/// Whether unconditional `mod` lines lead from a crate's root to the file.
fn is_reached_by_mod(snapshot: &Snapshot, path: &str) -> bool {
    if path.ends_with("src/lib.rs") || path.ends_with("src/main.rs") {
        return true;
    }
    let Some((folder, name)) = path.trim_end_matches("/mod.rs").trim_end_matches(".rs").rsplit_once('/') else {
        return false;
    };
    let declares = |parent: &String| {
        let text = snapshot.text(Side::New, parent).unwrap_or_default();
        text.split_once(&format!("mod {name};")).is_some_and(|(before, _)| {
            let attributes = before.rsplit(';').next().unwrap_or_default();
            !attributes.contains("cfg") && !attributes.ends_with([' ', '\t'])
                || attributes.trim().starts_with("pub") && !attributes.contains("cfg")
        }) && !text.contains("#![cfg(")
            && !text.contains("cfg_if")
            && is_reached_by_mod(snapshot, parent)
    };
    ["/lib.rs", "/main.rs", "/mod.rs", ".rs"].map(|end| format!("{folder}{end}")).iter().any(declares)
}
