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
                let names_it = |word: &&str| word.trim_start_matches(['-', '!']).split('=').next() == Some(name);
                let (Some(pattern), Some(word)) = (words.next(), words.rfind(names_it)) else {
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

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    const NAME: &str = "linguist-generated";

    fn of(files: &[(&str, &str)], path: &str) -> Option<bool> {
        Attribute::read(&Snapshot::of_files(files, &[]), NAME).of(path)
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_last_word_counts_and_only_in_its_own_folder(
            noise in r#"([*/\[\]{}!#"\\ \t\r\n=é.-]|a\.py|linguist-generated|false){0,24}"#,
            earlier in "(-?linguist-generated |text |no-linguist-generated-x ){0,2}",
            set: bool,
        ) {
            let text = format!("{noise}\n*.py {earlier}{}{NAME}\n  # a.py -{NAME}\n", if set { "" } else { "-" });
            let files = [("sub/.gitattributes", text.as_str())];
            prop_assert_eq!((of(&files, "sub/a.py"), of(&files, "a.py")), (Some(set), None));
            prop_assert_eq!(of(&[(".gitattributes", &format!("* {NAME}-x x-{NAME}"))], "a.py"), None);
        }
    }
}
