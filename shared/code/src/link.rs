//! How likely a name in code is to mean a definition. Nothing here knows types, so imports, owners and
//! nearness decide.

use std::collections::HashMap;

use shadow_domain::change::Side;

use crate::{
    Codebase, Definition, Family, Kind, Mention, Source, Usage,
    imports::{Import, Item},
    paths,
    symbols::is_word,
};

pub(crate) const CERTAIN: f32 = 1.0;
/// Below this, a mention is taken to mean something else.
pub(crate) const PLAUSIBLE: f32 = 0.2;
const UNLIKELY: f32 = 0.1;

/// For a tree, a module and a name: the file and the name that it leads to.
pub(crate) type PassedOn = HashMap<(Side, String, String), Option<(String, String)>>;

#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub source: &'a Source,
    pub definition: &'a Definition,
}

impl Codebase {
    /// From 0 to [`CERTAIN`].
    pub(crate) fn link(&self, from: &Source, mention: &Mention, target: Target) -> f32 {
        let Some(family) = from.family().filter(|family| target.source.family() == Some(*family)) else { return 0.0 };
        let (name, qualifier) = (from.name(mention), from.qualifier(mention));
        if let Some(strength) = self.link_by_import(from, mention, target) {
            return strength;
        }
        let Target { source, definition } = target;
        let owner = definition.owner.as_deref();
        let is_same_file = from.path == source.path;
        let is_free = owner.is_none() || definition.kind == Kind::Type;
        if name != definition.name {
            return 0.0;
        } else if qualifier.is_some() && qualifier == owner {
            return CERTAIN;
        } else if mention.is_member {
            return match qualifier {
                Some("self" | "this" | "Self" | "cls") => {
                    let own = from.enclosing(mention.line).find_map(|around| around.owner.as_deref());
                    let has_own = from.definitions_of(name).any(|other| other.owner.as_deref() == own);
                    match own == owner {
                        true if is_same_file => CERTAIN,
                        _ if has_own => UNLIKELY,
                        _ => self.link_by_nearness(from, target),
                    }
                }
                Some(other) if !is_free && is_type_name(other) && !matches!(family, Family::Go | Family::CSharp) => {
                    UNLIKELY
                }
                Some(module) if is_free && module_word(&source.path) == Some(module) => CERTAIN,
                _ if is_free && matches!(family, Family::Python | Family::Go) => UNLIKELY,
                _ if is_free && family == Family::Rust && from.follows_dot(mention) => UNLIKELY,
                _ => self.link_by_nearness(from, target) * if is_free { 0.6 } else { 1.0 },
            };
        }
        let needs_receiver =
            matches!(family, Family::Python | Family::JavaScript | Family::Go | Family::Rust | Family::Php);
        // Go's `T{Field: 1}` and imported variants aside, a bare name is never a member in these.
        if needs_receiver && !is_free && !is_type_name(name) {
            return UNLIKELY;
        }
        let is_local = mention.usage != Usage::Call && mention.usage != Usage::Import && !is_type_name(name);
        if is_same_file {
            let scope = definition.parent.map(|parent| &source.definitions[parent]).filter(|parent| parent.is_code());
            return if scope.is_none_or(|scope| scope.lines.contains(&mention.line)) { CERTAIN } else { UNLIKELY };
        }
        let has_own = from.definitions_of(name).next().is_some() && family != Family::C;
        match family {
            _ if has_own => UNLIKELY,
            Family::Python => UNLIKELY,
            // Scripts with no imports share one scope.
            Family::JavaScript => {
                if from.imports.is_empty() && !is_local {
                    PLAUSIBLE
                } else {
                    UNLIKELY
                }
            }
            Family::Go if paths::distance(&from.path, &source.path) > 0 => UNLIKELY,
            Family::Go => {
                if is_free {
                    CERTAIN
                } else {
                    PLAUSIBLE
                }
            }
            _ if is_local => self.link_by_nearness(from, target) * 0.3,
            _ => self.link_by_nearness(from, target),
        }
    }

    /// `None` unless the name, or the module before it, is imported by a statement that Shadow can follow.
    fn link_by_import(&self, from: &Source, mention: &Mention, target: Target) -> Option<f32> {
        // What the change removed is found only in the base tree.
        let (name, side) = (from.name(mention), target.source.side);
        let bound = if mention.is_member { from.qualifier(mention)? } else { name };
        let binds = |import: &&Import| match (mention.usage, &import.item) {
            (Usage::Import, Item::Name(imported)) if imported == name => import.line == mention.line,
            _ => import.local.as_deref().and_then(|local| local.rsplit('.').next()) == Some(bound),
        };
        let leads_there = |path: &str, name: &str| {
            let is_target = |path: &str, name: &str| path == target.source.path && name == target.definition.name;
            is_target(path, name)
                || self.passed_on(side, path, name).is_some_and(|(path, name)| is_target(&path, &name))
        };
        let is_top = target.definition.parent.is_none();
        let Some(import) = from.imports.iter().find(binds) else {
            let has_wildcard =
                from.family() == Some(Family::Python) && from.imports.iter().any(|i| i.item == Item::All);
            return (has_wildcard && !mention.is_member && is_top && leads_there(&from.path, name)).then_some(CERTAIN);
        };
        let (module, wanted) = match &import.item {
            _ if mention.is_member => (self.imported_module(side, &from.path, import)?, name),
            Item::Name(imported) => (self.resolve(side, &from.path, &import.module).unwrap_or_default(), &**imported),
            _ => (self.resolve(side, &from.path, &import.module).unwrap_or_default(), "default"),
        };
        // CommonJS exports an object, whose members are not at the top.
        let is_exported_member = mention.is_member && module == target.source.path && name == target.definition.name;
        Some(if is_exported_member || (is_top && leads_there(&module, wanted)) { CERTAIN } else { UNLIKELY })
    }

    /// Where a name that a module passes on is defined. A module that plainly defines it is not parsed to find out.
    fn passed_on(&self, side: Side, path: &str, name: &str) -> Option<(String, String)> {
        let key = (side, path.to_string(), name.to_string());
        let known = || self.passed_on.lock().expect("nothing panics under this lock");
        if let Some(origin) = known().get(&key) {
            return origin.clone();
        }
        let text = self.text(side, path).unwrap_or_default();
        let is_own = text.match_indices(name).any(|(at, _)| {
            let (before, after) = (&text[..at], &text[at + name.len()..]);
            let starts = ["\ndef ", "\nclass ", "\nexport function ", "\nexport class ", "\nexport const "];
            starts.iter().any(|start| before.ends_with(start)) && !after.starts_with(is_word)
        });
        let origin = (!is_own).then(|| self.origin(side, path, name)).flatten();
        let origin = origin.map(|origin| (origin.source.path.clone(), origin.name));
        known().insert(key, origin.clone());
        origin
    }

    fn link_by_nearness(&self, from: &Source, target: Target) -> f32 {
        let path = &target.source.path;
        let names_owner = || target.definition.owner.as_ref().is_some_and(|owner| from.mentions_name(owner));
        if from.path == *path {
            0.9
        } else if names_owner() || self.imports_file(from, path) {
            0.8
        } else if paths::distance(&from.path, path) == 0 {
            0.55
        } else {
            0.35
        }
    }

    /// Whether an import of `from` leads to the file or, where imports name packages, to its folder.
    pub(crate) fn imports_file(&self, from: &Source, path: &str) -> bool {
        let Some(module) = module_word(path) else { return false };
        let mut named = from.imports.iter().filter(|import| {
            let item = if let Item::Name(name) = &import.item { name.as_str() } else { "" };
            item == module || import.module.rsplit(|c| !is_word(c) && c != '-').any(|word| word == module)
        });
        match from.family() {
            Some(Family::Python | Family::JavaScript | Family::Ruby) => named.any(|import| {
                let files = [
                    self.resolve(Side::New, &from.path, &import.module),
                    self.imported_module(Side::New, &from.path, import),
                ];
                files.iter().flatten().any(|file| file == path)
            }),
            _ => named.next().is_some(),
        }
    }
}

/// What code could call this file's module.
fn module_word(path: &str) -> Option<&str> {
    let word = if path.ends_with(".go") { paths::file_name(paths::folder(path)) } else { paths::module_name(path) };
    (!word.is_empty()).then_some(word)
}

pub(crate) fn is_type_name(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}
