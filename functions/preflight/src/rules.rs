//! The repository's own rules for reviewers, from the default branch.

use shadow_domain::{
    change::Side,
    dossier::Rule,
    redact::redact,
    settings::{FILE_NAMES, PathPatterns, Settings},
    text::{clip, show_path},
};
use shadow_snapshot::Snapshot;

const RULE_FILES: [&str; 4] = ["REVIEW.md", "AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md"];
const MAX_RULE_CHARS: usize = 8_000;

/// The folder that a rule file governs, empty or ending in a slash.
fn governed(path: &str) -> Option<&str> {
    RULE_FILES
        .iter()
        .filter_map(|name| path.strip_suffix(name))
        .find(|folder| folder.is_empty() || folder.ends_with('/'))
}

pub(crate) fn is_rule_for(path: &str, changed: &[&str]) -> bool {
    governed(path).is_some_and(|folder| changed.iter().any(|changed| changed.starts_with(folder)))
}

/// The rules that apply to some changed path, and what to disclose about them.
pub(crate) fn gather(trusted: &Snapshot, settings: &Settings, changed: &[&str]) -> (Vec<Rule>, Vec<String>) {
    let (mut rules, mut notices) = (Vec::new(), Vec::new());
    for (pattern, text) in &settings.review.instructions {
        let patterns = PathPatterns::new(&[pattern]);
        if changed.iter().any(|path| patterns.matches(path)) {
            rules.push(Rule { source: FILE_NAMES[0].into(), applies_to: pattern.clone(), text: redact(text).into() });
        }
    }
    for file in trusted.files(Side::New) {
        let (Some(folder), Some(text)) = (governed(&file.path), trusted.text(Side::New, &file.path)) else { continue };
        let applies_to = if folder.is_empty() { "**".into() } else { format!("/{}", PathPatterns::literal(folder)) };
        let clipped = clip(text.trim(), MAX_RULE_CHARS);
        if clipped != text.trim() {
            notices
                .push(format!("Only the first {MAX_RULE_CHARS} characters of `{}` were read.", show_path(&file.path)));
        }
        // Projects often keep one text under two of these names.
        if !rules.iter().any(|rule| rule.text == clipped && rule.applies_to == applies_to) {
            rules.push(Rule { source: file.path.clone(), applies_to, text: clipped });
        }
    }
    for path in changed.iter().filter(|path| FILE_NAMES.contains(path) || governed(path).is_some()).take(5) {
        notices.push(format!(
            "This changes `{}`, which steers reviews. The default branch's version was used.",
            show_path(path)
        ));
    }
    (rules, notices)
}
