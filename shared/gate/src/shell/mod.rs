//! Shell syntax, as far as it decides what runs. One pass, with no backtracking.
//!
//! Control flow is not kept: every command in a branch or a loop counts as run.

mod commands;
mod words;

use std::{cell::OnceCell, rc::Rc};

pub(crate) use words::unescape;

const MAX_NESTING: usize = 24;

pub(crate) type Script = Vec<Command>;

#[derive(Debug, Default)]
pub(crate) struct Command {
    /// It reads the output of the command before it.
    pub piped: bool,
    /// Its words are a function's name.
    pub defines: bool,
    pub words: Vec<Word>,
    pub redirects: Vec<Redirect>,
    pub subshell: Option<Script>,
}

pub(crate) type Word = Vec<Part>;

#[derive(Debug)]
pub(crate) enum Part {
    Text {
        text: String,
        quoted: bool,
    },
    Variable {
        name: String,
        quoted: bool,
    },
    /// `$(…)` or backquotes.
    Output {
        script: Script,
        quoted: bool,
    },
    /// `<(…)` or `>(…)`.
    Process(Script),
    /// Arithmetic, an array or `${a%b}`: the value is not worked out, but the commands inside still run.
    Opaque(Word),
}

#[derive(Debug)]
pub(crate) enum Redirect {
    Read(Word),
    Write(Word),
    Append(Word),
    Text(Word),
    /// A here-document, whose text follows on later lines.
    Document(Rc<OnceCell<Word>>),
}

/// What is wrong with the syntax.
pub(crate) type Parsed<T> = Result<T, &'static str>;

struct Document {
    delimiter: String,
    expands: bool,
    strips_tabs: bool,
    text: Rc<OnceCell<Word>>,
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
    documents: Vec<Document>,
    /// How much text was left after the last whole line.
    unread: usize,
}

pub(crate) fn parse(text: &str) -> Parsed<Script> {
    Parser::new(text, 0).script(false)
}

/// The lines before the first fault. A shell runs those before it stops.
pub(crate) fn parse_start(text: &str) -> Script {
    let mut parser = Parser::new(text, 0);
    parser.script(false).or_else(|_| parse(&text[..text.len() - parser.unread])).unwrap_or_default()
}

/// The word's text, if it is written plainly.
pub(crate) fn bare(word: &Word) -> Option<&str> {
    match word.as_slice() {
        [Part::Text { text, quoted: false }] => Some(text),
        _ => None,
    }
}

/// Words that may stand before a command without changing it.
fn is_reserved(word: &Word) -> bool {
    matches!(bare(word), Some("if" | "then" | "elif" | "else" | "while" | "until" | "do" | "!" | "{"))
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, depth: usize) -> Self {
        Self { rest: text, depth, documents: Vec::new(), unread: text.len() }
    }

    fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    fn next(&mut self) -> Option<char> {
        let c = self.peek()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn skip_blanks(&mut self) {
        while !self.take_while(|c| matches!(c, ' ' | '\t' | '\r')).is_empty() || self.eat("\\\n") {}
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_NESTING {
            return Err("it is nested too deeply");
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }
}
