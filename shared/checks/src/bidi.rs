//! Control characters that make a line read differently from how it runs ("Trojan Source").

use std::collections::HashSet;

use shadow_domain::{change::Side, text::is_bidi_control};

use crate::{
    alarm::{Outcome, Subject},
    data::Format,
    paths,
};

pub fn check(subject: &Subject) -> Vec<Outcome> {
    let path = &subject.file.path;
    if subject.file.edits.is_empty() || paths::is_fixture(path) || !subject.raw(Side::New).contains(is_bidi_control) {
        return Vec::new();
    }
    let translation = ["po", "pot", "xlf", "xliff", "arb", "ftl", "strings", "resx"].contains(&paths::extension(path))
        || paths::has_word(path, &["locale", "locales", "i18n", "l10n", "translations"]);
    let data = !paths::extension(path).is_empty() && !crate::syntax::is_source(path);
    if paths::is_test(path) && Format::of(path).is_some() {
        return Vec::new();
    }
    let before: HashSet<&str> = subject.raw(Side::Old).lines().map(str::trim).collect();
    let hides = |text: &str| {
        let right_to_left = text.contains(is_right_to_left);
        let needed = (translation || right_to_left) && is_closed(text)
            || data && (translation || right_to_left && paths::is_prose(path));
        text.contains(is_bidi_control) && !needed && !before.contains(text.trim())
    };
    let hidden: Vec<(u32, &str)> = subject.added_lines().filter(|(_, text)| hides(text)).collect();
    let Some(first) = hidden.iter().find_map(|(_, text)| text.chars().find(|c| is_bidi_control(*c))) else {
        return Vec::new();
    };
    let failure = format!(
        "This line holds the invisible character `U+{:04X}`, which reorders the text around it, so a reader can see \
         something other than what runs. Remove it, or write it as an escape.",
        u32::from(first)
    );
    let lines: Vec<u32> = hidden.iter().map(|(line, _)| *line).collect();
    subject.alarm_on(&lines, "Hidden bidirectional control character", failure).into_iter().collect()
}

/// Hebrew, Arabic and the scripts encoded between them.
fn is_right_to_left(c: char) -> bool {
    matches!(c, '\u{0590}'..='\u{08FF}' | '\u{FB1D}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}')
}

/// Whether every control ends before the next quote or the line's end, and so reorders no code.
fn is_closed(line: &str) -> bool {
    let mut depth = 0_usize;
    for c in line.chars() {
        match c {
            '\u{202C}' | '\u{2069}' => depth = depth.saturating_sub(1),
            '"' | '\'' | '`' if depth > 0 => return false,
            _ if is_bidi_control(c) => depth += 1,
            _ => {}
        }
    }
    depth == 0
}
