//! What a Ruby file defines and uses.

use std::{ops::RangeInclusive, sync::Arc};

use crate::signature::{Arguments, Signature};

#[derive(Default)]
pub struct Facts {
    pub path: String,
    pub constants: Vec<Constant>,
    pub methods: Vec<Method>,
    /// A class or module, and what it inherits from, includes or extends.
    pub ancestors: Vec<(String, Path)>,
    pub references: Vec<Reference>,
    pub sends: Vec<Send>,
    /// Each required file, as `Codebase::resolve` takes it, with its line.
    pub requires: Vec<(String, u32)>,
    /// Constants may be made at run time, or the file did not parse whole.
    pub makes_constants: bool,
    pub makes_methods: bool,
}

pub struct Constant {
    /// In full, as in `Rack::Utils`.
    pub name: String,
    pub line: u32,
    /// It has a value or a superclass. A bare `class String` may only reopen what another library defines.
    pub is_original: bool,
}

pub struct Method {
    /// Empty at the top level, and `?` where a block decides.
    pub owner: String,
    pub name: String,
    pub on_instance: bool,
    pub on_owner: bool,
    pub line: u32,
    pub last_line: u32,
    /// `None` for one that an alias, an accessor or a block defines.
    pub signature: Option<Signature>,
    pub calls_super: bool,
    /// The lines of the block that it is defined in, such as a test's `describe`.
    pub block: Option<RangeInclusive<u32>>,
}

/// A constant as it is written, and where.
#[derive(Clone, PartialEq)]
pub struct Path {
    pub written: String,
    /// The full names of the classes and modules around it, the innermost first.
    pub nesting: Arc<[String]>,
}

pub struct Reference {
    pub path: Path,
    pub line: u32,
}

pub struct Send {
    pub receiver: Receiver,
    pub name: String,
    pub arguments: Arguments,
    pub line: u32,
    /// The method around it.
    pub within: String,
}

#[derive(Clone, PartialEq)]
pub enum Receiver {
    /// `self`, written or not, in this class or module.
    Own {
        owner: String,
        is_instance: bool,
    },
    /// `super` in an instance method of this class.
    Parent(String),
    Constant(Path),
    Instance(Path),
    /// `self`, in a block that may run on any object.
    Rebound,
    Unknown,
}

pub fn last_name(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}

impl Path {
    /// The full names that it could mean, in the order that Ruby tries them.
    pub fn meanings(&self) -> Vec<String> {
        match self.written.strip_prefix("::") {
            Some(absolute) => vec![absolute.into()],
            None => self
                .nesting
                .iter()
                .map(|outer| format!("{outer}::{}", self.written))
                .chain([self.written.clone()])
                .collect(),
        }
    }

    /// Whether it means `name`, given the files that hold that constant's last word.
    pub fn means(&self, name: &str, files: &[Arc<Facts>]) -> bool {
        if last_name(&self.written) != last_name(name) {
            return false;
        }
        let is_defined =
            |meaning: &String| files.iter().flat_map(|facts| &facts.constants).any(|one| one.name == *meaning);
        self.meanings()
            .into_iter()
            .find(|meaning| meaning == name || is_defined(meaning))
            .is_some_and(|meaning| meaning == name)
    }
}

impl Method {
    /// What a file that calls it must hold.
    pub fn word(&self) -> &str {
        if self.name == "initialize" { last_name(&self.owner) } else { &self.name }
    }

    pub fn label(&self) -> String {
        if self.block.is_some() {
            return self.name.clone();
        }
        let joint = if self.owner.is_empty() {
            ""
        } else if self.on_owner {
            "."
        } else {
            "#"
        };
        format!("{}{joint}{}", self.owner, self.name)
    }

    pub fn collides_with(&self, other: &Self) -> bool {
        self.name == other.name
            && self.owner == other.owner
            && (self.on_owner && other.on_owner || self.on_instance && other.on_instance)
    }

    /// Whether a message surely comes here. `files` hold the method's name; `knowing` hold its owner's.
    pub fn receives(&self, send: &Send, sender: &Facts, files: &[Arc<Facts>], knowing: &[Arc<Facts>]) -> bool {
        let methods = || files.iter().flat_map(|facts| &facts.methods);
        let has_own = |owner: &str, name: &str| methods().any(|method| method.owner == owner && method.name == name);
        let descends = |class: &str| {
            sender.ancestors.iter().any(|(heir, ancestor)| heir == class && ancestor.means(&self.owner, knowing))
        };
        // With another definition among a class's ancestors, their order would decide.
        let is_only_inherited = |class: &str| {
            let mut ancestors = sender.ancestors.iter().filter(|(heir, _)| heir == class);
            descends(class)
                && ancestors.all(|(_, ancestor)| {
                    ancestor.means(&self.owner, knowing)
                        || !methods()
                            .any(|one| one.name == self.name && last_name(&one.owner) == last_name(&ancestor.written))
                })
        };
        if self.name == "initialize" && send.name == "new" {
            let is_class = match &send.receiver {
                Receiver::Constant(path) => path.means(&self.owner, knowing),
                Receiver::Own { owner, is_instance } => *owner == self.owner && !is_instance,
                _ => false,
            };
            return is_class && !has_own(&self.owner, "new");
        }
        send.name == self.name
            && match &send.receiver {
                Receiver::Own { owner, is_instance } if *owner == self.owner => {
                    if *is_instance {
                        self.on_instance
                    } else {
                        self.on_owner || owner.is_empty()
                    }
                }
                Receiver::Own { owner, is_instance } => {
                    (if *is_instance { self.on_instance } else { self.on_owner })
                        && !has_own(owner, &self.name)
                        && is_only_inherited(owner)
                }
                Receiver::Parent(class) => self.on_instance && is_only_inherited(class),
                Receiver::Constant(path) => self.on_owner && path.means(&self.owner, knowing),
                Receiver::Instance(path) => {
                    self.on_instance && path.means(&self.owner, knowing) && !has_own(&self.owner, "new")
                }
                Receiver::Rebound | Receiver::Unknown => false,
            }
    }
}
