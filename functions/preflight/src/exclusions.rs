//! Which changed files no model needs to see.
//!
//! Whatever a pull request could write about itself is judged by the old version or the default branch: a header, an
//! attribute, a manifest, or a move into a vendored folder does not get a file out of review.

use std::collections::HashSet;

use shadow_domain::{
    change::{ChangedFile, Exclusion, Status},
    github::TreeEntry,
    settings::{PathPatterns, Settings},
};
use shadow_snapshot::{Content, File, Snapshot};

use crate::attributes::Attribute;

const LOCK_FILES: [&str; 12] = [
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "bun.lockb",
    "go.sum",
    "go.work.sum",
    "packages.lock.json",
    "Package.resolved",
    "Cartfile.resolved",
    ".terraform.lock.hcl",
    "pylock.toml",
    "Manifest.toml",
];
const LOCK_ENDINGS: [&str; 3] = [".lock", ".lockfile", "-lock.yml"];

/// Endings that only generators use.
const GENERATED_ENDINGS: [&str; 15] = [
    ".pb.go",
    ".pb.gw.go",
    ".pb.cc",
    ".pb.h",
    "_pb2.py",
    "_pb2.pyi",
    "_pb2_grpc.py",
    "_pb.js",
    "_pb.d.ts",
    ".g.dart",
    ".freezed.dart",
    ".Designer.cs",
    ".js.map",
    ".css.map",
    ".pnp.cjs",
];

/// Folders whose name says enough, at any depth.
const DEPENDENCY_FOLDERS: [&str; 10] = [
    "node_modules",
    "bower_components",
    "jspm_packages",
    "site-packages",
    ".venv",
    "third_party",
    "third-party",
    "3rdparty",
    ".yarn/releases",
    "Carthage/Checkouts",
];
const BUILD_FOLDERS: [&str; 12] = [
    "__pycache__",
    ".next",
    ".nuxt",
    ".svelte-kit",
    ".gradle",
    ".dart_tool",
    ".terraform",
    "CMakeFiles",
    "bin/Debug",
    "bin/Release",
    "obj/Debug",
    "obj/Release",
];

/// Folders whose name is ordinary, and counts only beside one of these files.
const BESIDE_A_MANIFEST: [(&str, &[&str], Exclusion); 13] = [
    ("vendor", &["go.mod", "composer.json", "Gemfile", "Cargo.toml"], Exclusion::Dependency),
    ("Pods", &["Podfile"], Exclusion::Dependency),
    ("deps", &["mix.exs"], Exclusion::Dependency),
    ("venv", &["pyproject.toml", "setup.py", "requirements.txt"], Exclusion::Dependency),
    ("dist", &["package.json", "pyproject.toml", "setup.py"], Exclusion::BuildOutput),
    ("target", &["Cargo.toml", "pom.xml", "build.sbt"], Exclusion::BuildOutput),
    ("build", &["build.gradle", "build.gradle.kts", "pubspec.yaml"], Exclusion::BuildOutput),
    ("build/lib", &["setup.py", "pyproject.toml"], Exclusion::BuildOutput),
    ("build/static", &["package.json"], Exclusion::BuildOutput),
    ("coverage/lcov-report", &["package.json"], Exclusion::BuildOutput),
    ("_build", &["mix.exs", "dune-project", "conf.py"], Exclusion::BuildOutput),
    (".build", &["Package.swift"], Exclusion::BuildOutput),
    ("_site", &["_config.yml"], Exclusion::BuildOutput),
];

/// The mean length of a line from which code counts as minified.
const MINIFIED_LINE_BYTES: usize = 500;

pub(crate) struct Exclusions<'a> {
    ignored: PathPatterns,
    generated: Attribute,
    vendored: Attribute,
    base: HashSet<&'a str>,
}

impl<'a> Exclusions<'a> {
    pub fn new(settings: &Settings, base: &'a [TreeEntry], trusted: &Snapshot) -> Self {
        Self {
            ignored: PathPatterns::new(&settings.review.ignore),
            generated: Attribute::read(trusted, "linguist-generated"),
            vendored: Attribute::read(trusted, "linguist-vendored"),
            base: base.iter().map(|entry| entry.path.as_str()).collect(),
        }
    }

    /// By path and by what git says the file is.
    pub fn by_kind(&self, file: &ChangedFile, old: Option<&File>, new: Option<&File>) -> Option<Exclusion> {
        if let Some(exclusion) = self.by_path(file.base_path()).and(self.by_path(&file.path)) {
            return Some(exclusion);
        }
        match (&new.or(old)?.content, old.zip(new)) {
            (Content::Submodule, _) => Some(Exclusion::Submodule),
            (Content::Link, _) => Some(Exclusion::Link),
            (_, Some((old, new))) if old.blob == new.blob && old.content == new.content => {
                Some(if file.status == Status::Renamed { Exclusion::RenamedOnly } else { Exclusion::ModeOnly })
            }
            (Content::Binary, _) => Some(Exclusion::Binary),
            (Content::TooLarge, _) => Some(Exclusion::TooLarge),
            (Content::Unavailable, _) => Some(Exclusion::Unavailable),
            (Content::Text { .. }, _) => None,
        }
    }

    pub fn by_text(&self, file: &ChangedFile, old: &[u8], new: &[u8]) -> Option<Exclusion> {
        let present = if file.status == Status::Deleted { old } else { new };
        let minifiable =
            [".js", ".mjs", ".cjs", ".css", ".json", ".svg", ".map"].iter().any(|ending| file.path.ends_with(ending));
        if old.is_empty() && new.is_empty() {
            Some(Exclusion::Empty)
        } else if is_lfs_pointer(present) {
            Some(Exclusion::LfsPointer)
        } else if minifiable
            && is_minified(present, &file.path)
            && (old.is_empty() || is_minified(old, file.base_path()))
        {
            Some(Exclusion::Minified)
        } else {
            (says_generated(old) && self.generated.of(&file.path) != Some(false)).then_some(Exclusion::Generated)
        }
    }

    fn by_path(&self, path: &str) -> Option<Exclusion> {
        let name = path.rsplit('/').next().unwrap_or(path);
        let ends = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
        if self.ignored.matches(path) {
            Some(Exclusion::Ignored)
        } else if self.vendored.of(path) == Some(true) {
            Some(Exclusion::Dependency)
        } else if LOCK_FILES.contains(&name) || ends(&LOCK_ENDINGS) {
            Some(Exclusion::LockFile)
        } else if self.generated.of(path).unwrap_or(ends(&GENERATED_ENDINGS)) {
            Some(Exclusion::Generated)
        } else {
            self.by_folder(path).filter(|_| self.vendored.of(path).is_none() && self.generated.of(path).is_none())
        }
    }

    fn by_folder(&self, path: &str) -> Option<Exclusion> {
        let starts = [0].into_iter().chain(path.match_indices('/').map(|(slash, _)| slash + 1));
        starts.map(|start| path.split_at(start)).find_map(|(parent, rest)| {
            let inside = |folder: &&str| rest.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'));
            let beside = |manifest: &&str| self.base.contains(format!("{parent}{manifest}").as_str());
            if DEPENDENCY_FOLDERS.iter().any(inside) || (parent.is_empty() && inside(&"vendor")) {
                Some(Exclusion::Dependency)
            } else if BUILD_FOLDERS.iter().any(inside) {
                Some(Exclusion::BuildOutput)
            } else {
                BESIDE_A_MANIFEST
                    .iter()
                    .find(|(folder, manifests, _)| inside(folder) && manifests.iter().any(beside))
                    .map(|row| row.2)
            }
        })
    }
}

/// Every line counts: a script could start with the first one.
fn is_lfs_pointer(text: &[u8]) -> bool {
    let field = |line: &str| {
        ["version ", "oid ", "size ", "ext-"].iter().any(|key| line.starts_with(key))
            && line.split(' ').count() == 2
            && line.chars().all(|c| c.is_ascii_alphanumeric() || " :/.-".contains(c))
    };
    text.len() < 1024
        && text.starts_with(b"version https://git-lfs.github.com/spec/")
        && String::from_utf8_lossy(text).lines().all(field)
}

fn is_minified(text: &[u8], path: &str) -> bool {
    let lines = text.split(|byte| *byte == b'\n').filter(|line| !line.is_empty()).count().max(1);
    text.len() / lines >= if path.contains(".min.") { MINIFIED_LINE_BYTES / 5 } else { MINIFIED_LINE_BYTES }
}

/// Whether a comment at the top says so. A generator's own source holds the same words, in a string.
fn says_generated(text: &[u8]) -> bool {
    let top = String::from_utf8_lossy(&text[..text.len().min(2000)]).to_lowercase();
    let comments =
        top.lines().take(20).map(str::trim_start).filter(|line| line.starts_with(['/', '#', '*', '<', ';', '-']));
    comments.into_iter().any(|line| {
        line.contains("@generated")
            || line.contains("<auto-generated")
            || (line.contains("generated")
                && ["do not edit", "do not modify", "don't edit"].iter().any(|words| line.contains(words)))
    })
}
