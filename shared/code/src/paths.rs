//! Paths in a git tree, which always use `/`.

/// Empty at the top.
pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The file's name up to its first dot.
pub fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.split('.').find(|part| !part.is_empty()).unwrap_or(name)
}

/// The stem, or the folder's name for a file that stands for its folder.
pub fn module_name(path: &str) -> &str {
    let is_folders_own = ["index", "mod", "__init__"].contains(&stem(path)) && path.contains('/');
    if is_folders_own { file_name(folder(path)) } else { stem(path) }
}

pub fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// The folders that hold `path`, from the innermost to the top.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder(path)), |inner| (!inner.is_empty()).then(|| folder(inner)))
}

/// Resolves `.` and `..`. `None` if the result would leave the tree.
pub fn join(folder: &str, relative: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

pub fn is_inside(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

/// Steps up and down between the folders of two files.
pub fn distance(a: &str, b: &str) -> usize {
    let (a, b) = (folder(a).split_terminator('/'), folder(b).split_terminator('/'));
    let shared = a.clone().zip(b.clone()).take_while(|(a, b)| a == b).count();
    a.count() + b.count() - 2 * shared
}

/// By the conventions of the common test runners.
pub fn is_test(path: &str) -> bool {
    let (name, stem) = (file_name(path), stem(path));
    let test_folder = |part: &str| {
        ["test", "tests", "spec", "specs", "__tests__", "testdata", "test-d", "e2e"]
            .iter()
            .any(|name| part.eq_ignore_ascii_case(name))
            || part.ends_with("Tests")
            || part.ends_with("Test")
    };
    folder(path).split('/').any(test_folder)
        || stem.starts_with("test_")
        || ["test", "tests", "conftest"].contains(&stem)
        || ["_test", "_tests", "_spec", "_unittest", "Test", "Tests", "Spec", "Suite"]
            .iter()
            .any(|end| stem.ends_with(end))
        || [".test.", ".spec.", ".test-d."].iter().any(|part| name.contains(part))
}

/// Code that is in the tree but is seldom what a reader looks for.
pub(crate) fn is_peripheral(path: &str) -> bool {
    const FOLDERS: [&str; 12] = [
        "node_modules",
        "vendor",
        "third_party",
        "dist",
        "examples",
        "example",
        "docs",
        "doc",
        "fixtures",
        "benches",
        "benchmarks",
        "generated",
    ];
    folder(path).split('/').any(|part| FOLDERS.contains(&part)) || path.contains(".min.")
}

pub(crate) fn is_prose(path: &str) -> bool {
    ["md", "mdx", "rst", "adoc"].contains(&extension(path)) || ["CHANGES", "CHANGELOG", "NEWS"].contains(&stem(path))
}

/// Whether `test` is named after `file`, as `test_a.py`, `a.spec.ts` and `ATest.java` are.
pub(crate) fn is_named_after(test: &str, file: &str) -> bool {
    let plain = |name: &str| name.to_lowercase().replace(['_', '-'], "");
    let (test, subject) = (plain(stem(test)), plain(module_name(file)));
    let affixes = ["", "test", "tests", "spec", "suite", "unittest"];
    !subject.is_empty()
        && [test.strip_prefix(&subject), test.strip_suffix(&subject)]
            .iter()
            .flatten()
            .any(|rest| affixes.contains(rest))
}
