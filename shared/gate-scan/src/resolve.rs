//! What an expression may stand for, followed through assignments, imports, attributes and returns.

use std::{
    cell::{Cell, RefCell},
    collections::{HashMap, HashSet},
    ptr,
};

use crate::{
    Place,
    outline::{Binding, Call, Expr, Kind, Scope, last_part},
    project::Project,
};

const MAX_DEPTH: usize = 150;
const MAX_PATH_BYTES: usize = 200;
const MAX_LINEAGE: usize = 100;

/// A scope or a call in a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id {
    pub file: usize,
    pub index: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Value {
    /// Something outside the project, by its dotted path. A name that nothing binds has only itself.
    External(String),
    /// A module or a folder of the project, by its path.
    Module(String),
    /// A class or a function.
    Scope(Id),
    /// What calling a class or something external gives, and the call if it is known.
    Made(Box<Self>, Option<Id>),
    Parameter(Id, usize),
    Text(String),
}

impl Value {
    pub fn external(&self) -> Option<&str> {
        if let Self::External(path) = self { Some(path) } else { None }
    }

    /// `tool` for both `tool` and `tool(…)`.
    pub fn maker(&self) -> &Self {
        if let Self::Made(maker, _) = self { maker } else { self }
    }
}

pub struct Resolver<'p> {
    pub project: &'p Project<'p>,
    /// By the address of the expression. An entry is empty while it is worked out, which ends cycles.
    known: RefCell<HashMap<*const Expr<'p>, Vec<Value>>>,
    depth: Cell<usize>,
}

impl<'p> Resolver<'p> {
    pub fn new(project: &'p Project<'p>) -> Self {
        Self { project, known: RefCell::default(), depth: Cell::new(0) }
    }

    pub fn scope(&self, id: Id) -> &'p Scope<'p> {
        &self.project.outline(id.file).scopes[id.index]
    }

    pub fn call(&self, id: Id) -> &'p Call<'p> {
        &self.project.outline(id.file).calls[id.index]
    }

    pub fn place_of(&self, call: Id) -> Place {
        self.project.place(call.file, self.call(call).line)
    }

    pub fn calls_in(&self, files: &[usize]) -> Vec<Id> {
        let calls = |file: usize| (0..self.project.outline(file).calls.len()).map(move |index| Id { file, index });
        files.iter().copied().flat_map(calls).collect()
    }

    pub fn callees(&self, call: Id) -> Vec<Value> {
        self.values(call.file, &self.call(call).callee)
    }

    pub fn values_of(&self, file: usize, exprs: impl IntoIterator<Item = &'p Expr<'p>>) -> Vec<Value> {
        exprs.into_iter().flat_map(|expr| self.values(file, expr)).collect()
    }

    pub fn values(&self, file: usize, expr: &'p Expr<'p>) -> Vec<Value> {
        // Each use of a long list's name would otherwise keep a copy of it.
        if matches!(expr, Expr::Name { .. }) { self.work_out(file, expr) } else { self.remembered(file, expr) }
    }

    fn remembered(&self, file: usize, expr: &'p Expr<'p>) -> Vec<Value> {
        if let Some(values) = self.known.borrow().get(&ptr::from_ref(expr)) {
            return values.clone();
        }
        if self.depth.get() == MAX_DEPTH {
            return Vec::new();
        }
        self.known.borrow_mut().insert(expr, Vec::new());
        self.depth.set(self.depth.get() + 1);
        let mut values = self.work_out(file, expr);
        self.depth.set(self.depth.get() - 1);
        if values.len() > 1 {
            let mut seen = HashSet::new();
            values.retain(|value| seen.insert(value.clone()));
        }
        self.known.borrow_mut().insert(expr, values.clone());
        values
    }

    fn work_out(&self, file: usize, expr: &'p Expr<'p>) -> Vec<Value> {
        match expr {
            Expr::Name { name, scope, at } => self.name(Id { file, index: *scope }, name, *at),
            Expr::Attribute(object, name) => {
                self.values(file, object).iter().flat_map(|object| self.attribute(object, name)).collect()
            }
            Expr::Call(index) => self.result(Id { file, index: *index }),
            Expr::Text(text) => vec![Value::Text(text.trim_start().chars().take(MAX_PATH_BYTES).collect())],
            Expr::Any(parts) => self.values_of(file, parts),
            Expr::Scope(index) => vec![Value::Scope(Id { file, index: *index })],
            Expr::Import(path) => self.import(file, path),
            Expr::Instance(class) => {
                let classes = self.values(file, class).into_iter();
                let classes = classes.filter(|class| matches!(class, Value::External(_) | Value::Scope(_)));
                classes.map(|class| Value::Made(Box::new(class), None)).collect()
            }
            Expr::Parameter(index, position) => vec![Value::Parameter(Id { file, index: *index }, *position)],
            Expr::Other => Vec::new(),
        }
    }

    /// What the bindings that can reach the end of the list stand for.
    fn bound(&self, file: usize, bindings: &'p [Binding<'p>]) -> Vec<Value> {
        let start = bindings.iter().rposition(|binding| binding.certain).unwrap_or(0);
        bindings[start..].iter().flat_map(|binding| self.remembered(file, &binding.value)).collect()
    }

    fn name(&self, from: Id, name: &str, at: usize) -> Vec<Value> {
        let (mut id, mut at) = (from, at);
        loop {
            let scope = self.scope(id);
            let bindings = scope.bindings.get(name).map_or(&[][..], Vec::as_slice);
            let reached = bindings.iter().rposition(|binding| binding.from <= at);
            if let Some(last) = reached.filter(|_| id == from || scope.kind != Kind::Class) {
                return self.bound(id.file, &bindings[..=last]);
            }
            match scope.kind {
                Kind::Module => {
                    return self.starred(id.file, name).unwrap_or_else(|| vec![Value::External(name.into())]);
                }
                // A function runs later, when the scopes around it have run to their end.
                Kind::Function => at = usize::MAX,
                Kind::Class => {}
            }
            id.index = scope.parent;
        }
    }

    /// A name that `import *` brings. Which names a library exports is unknown, so only tools' names are assumed.
    fn starred(&self, file: usize, name: &str) -> Option<Vec<Value>> {
        let (mut queue, mut seen) = (vec![file], HashSet::from([file]));
        let mut assumed = None;
        while let Some(file) = queue.pop() {
            for star in &self.project.outline(file).stars {
                let Some(module) = self.project.locate(file, star).and_then(|stem| self.project.module(&stem)) else {
                    if name.to_lowercase().ends_with("tool") && crate::Framework::of(star).is_some() {
                        assumed = Some(vec![Value::External(format!("{star}.{name}"))]);
                    }
                    continue;
                };
                if let Some(bindings) = self.project.outline(module).scopes[0].bindings.get(name) {
                    return Some(self.bound(module, bindings));
                }
                queue.extend(seen.insert(module).then_some(module));
            }
        }
        assumed
    }

    fn import(&self, file: usize, path: &str) -> Vec<Value> {
        let found = self.project.locate(file, path).map(|stem| {
            let (parent, name) = stem.rsplit_once('/').unwrap_or(("", &stem));
            self.attribute(&Value::Module(parent.into()), name)
        });
        match found.as_deref() {
            // A folder of the project can share its name with a library, as `agents` does.
            Some([Value::Module(stem)]) if self.project.module(stem).is_none() && path.contains('.') => {
                vec![Value::Module(stem.clone()), Value::External(path.into())]
            }
            None | Some([]) => vec![Value::External(path.into())],
            Some(values) => values.into(),
        }
    }

    pub fn attribute(&self, object: &Value, name: &str) -> Vec<Value> {
        match object {
            Value::External(path) if path.len() < MAX_PATH_BYTES => vec![Value::External(format!("{path}.{name}"))],
            Value::Made(maker, _) => self.attribute(maker, name),
            Value::Module(stem) => {
                let inside = self.project.module(stem).and_then(|file| {
                    let bindings = self.project.outline(file).scopes[0].bindings.get(name);
                    bindings.map(|bindings| self.bound(file, bindings)).or_else(|| self.starred(file, name))
                });
                let below = format!("{stem}/{name}").trim_start_matches('/').to_string();
                inside.filter(|values| !values.is_empty()).unwrap_or_else(|| vec![Value::Module(below)])
            }
            Value::Scope(id) if self.scope(*id).kind == Kind::Class => {
                let own = |class: &Id| Some(self.bound(class.file, self.scope(*class).bindings.get(name)?));
                let members = self.lineage(*id).0.iter().find_map(own).unwrap_or_default();
                members.into_iter().flat_map(|member| self.through_property(member)).collect()
            }
            // A decorator has made the function a tool, and these run it.
            Value::Scope(_) if matches!(name, "run" | "invoke" | "ainvoke" | "func") => vec![object.clone()],
            _ => Vec::new(),
        }
    }

    fn through_property(&self, member: Value) -> Vec<Value> {
        match member {
            Value::Scope(id) if self.scope(id).decorators.iter().any(|it| it.last_name().ends_with("property")) => {
                self.values_of(id.file, &self.scope(id).returns)
            }
            member => vec![member],
        }
    }

    /// A class with its ancestors in the project, nearest first, and the paths of those outside.
    pub fn lineage(&self, class: Id) -> (Vec<Id>, Vec<String>) {
        let (mut inside, mut outside, mut next) = (vec![class], Vec::new(), 0);
        while let Some(class) = inside.get(next).copied().filter(|_| next < MAX_LINEAGE) {
            for base in self.values_of(class.file, &self.scope(class).bases) {
                match base {
                    Value::Scope(base) if !inside.contains(&base) => inside.push(base),
                    Value::External(path) => outside.push(path),
                    _ => {}
                }
            }
            next += 1;
        }
        (inside, outside)
    }

    fn result(&self, site: Id) -> Vec<Value> {
        let call = self.call(site);
        if let Expr::Attribute(collection, "get_tools" | "values" | "items" | "copy") = &call.callee {
            let is_own = |callee: &Value| matches!(callee, Value::Scope(_));
            if !self.callees(site).iter().any(is_own) {
                return self.values(site.file, collection);
            }
        }
        let results = self.callees(site).into_iter().flat_map(|callee| match &callee {
            Value::External(path) if matches!(last_part(path), "partial" | "list" | "tuple" | "sorted") => {
                self.values_of(site.file, call.argument(0, &[]))
            }
            Value::External(path) if last_part(path) == "Field" => {
                let made = self.values_of(site.file, call.keyword(&["default_factory"])).into_iter();
                let default = self.values_of(site.file, call.argument(0, &["default"]));
                made.map(|class| Value::Made(Box::new(class), None)).chain(default).collect()
            }
            Value::Scope(id) if self.scope(*id).kind == Kind::Function => {
                let returned = self.values_of(id.file, &self.scope(*id).returns);
                returned.into_iter().filter(|value| !matches!(value, Value::Parameter(..))).collect()
            }
            Value::External(_) | Value::Scope(_) => vec![Value::Made(Box::new(callee), Some(site))],
            // A decorator applied by hand: `guard(…)(function)`.
            Value::Made(maker, _) if maker.external().is_some() => vec![Value::Made(maker.clone(), Some(site))],
            _ => Vec::new(),
        });
        results.collect()
    }
}
