//! The calls to each function whose parameters a change altered.

use std::{collections::HashMap, sync::Arc};

use shadow_domain::{
    change::{ChangedFile, Side},
    finding::Place,
};

use super::{
    facts::{Kind, Module, Root, Use, sole},
    follow::{Target, Walk},
    gone::{expects_error, exported_names},
    load, versions,
};
use crate::{
    alarm::Subject,
    calls::{Call, Certainty, Resigned, is_only_meaning, knows_of},
    paths,
    program::Program,
    signature::Signature,
};

const CONSTRUCTORS: [&str; 2] = ["__init__", "constructor"];

pub struct Function {
    module: Arc<Module>,
    index: usize,
    old: Signature,
    new: Signature,
    last_line: u32,
    /// A file that calls it holds one of these.
    pub words: Vec<String>,
}

pub fn changed(program: &Program, file: &ChangedFile) -> Vec<Function> {
    let Some((old, new)) = versions(program, file) else { return Vec::new() };
    let before = by_name(&old);
    let mut changed = Vec::new();
    for (name, index) in by_name(&new) {
        let Some((index, was)) = index.zip(before.get(name).copied().flatten()) else { continue };
        if let (Kind::Function { signature: was, .. }, Kind::Function { signature, last_line, .. }) =
            (&old.definitions[was].kind, &new.definitions[index].kind)
            && was != signature
        {
            let mut names = name.rsplit(['.', ' ']).skip_while(|name| CONSTRUCTORS.contains(name));
            let words = names.next().filter(|name| *name != "default").map(String::from).into_iter().collect();
            changed.push(Function {
                module: new.clone(),
                index,
                old: was.clone(),
                new: signature.clone(),
                last_line: *last_line,
                words,
            });
        }
    }
    changed.sort_by_key(|function| function.index);
    if changed.is_empty() || new.is_python {
        return changed;
    }
    // It may be exported under other names, and a default export under any.
    for name in exported_names(program, Side::New, &new, 0).into_keys() {
        let bindings = new.scopes[new.exports].names.get(&name);
        if bindings.and_then(|all| sole(all)).is_some_and(|value| matches!(value.root, Root::Module(_))) {
            continue;
        }
        let mut walk = Walk::new(program, Side::New);
        let target = walk.member(Target::Module(new.path.clone()), &name);
        let target = walk.callee(target);
        for function in changed.iter_mut().filter(|function| function.is(&target)) {
            function.words.push(if name == "default" {
                paths::module_name(file.base_path()).into()
            } else {
                name.clone()
            });
        }
    }
    changed
}

/// `None` for a name that several functions share.
fn by_name(module: &Module) -> HashMap<&str, Option<usize>> {
    let mut names = HashMap::new();
    for (index, definition) in module.definitions.iter().enumerate() {
        if matches!(definition.kind, Kind::Function { .. }) && !definition.short_name().is_empty() {
            names.entry(definition.name.as_str()).and_modify(|shared| *shared = None).or_insert(Some(index));
        }
    }
    names
}

impl Function {
    fn is(&self, target: &Target) -> bool {
        matches!(target, Target::Definition(found) if found.index == self.index && found.module.path == self.module.path)
    }

    /// Following a call parses every file on its way, so those that cannot be to this function are passed over.
    fn may_be_called_by(&self, subject: &Subject, module: &Module, one: &Use) -> bool {
        let definition = &self.module.definitions[self.index];
        let is_word = |name: &str| name == definition.short_name() || self.words.iter().any(|word| word == name);
        let is_ours = |specifier: &str| {
            subject.codebase.resolve(Side::New, &module.path, specifier).is_some_and(|path| path == self.module.path)
        };
        let value = match (&one.reference.root, &one.reference.steps[..]) {
            (Root::Name { scope, name }, []) => {
                module.scope_of(*scope, name).and_then(|scope| sole(&module.scopes[scope].names[name]))
            }
            _ => Some(&one.reference),
        };
        one.reference.last_name().is_some_and(is_word)
            || value.is_some_and(|value| match (&value.root, value.last_name()) {
                (Root::Module(specifier), None | Some("default")) => is_ours(specifier),
                (Root::Definition(_), None) => module.path == self.module.path,
                (_, name) => name.is_some_and(is_word),
            })
    }
}

pub fn resigned(subject: &Subject) -> Vec<Resigned> {
    let resigned = changed(subject.program, subject.file).into_iter().map(|function| {
        let definition = &function.module.definitions[function.index];
        let label =
            definition.name.replace(super::script::STATIC, "").replace("..", ".").trim_start_matches('.').into();
        Resigned { label, lines: definition.line..=function.last_line, calls: calls(subject, &function) }
    });
    resigned.collect()
}

fn calls(subject: &Subject, function: &Function) -> Vec<Call> {
    let definition = &function.module.definitions[function.index];
    let (name, mut candidates) = (definition.short_name(), subject.program.candidates(subject, &function.words));
    if !candidates.paths.contains(&function.module.path.as_str()) {
        candidates.paths.push(&subject.file.path);
    }
    let is_member = |owner: &&super::facts::Definition| {
        let members = function.module.scopes[owner.members].names.values().flatten();
        members.into_iter().any(|binding| binding.value == Root::Definition(function.index).into())
    };
    let owner = function.module.definitions.iter().find(is_member).filter(|_| !CONSTRUCTORS.contains(&name));
    let is_unique = owner.is_some() && !definition.altered && is_only_meaning(subject, name, &candidates);
    let mut calls = Vec::new();
    for module in candidates.paths.iter().filter_map(|path| load(subject.program, Side::New, path)) {
        let is_known = is_unique && owner.is_some_and(|owner| knows_of(subject, &module.path, owner.short_name()));
        for one in module.uses.iter().filter(|one| !one.guarded) {
            let Some(arguments) = one.call.as_ref().filter(|_| function.may_be_called_by(subject, &module, one)) else {
                continue;
            };
            let mut walk = Walk::new(subject.program, Side::New);
            let target = walk.follow(&module, &one.reference);
            let is_wrapper = one.within.is_some_and(|index| module.definitions[index].short_name() == name);
            let (mut certainty, bound) = match walk.callee(target) {
                ref target @ Target::Definition(ref found) if function.is(target) => (
                    if found.doubtful || definition.altered { Certainty::Doubtful } else { Certainty::Followed },
                    found.bound,
                ),
                Target::Unknown
                    if owner.is_some()
                        && !one.reference.steps.is_empty()
                        && one.reference.last_name() == Some(name) =>
                {
                    let takes_receiver = matches!(definition.kind, Kind::Function { receiver, .. } if receiver != super::facts::Receiver::None);
                    (if is_known && !is_wrapper { Certainty::OnlyMeaning } else { Certainty::Doubtful }, takes_receiver)
                }
                _ => continue,
            };
            // No compiler counts the arguments that JavaScript passes to TypeScript.
            let is_typed = paths::is_typescript(&function.module.path);
            if is_typed && !paths::is_typescript(&module.path) {
                certainty = Certainty::Doubtful;
            }
            let place = Place { path: module.path.clone(), line: one.line, side: Side::New };
            let [old, new] = [&function.old, &function.new]
                .map(|signature| if bound { signature.clone().bound() } else { signature.clone() });
            if !expects_error(subject, &place) {
                calls.push(Call { place, arguments: arguments.clone(), old, new, certainty });
            }
        }
    }
    calls
}
