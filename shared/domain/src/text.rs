//! Untrusted text stays text: in a prompt, on a terminal, in Slack. For GitHub, see [`crate::markdown`].

use std::{borrow::Cow, collections::HashSet};

use crate::{digest, redact::redact};

/// Wraps redacted `text` for a prompt. The tag holds a hash of the text, so the text cannot hold the closing tag,
/// and needs no escaping that would spoil a quote from it.
pub fn envelope(kind: &str, text: &str) -> String {
    let text = redact(text);
    let tag = format!("untrusted-{}", digest::short(&[text.as_bytes()]));
    format!("<{tag} kind=\"{kind}\">\n{}\n</{tag}>", text.trim_end_matches('\n'))
}

/// A file that a person saved: UTF-8, or what its byte order mark says.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// At most `limit` characters, the last of which is an ellipsis if any were cut.
pub fn clip(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.into();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// The text without any white space, for comparing code.
pub fn squeeze(text: &str) -> String {
    text.split_whitespace().collect()
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Characters that reorder the text around them.
pub fn is_bidi_control(c: char) -> bool {
    matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// Spells out control characters, other than tabs and line ends, so that they show instead of acting.
pub fn printable(text: &str) -> Cow<'_, str> {
    let acts = |c: char| (c.is_control() && c != '\n' && c != '\t') || is_bidi_control(c);
    if !text.contains(acts) {
        return text.into();
    }
    let spell = |c: char| if acts(c) { c.escape_default().to_string() } else { c.to_string() };
    text.replace("\r\n", "\n").chars().map(spell).collect::<String>().into()
}

/// A path on one line, whatever git allowed in it.
pub fn show_path(path: &str) -> String {
    printable(path).replace('\n', "\\n")
}

/// Slack reads `<…>` as a link or a ping.
pub fn slack(text: &str) -> String {
    printable(&one_line(&redact(text))).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// Keeps both ends of a long text, since a log's last lines matter as much as its first.
pub fn abridge(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.into();
    }
    let (head, tail) = (text.floor_char_boundary(limit * 2 / 3), text.ceil_char_boundary(text.len() - limit / 3));
    format!("{}\n[… {} bytes left out …]\n{}", &text[..head], tail - head, &text[tail..])
}

/// Runs of letters, digits and `_`, in lower case.
pub fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Whether text is a model stuck in a loop: a few words, or a few letters, over and over.
pub fn is_degenerate(text: &str) -> bool {
    let words: Vec<String> = words(text).collect();
    let few_words = words
        .windows(20)
        .any(|run| run.iter().collect::<HashSet<_>>().len() <= 3 && run.iter().any(|word| word.len() > 2));
    let few_letters = words.iter().any(|word| word.len() > 120 && word.chars().collect::<HashSet<_>>().len() <= 8);
    few_words || few_letters || (words.len() > 60 && words.iter().collect::<HashSet<_>>().len() * 8 < words.len())
}
