//! Chooses pull requests by label, author, title, base branch and path.

use shadow_domain::{
    dossier::Subject,
    github::ListedFile,
    settings::{PathPatterns, Review, Selection},
};

pub(crate) fn depends_on(review: &Review, label: &str) -> bool {
    review.only.labels.iter().chain(&review.skip.labels).any(|named| named.eq_ignore_ascii_case(label))
}

pub(crate) fn unchosen(review: &Review, subject: &Subject, base_branch: &str, files: &[ListedFile]) -> Option<String> {
    let tests = |selection: &Selection, all_files: bool| {
        let Selection { labels, authors, titles, base_branches, paths } = selection;
        let listed = |list: &[String], name: &str| list.iter().any(|entry| entry.eq_ignore_ascii_case(name));
        let patterns = PathPatterns::new(paths);
        let matching = files.iter().filter(|file| patterns.matches(&file.path)).count();
        let rooted: Vec<String> = base_branches.iter().map(|pattern| format!("/{pattern}")).collect();
        let title = subject.title.to_lowercase();
        [
            ("labels", labels, subject.labels.iter().any(|label| listed(labels, label))),
            ("authors", authors, listed(authors, &subject.author)),
            ("titles", titles, titles.iter().any(|text| title.contains(&text.to_lowercase()))),
            ("base_branches", base_branches, PathPatterns::new(&rooted).matches(base_branch)),
            ("paths", paths, matching > 0 && (!all_files || matching == files.len())),
        ]
        .map(|(key, list, matches)| (key, (!list.is_empty()).then_some(matches)))
    };
    let first = |tests: [(&'static str, Option<bool>); 5], outcome| {
        tests.into_iter().find(|(_, matches)| *matches == Some(outcome))
    };
    let skipped = first(tests(&review.skip, true), true).map(|(key, _)| format!("it matches review.skip.{key}"));
    skipped.or_else(|| {
        first(tests(&review.only, false), false).map(|(key, _)| format!("it does not match review.only.{key}"))
    })
}
