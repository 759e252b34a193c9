//! The tokens that Python, JavaScript, Ruby, Perl and PHP share. Any text has some reading.

use crate::{
    judge::{UNKNOWN, nesting::Nesting},
    shell::unescape,
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Token {
    /// In lower case.
    Name(String),
    Text(String),
    /// Between backquotes: a command in Ruby, Perl and PHP.
    Backquoted(String),
    Mark(char),
}

impl Nesting for Token {
    const OPEN: Self = Self::Mark('(');
    const CLOSE: Self = Self::Mark(')');
}

pub(super) fn tokens(code: &str) -> Vec<Token> {
    let (mut tokens, mut rest) = (Vec::new(), code);
    let is_name = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    while let Some(c) = rest.chars().next() {
        // Elsewhere `//` may be Python's division.
        let may_be_comment = matches!(tokens.last(), None | Some(Token::Mark('\n' | ';' | '{' | '}' | ',')));
        if c == '#' || (rest.starts_with("//") && may_be_comment) {
            rest = rest.find('\n').map_or("", |end| &rest[end..]);
        } else if matches!(c, '\'' | '"' | '`') {
            let text;
            (text, rest) = string(rest, c);
            let prefix = tokens
                .pop_if(|last| matches!(last, Token::Name(name) if matches!(name.as_str(), "f" | "r" | "b" | "rf")));
            let is_format = matches!(prefix, Some(Token::Name(name)) if name.contains('f'));
            let hole = if is_format {
                "{"
            } else if c == '`' {
                "${"
            } else {
                "#{"
            };
            let text = unescape(text).replace(hole, &UNKNOWN.to_string());
            tokens.push(if c == '`' { Token::Backquoted(text) } else { Token::Text(text) });
        } else if is_name(c) {
            let name;
            (name, rest) = rest.split_at(rest.find(|c| !is_name(c)).unwrap_or(rest.len()));
            tokens.push(Token::Name(name.to_lowercase()));
        } else {
            if c == '\n' || !c.is_whitespace() {
                tokens.push(Token::Mark(c));
            }
            rest = &rest[c.len_utf8()..];
        }
    }
    tokens
}

/// A string's text, and what follows it. A plain string ends with its line at the latest.
fn string(code: &str, quote: char) -> (&str, &str) {
    let is_triple = code.starts_with("'''") || code.starts_with("\"\"\"");
    let (delimiter, body) = code.split_at(if is_triple { 3 } else { 1 });
    let mut chars = body.char_indices();
    while let Some((index, c)) = chars.next() {
        if c == '\\' {
            chars.next();
        } else if c == quote && body[index..].starts_with(delimiter) {
            return (&body[..index], &body[index + delimiter.len()..]);
        } else if c == '\n' && !is_triple && quote != '`' {
            return body.split_at(index);
        }
    }
    (body, "")
}
