//! Whether a gate stands before a tool, on every way to it that the source shows.

use std::collections::{HashMap, HashSet};

use crate::{
    Place,
    declarations::{Declared, Key, LIST_KEYWORDS, registrar},
    frameworks::{self, GUARD, WRAPPERS},
    outline::{Expr, Kind, last_part},
    project::Relevant,
    resolve::{Id, Resolver, Value},
};

/// How many of the project's own functions may hand a tool on before it reaches a wrapper.
const MAX_HELPERS: usize = 3;

pub struct Gates<'r, 'p> {
    resolver: &'r Resolver<'p>,
    wrapped: HashSet<Key>,
    /// The calls that hand each tool to an agent as it is.
    handed: HashMap<Key, Vec<Id>>,
    /// The calls that make an instance of each class.
    instances: HashMap<Id, Vec<Id>>,
}

impl<'r, 'p> Gates<'r, 'p> {
    pub fn find(resolver: &'r Resolver<'p>, relevant: &Relevant) -> Self {
        let files = &relevant.files;
        let mut gates = Self { resolver, wrapped: HashSet::new(), handed: HashMap::new(), instances: HashMap::new() };
        if !resolver.project.uses_gate() && !files.iter().any(|file| names_a_wrapper(resolver, *file)) {
            return gates;
        }
        let mut calls = resolver.calls_in(files);
        // Most method calls, such as `tools.append(…)`, neither wrap a tool nor hand one over.
        calls.retain(|site| match (resolver.call(*site), &resolver.call(*site).callee) {
            (call, Expr::Attribute(_, name)) => {
                relevant.may_lead_to_tool(site.file, name) || call.keyword(&LIST_KEYWORDS).is_some()
            }
            _ => true,
        });
        let mut helpers = HashSet::new();
        for _ in 0..=MAX_HELPERS {
            let known = helpers.len();
            for site in &calls {
                for value in gates.wrapped_by(*site, &helpers) {
                    if let Value::Parameter(function, position) = value {
                        helpers.insert((function, position));
                    }
                    let mut keys = keys(&value);
                    keys.retain(|key| gates.counts_for(*key, *site));
                    gates.wrapped.extend(keys);
                }
            }
            if helpers.len() == known {
                break;
            }
        }
        for site in calls {
            for callee in resolver.callees(site) {
                if let Value::Scope(class) = callee {
                    gates.instances.entry(class).or_default().push(site);
                }
            }
            if gates.wrapped_by(site, &helpers).is_empty() {
                let call = resolver.call(site);
                let position = frameworks::taker(call.callee.last_name()).unwrap_or(usize::MAX);
                for value in resolver.values_of(site.file, call.argument(position, &LIST_KEYWORDS)) {
                    keys(&value).into_iter().for_each(|key| gates.handed.entry(key).or_default().push(site));
                }
            }
        }
        gates
    }

    /// Whether the tool is gated; and if it is wrapped but also used bare, where.
    pub fn cover(&self, tool: &Declared) -> (bool, Option<Place>) {
        if !tool.entries.is_empty() && tool.entries.iter().all(|entry| self.is_guarded(entry, tool)) {
            return (true, None);
        }
        if tool.registered || !self.wrapped.contains(&tool.key) {
            return (false, None);
        }
        let instances = match tool.key {
            Key::Scope(class) if self.resolver.scope(class).kind == Kind::Class => self.instances.get(&class),
            _ => None,
        };
        let bare = instances.into_iter().flatten().filter(|site| !self.wrapped.contains(&Key::Call(**site)));
        let handed = self.handed.get(&tool.key).into_iter().flatten();
        let bypass = handed.chain(bare).find(|site| self.counts_for(tool.key, **site));
        (bypass.is_none(), bypass.map(|site| self.resolver.place_of(*site)))
    }

    /// What a test does with a tool says nothing of how the product uses it.
    fn counts_for(&self, key: Key, site: Id) -> bool {
        let (Key::Scope(tool) | Key::Call(tool)) = key;
        !self.resolver.project.is_test(site.file) || self.resolver.project.is_test(tool.file)
    }

    fn wrapped_by(&self, site: Id, helpers: &HashSet<(Id, usize)>) -> Vec<Value> {
        let (resolver, call) = (self.resolver, self.resolver.call(site));
        let given = resolver.callees(site).into_iter().flat_map(|callee| match &callee {
            _ if self.is_wrapper(&callee) => vec![call.argument(0, &["tool"])],
            Value::Scope(function) => {
                let parameters = resolver.scope(*function).parameters.iter().enumerate();
                let wrapped = parameters.filter(|(position, _)| helpers.contains(&(*function, *position)));
                wrapped.map(|(position, name)| call.argument(position, &[name])).collect()
            }
            _ => Vec::new(),
        });
        if call.discarded { Vec::new() } else { resolver.values_of(site.file, given.flatten()) }
    }

    fn is_wrapper(&self, callee: &Value) -> bool {
        match callee {
            Value::External(path) => frameworks::is_gate(path, &WRAPPERS) && last_part(path) != GUARD,
            Value::Scope(class) => self.resolver.lineage(*class).1.iter().any(|it| frameworks::is_gate(it, &WRAPPERS)),
            _ => is_guard(callee),
        }
    }

    fn is_guarded(&self, entry: &Value, tool: &Declared) -> bool {
        let resolver = self.resolver;
        let Value::Scope(id) = entry else { return self.is_wrapper(entry.maker()) || is_guard(entry) };
        let function = resolver.scope(*id);
        // Decorators apply from the inside out, so a guard above a registration comes too late.
        let inner = function.decorators.iter().rev().take_while(|it| registrar(resolver, id.file, it).is_none());
        if resolver.values_of(id.file, inner).iter().any(is_guard) {
            return true;
        }
        let calls = || function.calls.iter().map(|index| Id { index: *index, ..*id });
        let asks_gate = calls().any(|site| {
            resolver.callees(site).iter().filter_map(|callee| callee.external()?.rsplit_once('.')).any(
                |(object, method)| {
                    // `enforce` raises on a block, so nobody needs its result.
                    let can_stop = method == "enforce" || (method == "evaluate" && !resolver.call(site).discarded);
                    can_stop && object.contains('.') && frameworks::is_gate(object, &["Gate"])
                },
            )
        });
        // `_arun` often only hands over to `_run`, which is judged in its own right.
        let only_hands_over = function.name == "_arun"
            && tool.entries.len() > 1
            && calls().all(|site| match &resolver.call(site).callee {
                Expr::Attribute(_, name) => matches!(*name, "_run" | "to_thread"),
                callee => callee.last_name() == "NotImplementedError",
            });
        asks_gate || only_hands_over
    }
}

fn names_a_wrapper(resolver: &Resolver, file: usize) -> bool {
    resolver.project.outline(file).calls.iter().any(|call| WRAPPERS.contains(&call.callee.last_name()))
}

fn is_guard(value: &Value) -> bool {
    matches!(value, Value::Made(maker, _) if maker.external().is_some_and(|path| frameworks::is_gate(path, &[GUARD])))
}

/// An instance stands for its class too.
fn keys(value: &Value) -> Vec<Key> {
    match value {
        Value::Scope(id) => vec![Key::Scope(*id)],
        Value::Made(maker, Some(site)) => [keys(maker), vec![Key::Call(*site)]].concat(),
        _ => Vec::new(),
    }
}
