//! SQL's tokens, in the two ways that servers read quotes and comments.

use crate::judge::{UNKNOWN, nesting::Nesting};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Standard,
    /// A backslash escapes, `#` starts a comment and `/*! … */` runs.
    MySql,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Token<'a> {
    /// A keyword or a bare name.
    Word(&'a str),
    /// A quoted name, or a parameter.
    Name(&'a str),
    Text(&'a str),
    /// Between `$$` and `$$`, where nothing is escaped.
    Verbatim(&'a str),
    Number(&'a str),
    Mark(char),
}

impl Nesting for Token<'_> {
    const OPEN: Self = Self::Mark('(');
    const CLOSE: Self = Self::Mark(')');
}

/// Adds the tokens of `text`, which is in lower case. Stops with `None` at a quote or a comment that is not closed.
pub(super) fn read<'a>(text: &'a str, dialect: Dialect, tokens: &mut Vec<Token<'a>>) -> Option<()> {
    let mut rest = text.trim_start();
    let is_mysql = dialect == Dialect::MySql;
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    while let Some(c) = rest.chars().next() {
        let after = &rest[c.len_utf8()..];
        let word_end = |text: &str| text.find(|c| !is_word(c)).unwrap_or(text.len());
        let is_line_comment = match rest.strip_prefix("--") {
            Some(comment) => !is_mysql || comment.starts_with(char::is_whitespace),
            None => c == '#' && is_mysql,
        };
        rest = match c {
            _ if is_line_comment => rest.find(['\n', '\r']).map_or("", |end| &rest[end..]),
            '/' if is_mysql && after.starts_with("*!") => after[2..].trim_start_matches(|c: char| c.is_ascii_digit()),
            '/' if after.starts_with('*') => after[1..].split_once("*/")?.1,
            '\'' | '"' | '`' => {
                let escapes = is_mysql || tokens.last() == Some(&Token::Word("e"));
                let end = quote_end(after, c, escapes)?;
                tokens.push(if c == '\'' { Token::Text(&after[..end]) } else { Token::Name(&after[..end]) });
                &after[end + 1..]
            }
            '$' if !is_mysql && after[word_end(after)..].starts_with('$') => {
                let (tag, body) = rest.split_at(word_end(after) + 2);
                let (body, rest) = body.split_once(tag)?;
                tokens.push(Token::Verbatim(body));
                rest
            }
            '$' | '?' | '@' | UNKNOWN => {
                let (name, rest) = rest.split_at(c.len_utf8() + word_end(after));
                tokens.push(Token::Name(name));
                rest
            }
            _ if is_word(c) => {
                let (word, rest) = rest.split_at(word_end(rest));
                tokens.push(if c.is_ascii_digit() { Token::Number(word) } else { Token::Word(word) });
                rest
            }
            _ => {
                tokens.push(Token::Mark(c));
                after
            }
        }
        .trim_start();
    }
    Some(())
}

fn quote_end(text: &str, quote: char, escapes: bool) -> Option<usize> {
    let mut chars = text.char_indices().peekable();
    while let Some((index, c)) = chars.next() {
        if c == '\\' && escapes {
            chars.next();
        } else if c == quote && chars.next_if(|(_, next)| *next == quote).is_none() {
            return Some(index);
        }
    }
    None
}
