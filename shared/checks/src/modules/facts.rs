//! What a Python or JavaScript module binds and uses: enough to follow a name to its definition.

use std::collections::HashMap;

use crate::signature::{Arguments, Signature};

/// A tree nested deeper than this is not read.
pub const MAX_DEPTH: usize = 200;
/// The scope of a module's top level.
pub const TOP: usize = 0;

/// An expression, as far as it can be followed without running it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reference {
    pub root: Root,
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Root {
    Name {
        scope: usize,
        name: String,
    },
    /// As an import writes it.
    Module(String),
    Definition(usize),
    /// `super` in this class.
    Base(usize),
    /// `None`, `null` or a bare declaration: the name exists, and any real value comes from elsewhere.
    Nothing,
    #[default]
    Unknown,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    Member(String),
    /// From a class to one of its instances.
    Instance,
}

impl From<Root> for Reference {
    fn from(root: Root) -> Self {
        Self { root, steps: Vec::new() }
    }
}

impl Reference {
    pub fn member(mut self, name: &str) -> Self {
        self.steps.push(Step::Member(name.into()));
        self
    }

    pub fn instance(mut self) -> Self {
        self.steps.push(Step::Instance);
        self
    }

    /// The name at its end.
    pub fn last_name(&self) -> Option<&str> {
        match (self.steps.last(), &self.root) {
            (Some(Step::Member(name)), _) | (None, Root::Name { name, .. }) => Some(name),
            _ => None,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Binding {
    pub line: u32,
    pub value: Reference,
}

#[derive(Default)]
pub struct Scope {
    pub parent: Option<usize>,
    pub names: HashMap<String, Vec<Binding>>,
}

pub struct Definition {
    /// With the names of what encloses it, as in `Parser.feed`.
    pub name: String,
    pub line: u32,
    /// The scope that holds what can follow a dot.
    pub members: usize,
    pub kind: Kind,
    /// A decorator, a metaclass or a spread may make it something other than what it says.
    pub altered: bool,
}

pub enum Kind {
    Function { signature: Signature, receiver: Receiver, last_line: u32 },
    Class { bases: Vec<Reference> },
    Object,
}

/// What Python passes to a function's first parameter unasked.
#[derive(Clone, Copy, PartialEq)]
pub enum Receiver {
    None,
    Instance,
    Class,
}

pub struct Use {
    pub reference: Reference,
    pub line: u32,
    pub call: Option<Arguments>,
    /// The code is ready for it to fail.
    pub guarded: bool,
    /// The innermost definition around it.
    pub within: Option<usize>,
}

/// Where a reader stands.
#[derive(Clone, Copy, Default)]
pub struct Context {
    pub scope: usize,
    pub within: Option<usize>,
    /// The class that `this` or `super` belongs to.
    pub class: Option<usize>,
    pub guarded: bool,
    pub imports_guarded: bool,
    pub depth: usize,
}

#[derive(Default)]
pub struct Module {
    pub path: String,
    pub is_python: bool,
    pub scopes: Vec<Scope>,
    pub definitions: Vec<Definition>,
    pub uses: Vec<Use>,
    /// The scope that other modules import from.
    pub exports: usize,
    /// Modules all of whose names it passes on.
    pub stars: Vec<Binding>,
    /// What is assigned to `module.exports`.
    pub whole: Vec<Binding>,
    pub is_commonjs: bool,
    /// It may get names at run time.
    pub open: bool,
    /// It has a `__getattr__`, which may provide any name that stands in a string.
    pub has_hook: bool,
    /// It did not parse whole, so it may define any name that stands in its text.
    pub half_read: bool,
}

impl Module {
    pub fn scope(&mut self, parent: Option<usize>) -> usize {
        self.scopes.push(Scope { parent, ..Scope::default() });
        self.scopes.len() - 1
    }

    pub fn bind(&mut self, scope: usize, name: &str, line: u32, value: Reference) {
        self.scopes[scope].names.entry(name.into()).or_default().push(Binding { line, value });
    }

    pub fn define(&mut self, name: &str, line: u32, kind: Kind, context: Context) -> usize {
        let outer = context.within.map(|outer| format!("{}.", self.definitions[outer].name)).unwrap_or_default();
        let members = self.scope(None);
        self.definitions.push(Definition { name: format!("{outer}{name}"), line, members, kind, altered: false });
        self.definitions.len() - 1
    }

    pub fn record(&mut self, reference: &Reference, line: u32, call: Option<Arguments>, context: Context) {
        if *reference != Reference::default() {
            let Context { guarded, within, .. } = context;
            self.uses.push(Use { reference: reference.clone(), line, call, guarded, within });
        }
    }

    /// The nearest scope, from `scope` outwards, that binds `name`.
    pub fn scope_of(&self, scope: usize, name: &str) -> Option<usize> {
        let mut scopes = std::iter::successors(Some(scope), |scope| self.scopes[*scope].parent);
        scopes.find(|scope| self.scopes[*scope].names.contains_key(name))
    }

    /// The definition in this module that a reference names without any step.
    pub fn local_definition(&self, root: &Root) -> Option<usize> {
        match root {
            Root::Definition(index) => Some(*index),
            Root::Name { scope, name } => match sole(&self.scopes[self.scope_of(*scope, name)?].names[name])?.root {
                Root::Definition(index) => Some(index),
                _ => None,
            },
            _ => None,
        }
    }
}

impl Definition {
    pub fn short_name(&self) -> &str {
        self.name.rsplit(['.', ' ']).next().unwrap_or_default()
    }
}

/// The one value that all of a name's bindings agree on.
pub fn sole(bindings: &[Binding]) -> Option<&Reference> {
    let mut values = bindings.iter().map(|binding| &binding.value).filter(|value| value.root != Root::Nothing);
    values.next().filter(|first| values.all(|value| value == *first))
}
