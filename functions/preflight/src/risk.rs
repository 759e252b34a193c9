//! How much a changed file needs a review. It decides what is left out of a change that is too large.

use std::collections::HashSet;

use shadow_domain::{
    change::{ChangedFile, Status},
    text::words,
};

const PROSE_ENDINGS: [&str; 9] = ["md", "mdx", "rst", "txt", "adoc", "po", "csv", "svg", "snap"];
const CONFIG_ENDINGS: [&str; 10] = ["json", "yml", "yaml", "toml", "ini", "cfg", "xml", "properties", "css", "scss"];
const SIDE_WORDS: [&str; 10] =
    ["test", "tests", "spec", "testdata", "fixtures", "e2e", "examples", "docs", "bench", "benches"];

/// Beginnings of words in a path or in changed lines.
const SENSITIVE: [&str; 24] = [
    "auth",
    "login",
    "passw",
    "secret",
    "token",
    "crypt",
    "permission",
    "session",
    "payment",
    "billing",
    "migrat",
    "sql",
    "exec",
    "eval",
    "unsafe",
    "mutex",
    "lock",
    "transaction",
    "deserial",
    "sanitiz",
    "escape",
    "upload",
    "redirect",
    "workflow",
];
/// Words whose removal takes a check away.
const GUARDS: [&str; 10] = ["if", "unless", "guard", "assert", "raise", "throw", "catch", "except", "finally", "defer"];

/// The lower-case words of a path, with `camelCase` and `snake_case` taken apart.
pub(crate) fn path_words(path: &str) -> Vec<String> {
    let spaced: String = path.chars().flat_map(|c| c.is_uppercase().then_some(' ').into_iter().chain([c])).collect();
    words(&spaced.replace('_', " ")).collect()
}

pub(crate) fn is_test_word(word: &str) -> bool {
    SIDE_WORDS[..3].contains(&word)
}

pub(crate) fn score(file: &ChangedFile, added: &str, removed: &str) -> u32 {
    let ending = file.path.rsplit_once('.').map_or("", |(_, ending)| ending);
    let path = path_words(&file.path);
    let sensitive = |word: &String| SENSITIVE.iter().any(|start| word.starts_with(start));
    if PROSE_ENDINGS.contains(&ending) && !file.path.contains("requirements") && !file.path.ends_with("CMakeLists.txt")
    {
        return 0;
    }
    let kind = match path.iter().any(|word| SIDE_WORDS.contains(&word.as_str())) {
        true => 10,
        false if CONFIG_ENDINGS.contains(&ending) => 70,
        false => 100,
    };
    let touched: HashSet<String> = words(added).chain(words(removed)).filter(sensitive).collect();
    let guards = |text| words(text).filter(|word| GUARDS.contains(&word.as_str())).count();
    kind + 25 * u32::from(path.iter().any(sensitive))
        + 5 * touched.len().min(4) as u32
        + 15 * u32::from(file.status != Status::Deleted && guards(removed) > guards(added))
        + 5 * u32::from(file.status != Status::Added)
        + 5 * u32::from(guards(added) > 0)
}
