//! What the default branch's `.gitattributes` files call generated or vendored.

use shadow_domain::{change::Side, settings::PathPatterns};
use shadow_snapshot::Snapshot;

pub(crate) fn is_file(path: &str) -> bool {
    path.rsplit('/').next() == Some(".gitattributes")
}

/// The lines that set or unset one attribute, in the order in which they override each other.
pub(crate) struct Attribute(Vec<(String, PathPatterns, bool)>);

impl Attribute {
    pub fn read(trusted: &Snapshot, name: &str) -> Self {
        let mut paths: Vec<&str> =
            trusted.files(Side::New).iter().map(|file| file.path.as_str()).filter(|path| is_file(path)).collect();
        paths.sort_by_key(|path| path.len());
        let mut lines = Vec::new();
        for path in paths {
            let folder = path.trim_end_matches(".gitattributes");
            for line in trusted.text(Side::New, path).unwrap_or_default().lines().filter(|line| !line.starts_with('#'))
            {
                let mut words = line.split_whitespace();
                let (Some(pattern), Some(word)) = (words.next(), words.find(|word| word.contains(name))) else {
                    continue;
                };
                let set = !word.starts_with(['-', '!']) && !word.ends_with("=false");
                lines.push((folder.into(), PathPatterns::new(&[pattern]), set));
            }
        }
        Self(lines)
    }

    /// `None` where no line speaks of the path.
    pub fn of(&self, path: &str) -> Option<bool> {
        let covers =
            |folder: &str, pattern: &PathPatterns| path.strip_prefix(folder).is_some_and(|rest| pattern.matches(rest));
        self.0.iter().rev().find(|(folder, pattern, _)| covers(folder, pattern)).map(|(.., set)| *set)
    }
}
