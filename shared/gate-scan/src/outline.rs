//! What the scanner keeps of a parsed file: its scopes, the names that each binds, and its calls.

use std::collections::HashMap;

use crate::tokens::Fault;

#[derive(Default)]
pub struct Outline<'a> {
    /// The module's own is the first.
    pub scopes: Vec<Scope<'a>>,
    pub calls: Vec<Call<'a>>,
    /// Modules imported with `*`.
    pub stars: Vec<String>,
    pub fault: Option<Fault>,
}

#[derive(Clone, Copy, PartialEq, Default)]
pub enum Kind {
    #[default]
    Module,
    Class,
    Function,
}

#[derive(Default)]
pub struct Scope<'a> {
    pub kind: Kind,
    pub name: &'a str,
    pub line: u32,
    pub parent: usize,
    /// The outermost first.
    pub decorators: Vec<Expr<'a>>,
    pub bases: Vec<Expr<'a>>,
    pub parameters: Vec<&'a str>,
    /// In the order of the file. A class's hold what its methods assign to `self`.
    pub bindings: HashMap<&'a str, Vec<Binding<'a>>>,
    /// Those of its lambdas too.
    pub calls: Vec<usize>,
    pub returns: Vec<Expr<'a>>,
    pub children: Vec<usize>,
}

pub struct Binding<'a> {
    pub value: Expr<'a>,
    /// The offset from which it holds.
    pub from: usize,
    /// Whether it replaces earlier bindings, which one in a branch may not.
    pub certain: bool,
}

pub struct Call<'a> {
    pub callee: Expr<'a>,
    pub arguments: Vec<(Option<&'a str>, Expr<'a>)>,
    pub line: u32,
    pub discarded: bool,
}

#[derive(Clone, Default)]
pub enum Expr<'a> {
    Name {
        name: &'a str,
        scope: usize,
        at: usize,
    },
    Attribute(Box<Self>, &'a str),
    Call(usize),
    /// A string's source between its quotes.
    Text(&'a str),
    /// A collection, a choice or an operation: it stands for each of its parts.
    Any(Vec<Self>),
    Scope(usize),
    /// A dotted path, perhaps relative.
    Import(String),
    /// Some instance of the class, as an annotation or `self` promises.
    Instance(Box<Self>),
    Parameter(usize, usize),
    #[default]
    Other,
}

impl<'a> Call<'a> {
    pub fn keyword(&self, names: &[&str]) -> Option<&Expr<'a>> {
        self.arguments.iter().find(|(name, _)| name.is_some_and(|name| names.contains(&name))).map(|(_, value)| value)
    }

    pub fn argument(&self, position: usize, names: &[&str]) -> Option<&Expr<'a>> {
        let positional = self.arguments.iter().filter(|(name, _)| name.is_none()).nth(position);
        self.keyword(names).or(positional.map(|(_, value)| value))
    }
}

impl<'a> Expr<'a> {
    /// `c` of `a.b.c`, as written. Empty for what has no name.
    pub fn last_name(&self) -> &str {
        match self {
            Self::Name { name, .. } | Self::Attribute(_, name) => name,
            Self::Import(path) => last_part(path),
            _ => "",
        }
    }

    pub fn text(&self) -> Option<&'a str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

pub fn last_part(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}

pub fn first_part(path: &str) -> &str {
    path.split('.').next().unwrap_or(path)
}
