//! Follows a reference, in the head or the base tree, as far as it is certain.

use std::sync::Arc;

use shadow_domain::change::Side;

use super::{
    facts::{Binding, Definition, Kind, Module, Receiver, Reference, Root, Step, sole},
    load,
    script::STATIC,
};
use crate::{nodes::mentions, paths, program::Program};

/// Bounds cycles, and the depth of recursion.
const MAX_DEPTH: usize = 40;
const MAX_STEPS: usize = 2000;

#[derive(Clone)]
pub enum Target {
    Module(String),
    /// An import of something that is not in the tree.
    Outside {
        from: String,
        specifier: String,
    },
    Definition(Found),
    /// A name that a module does not have.
    Missing {
        name: String,
        sure: bool,
    },
    Unknown,
}

#[derive(Clone)]
pub struct Found {
    pub module: Arc<Module>,
    pub index: usize,
    /// An instance of the class, not the class.
    pub instance: bool,
    /// A Python method whose first parameter is already filled.
    pub bound: bool,
    /// Something on the way here may have altered it.
    pub doubtful: bool,
}

impl Found {
    pub fn definition(&self) -> &Definition {
        &self.module.definitions[self.index]
    }
}

pub struct Walk<'a> {
    program: &'a Program<'a>,
    side: Side,
    depth: usize,
    steps: usize,
    /// Each module that was reached, with the name that was looked for in it, if any.
    trail: Vec<(String, String)>,
}

impl<'a> Walk<'a> {
    pub fn new(program: &'a Program<'a>, side: Side) -> Self {
        Self { program, side, depth: 0, steps: 0, trail: Vec::new() }
    }

    pub fn passed(&self, path: &str, name: &str) -> bool {
        self.trail.iter().any(|(one, looked_for)| one == path && looked_for == name)
    }

    fn deeper(&mut self, step: impl FnOnce(&mut Self) -> Target) -> Target {
        (self.depth, self.steps) = (self.depth + 1, self.steps + 1);
        let target = if self.depth > MAX_DEPTH || self.steps > MAX_STEPS { Target::Unknown } else { step(self) };
        self.depth -= 1;
        target
    }

    pub fn follow(&mut self, module: &Arc<Module>, reference: &Reference) -> Target {
        self.deeper(|walk| {
            let found = |index| Found { module: module.clone(), index, instance: false, bound: false, doubtful: false };
            let (start, steps) = match (&reference.root, &reference.steps[..]) {
                (Root::Name { scope, name }, steps) => match module.scope_of(*scope, name) {
                    Some(scope) => (walk.value(module, &module.scopes[scope].names[name]), steps),
                    None if module.is_python => (walk.through_stars(module, name), steps),
                    None => (walk.missing(module, name), steps),
                },
                (Root::Module(specifier), steps) => (walk.import(&module.path, specifier), steps),
                (Root::Definition(index), steps) => (Target::Definition(found(*index)), steps),
                (Root::Base(class), [Step::Member(name), steps @ ..]) => {
                    (walk.inherited(&Found { instance: true, ..found(*class) }, name), steps)
                }
                _ => return Target::Unknown,
            };
            steps.iter().fold(start, |target, step| match (target, step) {
                (target, Step::Member(name)) => walk.member(target, name),
                (Target::Module(path), Step::Instance) => instance(walk.whole(&path)),
                (target, Step::Instance) => instance(target),
            })
        })
    }

    pub fn import(&mut self, from: &str, specifier: &str) -> Target {
        match self.program.codebase.resolve(self.side, from, specifier) {
            Some(path) => {
                self.trail.push((path.clone(), String::new()));
                Target::Module(path)
            }
            None => Target::Outside { from: from.into(), specifier: specifier.into() },
        }
    }

    /// A broken import is that import's fault, and not of each use of the name that it binds.
    fn value(&mut self, module: &Arc<Module>, bindings: &[Binding]) -> Target {
        match sole(bindings).map(|value| self.follow(module, value)) {
            None | Some(Target::Missing { .. }) => Target::Unknown,
            Some(target) => target,
        }
    }

    fn missing(&self, module: &Module, name: &str) -> Target {
        let source =
            (module.half_read || module.has_hook).then(|| self.program.codebase.source(self.side, &module.path));
        let spelt = source.flatten().is_some_and(|source| {
            let is_quoted = ['"', '\''].iter().any(|quote| source.text.contains(&format!("{quote}{name}{quote}")));
            is_quoted || module.half_read && mentions(source.text.as_bytes(), name)
        });
        Target::Missing { name: name.into(), sure: !module.open && !spelt }
    }

    pub fn member(&mut self, target: Target, name: &str) -> Target {
        self.deeper(|walk| match target {
            Target::Module(path) => walk.exported(&path, name),
            // A Python package needs no `__init__.py`.
            Target::Outside { from, specifier } if paths::extension(&from).starts_with("py") => {
                let dot = if specifier.ends_with('.') { "" } else { "." };
                walk.import(&from, &format!("{specifier}{dot}{name}"))
            }
            Target::Definition(owner) => walk.own(&owner, name).unwrap_or_else(|| walk.inherited(&owner, name)),
            other => other,
        })
    }

    fn exported(&mut self, path: &str, name: &str) -> Target {
        let Some(module) = load(self.program, self.side, path) else { return Target::Unknown };
        let bindings = module.scopes[module.exports].names.get(name);
        // `from . import x` in a package's own file leads back here, and means the submodule.
        let is_cycle = self.passed(path, name)
            && module.is_python
            && bindings.and_then(|all| sole(all)).is_some_and(|value| value.last_name() == Some(name));
        self.trail.push((path.into(), name.into()));
        if module.is_python && paths::is_index(path) && (bindings.is_none() || is_cycle) {
            if let submodule @ Target::Module(_) = self.import(path, &format!(".{name}")) {
                return submodule;
            }
            let folder = format!("{}/{name}", paths::folder(path));
            let is_there = |file: &str| file.strip_prefix(&folder).is_some_and(|rest| rest.starts_with(['/', '.']));
            if self.program.codebase.files(self.side).any(|file| is_there(&file.path)) {
                return Target::Outside { from: path.into(), specifier: format!(".{name}") }.known();
            }
        }
        match bindings {
            Some(bindings) if !(is_cycle && self.depth > MAX_DEPTH / 2) => self.value(&module, bindings).known(),
            Some(_) => self.missing(&module, name),
            None if name == "default" && (module.is_commonjs || !module.whole.is_empty()) => {
                Target::Module(path.into())
            }
            None if module.whole.is_empty() => self.through_stars(&module, name),
            None => match self.whole(path) {
                Target::Definition(owner) => self.own(&owner, name).unwrap_or_else(|| match owner.definition().kind {
                    Kind::Class { .. } => Target::Unknown,
                    _ => self.missing(&module, name),
                }),
                other => self.member(other, name),
            },
        }
    }

    /// What `require` gives for a module that assigns to `module.exports`.
    fn whole(&mut self, path: &str) -> Target {
        load(self.program, self.side, path).map_or(Target::Unknown, |module| self.value(&module, &module.whole).known())
    }

    fn through_stars(&mut self, module: &Arc<Module>, name: &str) -> Target {
        let mut missing = self.missing(module, name);
        for star in module.stars.iter().rev().filter(|_| name != "default") {
            let from = self.follow(module, &star.value);
            match (self.member(from, name), &mut missing) {
                (Target::Missing { sure: true, .. }, _) => {}
                (Target::Missing { .. } | Target::Outside { .. }, Target::Missing { sure, .. }) => *sure = false,
                (found, _) => return found,
            }
        }
        missing
    }

    /// `None` if the definition itself surely has no such member.
    fn own(&mut self, owner: &Found, name: &str) -> Option<Target> {
        let (module, definition) = (&owner.module, owner.definition());
        let is_static = !module.is_python && !owner.instance && !matches!(definition.kind, Kind::Object);
        let members = &module.scopes[definition.members].names;
        let Some(bindings) = members.get(&format!("{}{name}", if is_static { STATIC } else { "" })) else {
            return members.contains_key("").then_some(Target::Unknown);
        };
        Some(match self.value(module, bindings) {
            Target::Definition(mut member) => {
                if let Kind::Function { receiver, .. } = member.definition().kind {
                    member.bound |= receiver == Receiver::Class || receiver == Receiver::Instance && owner.instance;
                }
                member.doubtful |= owner.doubtful;
                Target::Definition(member)
            }
            other => other.known(),
        })
    }

    /// With several bases, the first that has the member or that cannot be read decides.
    fn inherited(&mut self, class: &Found, name: &str) -> Target {
        let (mut pending, mut visited) = (vec![class.clone()], 0);
        while let Some(next) = pending.pop().filter(|_| visited < MAX_DEPTH) {
            if let Some(target) = (visited > 0).then(|| self.own(&next, name)).flatten() {
                return target;
            }
            visited += 1;
            let Kind::Class { bases } = &next.definition().kind else { continue };
            for (position, base) in bases.iter().enumerate().rev() {
                let base = match self.follow(&next.module, base) {
                    Target::Module(path) => self.whole(&path),
                    other => other,
                };
                // Where classes share an ancestor, Python's order of look-up is not this one.
                let doubtful = next.doubtful || bases.len() > 1 && position > 0;
                match base {
                    Target::Definition(base) => pending.push(Found { instance: class.instance, doubtful, ..base }),
                    _ => pending.clear(),
                }
            }
        }
        Target::Unknown
    }

    /// The function that runs when `target` is called.
    pub fn callee(&mut self, target: Target) -> Target {
        let target = match target {
            Target::Module(path) => self.whole(&path),
            other => other,
        };
        match target {
            Target::Definition(class) if !class.instance && matches!(class.definition().kind, Kind::Class { .. }) => {
                let name = if class.module.is_python { "__init__" } else { "constructor" };
                let doubtful = class.doubtful || class.definition().altered;
                self.member(Target::Definition(Found { instance: true, doubtful, ..class }), name)
            }
            other => other,
        }
    }
}

impl Target {
    /// For a name that another module binds: it exists, even if its value comes from outside.
    fn known(self) -> Self {
        if matches!(self, Self::Outside { .. }) { Self::Unknown } else { self }
    }
}

fn instance(target: Target) -> Target {
    match target {
        Target::Definition(found) => match found.definition().kind {
            Kind::Class { .. } if !found.instance => Target::Definition(Found { instance: true, ..found }),
            Kind::Function { .. } if !found.module.is_python => Target::Definition(Found { instance: true, ..found }),
            _ => Target::Unknown,
        },
        Target::Missing { .. } => target,
        _ => Target::Unknown,
    }
}
