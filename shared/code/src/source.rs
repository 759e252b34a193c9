//! One file's text and symbols.

use std::{
    collections::{HashMap, HashSet},
    ops::{Range, RangeInclusive},
    sync::OnceLock,
};

use shadow_domain::{
    change::Side,
    diff,
    text::{clip, one_line},
};
use tree_sitter::Tree;

use crate::{
    Family, Language,
    imports::{Import, Item},
    parse, symbols, syntax,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Also a method, a macro, and a variable whose value is a function.
    Function,
    Type,
    /// Adds to a type that is defined elsewhere, as Rust's `impl` does.
    Extension,
    Namespace,
    /// A constant, a field or a variable, outside any function.
    Value,
    /// A statement that passes a block of code, such as `it("adds", () => …)`. Nothing can refer to it.
    Callback,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Definition {
    pub name: String,
    pub kind: Kind,
    /// The type or object that it is a member of.
    pub owner: Option<String>,
    /// The definition around it, as an index into [`Source::definitions`].
    pub parent: Option<usize>,
    /// The line of its name.
    pub line: u32,
    pub lines: RangeInclusive<u32>,
    /// Of its node in the tree.
    pub bytes: Range<usize>,
    /// All before its body or value.
    pub header: Range<usize>,
}

impl Definition {
    /// `Owner.name`, or the name alone.
    pub fn label(&self) -> String {
        clip(&self.owner.as_ref().map_or_else(|| self.name.clone(), |owner| format!("{owner}.{}", self.name)), 100)
    }

    /// Whether other code can refer to it by its name.
    pub fn is_named(&self) -> bool {
        !matches!(self.kind, Kind::Callback | Kind::Extension)
    }

    pub(crate) fn is_constructor(&self) -> bool {
        let is_conventional = ["__init__", "constructor", "initialize", "__construct", "init"].contains(&&*self.name);
        self.kind == Kind::Function && self.owner.as_ref().is_some_and(|owner| is_conventional || *owner == self.name)
    }

    pub(crate) fn is_code(&self) -> bool {
        matches!(self.kind, Kind::Function | Kind::Callback)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    Call,
    Write,
    Read,
    Import,
}

impl Usage {
    pub(crate) fn verb(self) -> &'static str {
        match self {
            Self::Call => "calls",
            Self::Write => "sets",
            Self::Read => "uses",
            Self::Import => "imports",
        }
    }
}

/// A name in code: never in a comment or a string, and not the name of a definition.
#[derive(Debug, Clone, PartialEq)]
pub struct Mention {
    pub bytes: Range<u32>,
    pub line: u32,
    pub usage: Usage,
    /// It follows `.`, `->` or `::`, or the grammar calls it a field.
    pub is_member: bool,
}

pub struct Source {
    pub path: String,
    /// Redacted.
    pub text: String,
    /// `None` where the file has no symbols: another language, or past a limit of the parser.
    pub language: Option<&'static Language>,
    /// In reading order, so each comes after the one around it.
    pub definitions: Vec<Definition>,
    /// In reading order.
    pub mentions: Vec<Mention>,
    pub imports: Vec<Import>,
    /// The tree that it belongs to.
    pub(crate) side: Side,
    pub(crate) tree: Option<Tree>,
    pub(crate) line_starts: Vec<u32>,
    mentioned: OnceLock<HashSet<String>>,
}

impl Source {
    pub fn new(path: &str, text: String) -> Self {
        Self::with_tree(path, text, None)
    }

    pub(crate) fn with_tree(path: &str, text: String, tree: Option<Tree>) -> Self {
        let parsed = Language::of(path).and_then(|language| Some((language, tree.or_else(|| parse(language, &text))?)));
        let symbols = parsed.as_ref().map(|(language, tree)| symbols::read(language, tree, &text));
        let symbols::Symbols { definitions, mentions, imports } = symbols.unwrap_or_default();
        let (language, tree) = parsed.unzip();
        let line_starts = syntax::line_starts(&text);
        Self {
            path: path.into(),
            text,
            language,
            definitions,
            mentions,
            imports,
            side: Side::New,
            tree,
            line_starts,
            mentioned: OnceLock::new(),
        }
    }

    /// Parses again if the tree was dropped to save memory.
    pub fn tree(&self) -> Option<Tree> {
        self.tree.clone().or_else(|| parse(self.language?, &self.text))
    }

    /// The tree of a text that differs a little from this one.
    pub fn tree_of(&self, other: &str) -> Option<Tree> {
        let edits = diff::edits(other.as_bytes(), self.text.as_bytes());
        syntax::parse_old(self, other, &edits).or_else(|| parse(self.language?, other))
    }

    pub fn family(&self) -> Option<Family> {
        self.language.map(|language| language.family)
    }

    pub fn line_count(&self) -> u32 {
        self.line_starts.len() as u32
    }

    /// Counts from 1. Empty past the end.
    pub fn line(&self, line: u32) -> &str {
        let start = self.line_starts.get((line as usize).wrapping_sub(1));
        start.and_then(|start| self.text[*start as usize..].lines().next()).unwrap_or_default()
    }

    pub fn name(&self, mention: &Mention) -> &str {
        self.text.get(mention.bytes.start as usize..mention.bytes.end as usize).unwrap_or_default()
    }

    /// The `a` of `a.b`. `None` for a bare name, and after anything but a name.
    pub fn qualifier(&self, mention: &Mention) -> Option<&str> {
        let before = self.text.get(..mention.bytes.start as usize).filter(|_| mention.is_member)?;
        let before = ["?.", "&.", "?->", "->", "::", "."].iter().find_map(|dot| before.trim_end().strip_suffix(dot))?;
        let before = before.trim_end();
        before.rsplit(|c: char| !symbols::is_word(c)).next().filter(|word| !word.is_empty())
    }

    pub(crate) fn follows_dot(&self, mention: &Mention) -> bool {
        self.text.get(..mention.bytes.start as usize).is_some_and(|before| before.trim_end().ends_with('.'))
    }

    pub(crate) fn mentions_name(&self, name: &str) -> bool {
        let distinct = || self.mentions.iter().map(|mention| self.name(mention)).collect::<HashSet<_>>();
        self.mentioned.get_or_init(|| distinct().into_iter().map(String::from).collect()).contains(name)
    }

    pub fn mentions_on(&self, lines: RangeInclusive<u32>) -> &[Mention] {
        let rest = &self.mentions[self.mentions.partition_point(|mention| mention.line < *lines.start())..];
        &rest[..rest.partition_point(|mention| mention.line <= *lines.end())]
    }

    pub fn definitions_of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Definition> {
        self.definitions.iter().filter(move |definition| definition.name == name && definition.is_named())
    }

    /// The definitions around a line, from the innermost out.
    pub fn enclosing(&self, line: u32) -> impl Iterator<Item = &Definition> {
        let last = self.definitions.partition_point(|definition| *definition.lines.start() <= line).checked_sub(1);
        std::iter::successors(last, |index| self.definitions[*index].parent)
            .map(|index| &self.definitions[index])
            .filter(move |definition| definition.lines.contains(&line))
    }

    /// The definition by which a reader would name the place of a line.
    pub(crate) fn place(&self, line: u32) -> Option<&Definition> {
        let function = self.enclosing(line).find(|definition| definition.kind == Kind::Function);
        function
            .or_else(|| self.enclosing(line).find(|definition| definition.is_code()))
            .or(self.enclosing(line).next())
    }

    /// Whether a line is in a test module inside a source file, as Rust has them.
    pub(crate) fn is_test_at(&self, line: u32) -> bool {
        self.enclosing(line).any(|around| around.kind == Kind::Namespace && ["test", "tests"].contains(&&*around.name))
    }

    /// For each name that an import renames, what its module calls it.
    pub(crate) fn aliases(&self) -> HashMap<&str, &str> {
        let renamed = self.imports.iter().filter_map(|import| match (&import.local, &import.item) {
            (Some(local), Item::Name(name)) if local != name => Some((local.as_str(), name.as_str())),
            _ => None,
        });
        renamed.collect()
    }

    /// Whether a bare name could be more than a local variable.
    pub(crate) fn may_be_shared(&self, name: &str) -> bool {
        name.starts_with(char::is_uppercase)
            || self.definitions_of(name).next().is_some()
            || self.imports.iter().any(|import| import.local.as_deref() == Some(name))
    }

    pub(crate) fn last_header_line(&self, definition: &Definition) -> u32 {
        let header = self.text.get(definition.header.clone()).unwrap_or_default().trim_end();
        self.line_starts.partition_point(|start| (*start as usize) < definition.header.start + header.len().max(1))
            as u32
    }

    /// The header on one line.
    pub fn signature(&self, definition: &Definition) -> String {
        one_line(self.text.get(definition.header.clone()).unwrap_or_default())
    }
}
