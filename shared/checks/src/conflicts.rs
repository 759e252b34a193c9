//! Merge conflict markers that the change adds.

use shadow_domain::change::Side;

use crate::{
    alarm::{Outcome, Subject},
    paths, syntax,
};

pub fn check(subject: &Subject) -> Vec<Outcome> {
    let failure = "A merge conflict was committed unresolved. Keep the right lines and remove the markers.";
    subject.alarm_on(&markers(subject), "Unresolved merge conflict", failure).into_iter().collect()
}

/// The first added marker of each conflict. A row of `=` proves nothing, since it underlines headings too.
pub fn markers(subject: &Subject) -> Vec<u32> {
    let path = &subject.file.path;
    if subject.file.edits.is_empty()
        || paths::is_fixture(path)
        || ["diff", "patch", "rej"].contains(&paths::extension(path))
    {
        return Vec::new();
    }
    let text = subject.raw(Side::New);
    if !text.contains("<<<<<<< ") && !text.contains(">>>>>>> ") {
        return Vec::new();
    }
    let lowered = text.to_lowercase();
    let on_topic = ["conflict", "<<<<<<< search"].iter().any(|word| lowered.contains(word))
        || paths::has_word(path, &["conflict", "conflicts", "merge", "merging"]);
    // In code that still parses, the markers stand in a string or a comment.
    if on_topic && syntax::parses(path, text).unwrap_or_else(|| paths::is_test(path)) {
        return Vec::new();
    }
    let prose = paths::is_prose(path);
    let (mut found, mut open, mut fenced) = (Vec::new(), false, false);
    for (line, text) in (1..).zip(text.lines()) {
        if prose && !open && (["```", "~~~"].iter().any(|fence| text.starts_with(fence)) || is_listing(path, text)) {
            fenced = !fenced;
        }
        let counts = subject.file.touches(Side::New, line) && !(fenced && on_topic);
        if text.starts_with("<<<<<<< ") {
            open = true;
            found.extend(counts.then_some(line));
        } else if let Some(label) = text.strip_prefix(">>>>>>> ") {
            // In prose, a lone one followed by words is a deeply nested quotation.
            let quotation = prose && label.trim().contains(' ') && !label.contains('(');
            found.extend((counts && !open && !quotation).then_some(line));
            open = false;
        }
    }
    found
}

fn is_listing(path: &str, line: &str) -> bool {
    line == "----" && ["adoc", "asciidoc"].contains(&paths::extension(path))
}
