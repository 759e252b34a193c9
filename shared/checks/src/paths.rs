//! What a path says about a file's purpose.

pub use shadow_code::paths::{extension, file_name, folder, stem};

/// Whether one of the text's words, split at anything but letters and digits, is among `words`.
pub fn has_word(text: &str, words: &[&str]) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| words.iter().any(|one| one.eq_ignore_ascii_case(word)))
}

fn in_folder(path: &str, folders: &[&str]) -> bool {
    path.split('/')
        .rev()
        .skip(1)
        .any(|folder| folders.iter().any(|one| one.eq_ignore_ascii_case(folder.trim_matches('_'))))
}

pub fn is_test(path: &str) -> bool {
    shadow_code::paths::is_test(path) || is_fixture(path)
}

/// Input for a test, which may be wrong on purpose.
pub fn is_fixture(path: &str) -> bool {
    const FOLDERS: [&str; 10] = [
        "fixture",
        "fixtures",
        "testdata",
        "test-data",
        "test_data",
        "testfixtures",
        "snapshots",
        "corpus",
        "golden",
        "baselines",
    ];
    const IN_TESTS: [&str; 9] = ["data", "cases", "inputs", "samples", "resources", "files", "ui", "format", "assets"];
    let in_tests = || in_folder(path, &["test", "tests", "spec"]);
    in_folder(path, &FOLDERS)
        || has_word(file_name(path), &["fixture"])
        || extension(path) == "snap"
        || (in_folder(path, &IN_TESTS) && in_tests() && !has_word(file_name(path), &["test", "spec"]))
}

pub fn is_prose(path: &str) -> bool {
    ["md", "mdx", "markdown", "rst", "adoc", "asciidoc", "rdoc", "org", "tex", "txt"].contains(&extension(path))
}

pub fn is_example(path: &str) -> bool {
    in_folder(path, &["doc", "docs", "example", "examples", "sample", "samples", "demo", "demos"])
}

pub fn is_template(path: &str) -> bool {
    in_folder(path, &["template", "templates", "blueprints", "scaffold", "skeleton"])
        || has_word(file_name(path), &["tmpl", "tpl", "j2", "jinja", "erb"])
        || path.contains("{{")
}

pub fn is_vendored(path: &str) -> bool {
    in_folder(path, &["node_modules", "vendor", "vendored", "third_party", "site-packages", "dist"])
}

/// Whether the file stands for its folder.
pub fn is_index(path: &str) -> bool {
    ["__init__", "index"].contains(&stem(path))
}

/// The word by which an import names the file.
pub fn module_name(path: &str) -> &str {
    if is_index(path) { file_name(folder(path)) } else { stem(path) }
}

pub fn is_typescript(path: &str) -> bool {
    ["ts", "tsx", "mts", "cts"].contains(&extension(path))
}
