//! A category's keywords, matched as whole words in any letter case. `_`, `-` and white space are alike.

use std::borrow::Cow;

use aho_corasick::{AhoCorasick, BuildError};
use unicode_normalization::UnicodeNormalization;

#[derive(Debug, Clone)]
pub(crate) struct Keywords {
    folded: Vec<String>,
    searcher: AhoCorasick,
}

impl Keywords {
    pub fn new(keywords: &[String]) -> Result<Self, BuildError> {
        let mut folded: Vec<String> = keywords.iter().map(|keyword| fold(keyword)).collect();
        folded.retain(|keyword| !keyword.is_empty());
        folded.sort();
        folded.dedup();
        Ok(Self { searcher: AhoCorasick::new(&folded)?, folded })
    }

    /// Each keyword in `text`, with whether the text starts with it.
    pub fn find(&self, text: &str, mut found: impl FnMut(usize, bool)) {
        if self.folded.is_empty() {
            return;
        }
        let text = fold(text);
        let bytes = text.as_bytes();
        let is_word = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_alphanumeric);
        for hit in self.searcher.find_overlapping_iter(bytes) {
            let (start, end) = (hit.start(), hit.end());
            let starts_inside = start > 0 && is_word(start - 1) && is_word(start);
            let is_plural = bytes.get(end) == Some(&b's') && !is_word(end + 1);
            let ends_inside = is_word(end - 1) && is_word(end) && !is_plural;
            if !starts_inside && !ends_inside {
                found(hit.pattern().as_usize(), start == 0);
            }
        }
    }

    pub fn get(&self, index: usize) -> &str {
        &self.folded[index]
    }
}

fn fold(text: &str) -> String {
    // An accent or a letter's width may be encoded in more than one way.
    let text: Cow<str> = if text.is_ascii() { text.into() } else { text.nfkc().collect() };
    let mut folded = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\u{AD}' | '\u{200B}'..='\u{200D}' | '\u{2060}' | '\u{FEFF}' => {}
            _ if c == '_' || c == '-' || c.is_whitespace() => {
                if !folded.is_empty() && !folded.ends_with(' ') {
                    folded.push(' ');
                }
            }
            _ if c.is_ascii() => folded.push(c.to_ascii_lowercase()),
            _ => folded.extend(c.to_lowercase()),
        }
    }
    folded.truncate(folded.trim_end().len());
    folded
}
