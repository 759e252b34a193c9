//! Words: quotes, escapes and expansions.

use super::{Parsed, Parser, Part, Word};

const OPEN_QUOTE: &str = "a quote is not closed";

impl Parser<'_> {
    /// Empty if no word starts here.
    pub(super) fn word(&mut self) -> Parsed<Word> {
        let mut word = Word::new();
        loop {
            let plain = self.take_while(|c| !ends_word(c) && !matches!(c, '\\' | '\'' | '"' | '$' | '`'));
            if !plain.is_empty() {
                push(&mut word, plain, false);
            }
            if self.eat("<(") || self.eat(">(") {
                word.push(Part::Process(self.nested(|parser| parser.script(true))?));
            } else if plain.ends_with(['=', '!', '@', '*', '+', '?']) && self.eat("(") {
                // An array, or an extended glob.
                word.push(self.opaque('(', ')')?);
            } else if self.peek().is_none_or(ends_word) {
                return Ok(word);
            } else {
                self.special(&mut word, false)?;
            }
        }
    }

    /// Reads the escape, quote or expansion that starts here.
    fn special(&mut self, word: &mut Word, quoted: bool) -> Parsed<()> {
        match self.next() {
            Some('\\') => match self.next() {
                Some('\n') => {}
                None => push(word, "\\", true),
                Some(c) if quoted && !"$`\"\\".contains(c) => push(word, &format!("\\{c}"), true),
                Some(c) => push(word, c.encode_utf8(&mut [0; 4]), true),
            },
            Some('\'') => {
                push(word, self.take_while(|c| c != '\''), true);
                self.next().ok_or(OPEN_QUOTE)?;
            }
            Some('"') => self.quoted(word, Some('"'))?,
            Some('`') => {
                let text = self.escaped_until('`')?.replace("\\`", "`").replace("\\$", "$").replace("\\\\", "\\");
                let script = Parser::new(&text, self.depth).nested(|parser| parser.script(false))?;
                word.push(Part::Output { script, quoted });
            }
            _ => self.dollar(word, quoted)?,
        }
        Ok(())
    }

    /// Text as between double quotes, up to `end`.
    pub(super) fn quoted(&mut self, word: &mut Word, end: Option<char>) -> Parsed<()> {
        loop {
            push(word, self.take_while(|c| Some(c) != end && !matches!(c, '\\' | '$' | '`')), true);
            match self.peek() {
                c if c == end => {
                    self.next();
                    return Ok(());
                }
                None => return Err(OPEN_QUOTE),
                Some(_) => self.special(word, true)?,
            }
        }
    }

    fn dollar(&mut self, word: &mut Word, quoted: bool) -> Parsed<()> {
        if self.eat("((") {
            word.push(self.arithmetic()?);
        } else if self.eat("(") {
            word.push(Part::Output { script: self.nested(|parser| parser.script(true))?, quoted });
        } else if self.eat("{") {
            let name = self.take_while(is_name).into();
            // `${a:?message}` is `$a`, or an error.
            let is_plain = self.rest.starts_with(['}', '?']) || self.rest.starts_with(":?");
            let rest = self.opaque('{', '}')?;
            let is_inert = matches!(&rest, Part::Opaque(parts) if parts.is_empty());
            word.push(if is_plain && is_inert { Part::Variable { name, quoted } } else { rest });
        } else if !quoted && self.eat("'") {
            push(word, &unescape(self.escaped_until('\'')?), true);
        } else if self.peek().is_some_and(|c| c.is_ascii_digit() || "@*#?$!-".contains(c)) {
            word.push(Part::Variable { name: self.next().into_iter().collect(), quoted });
        } else if self.peek().is_some_and(is_name) {
            word.push(Part::Variable { name: self.take_while(is_name).into(), quoted });
        } else if quoted || self.peek() != Some('"') {
            push(word, "$", true);
        }
        Ok(())
    }

    /// After `((`.
    pub(super) fn arithmetic(&mut self) -> Parsed<Part> {
        let part = self.opaque('(', ')')?;
        if self.eat(")") { Ok(part) } else { Err("arithmetic is not closed") }
    }

    /// Up to the `close` that matches, keeping only what was quoted or expanded.
    fn opaque(&mut self, open: char, close: char) -> Parsed<Part> {
        self.nested(|parser| {
            let (mut inner, mut unclosed) = (Word::new(), 1usize);
            while unclosed > 0 {
                match parser.peek().ok_or("a bracket is not closed")? {
                    '\\' | '\'' | '"' | '$' | '`' => parser.special(&mut inner, false)?,
                    c => {
                        parser.next();
                        unclosed = unclosed + usize::from(c == open) - usize::from(c == close);
                    }
                }
            }
            Ok(Part::Opaque(inner))
        })
    }

    /// The raw text up to an `end` that no backslash escapes.
    fn escaped_until(&mut self, end: char) -> Parsed<&str> {
        let start = self.rest;
        loop {
            match self.next().ok_or(OPEN_QUOTE)? {
                '\\' => _ = self.next(),
                c if c == end => return Ok(&start[..start.len() - self.rest.len() - 1]),
                _ => {}
            }
        }
    }
}

/// Works out escapes such as `\n`, `\x72` and `\162`.
pub(crate) fn unescape(text: &str) -> String {
    let (mut parser, mut plain) = (Parser::new(text, 0), String::new());
    loop {
        plain.push_str(parser.take_while(|c| c != '\\'));
        if !parser.eat("\\") {
            return plain;
        }
        let (radix, most) = match parser.peek() {
            Some('x') => (16, 2),
            Some('u') => (16, 4),
            Some('U') => (16, 8),
            Some('0') => (8, 4),
            Some('1'..='7') => (8, 3),
            _ => {
                plain.extend(parser.next().map(|c| match c {
                    'n' => '\n',
                    't' => '\t',
                    'r' => '\r',
                    c => c,
                }));
                continue;
            }
        };
        if radix == 16 {
            parser.next();
        }
        let length = parser.rest.chars().take(most).take_while(|c| c.is_digit(radix)).count();
        let (digits, rest) = parser.rest.split_at(length);
        plain.extend(u32::from_str_radix(digits, radix).ok().and_then(char::from_u32));
        parser.rest = rest;
    }
}

fn push(word: &mut Word, more: &str, is_quoted: bool) {
    match word.last_mut() {
        Some(Part::Text { text, quoted }) if *quoted == is_quoted => text.push_str(more),
        _ => word.push(Part::Text { text: more.into(), quoted: is_quoted }),
    }
}

fn ends_word(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\r' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

fn is_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}
