//! The users of the names and files that a change took away.

use std::{collections::BTreeMap, sync::Arc};

use shadow_domain::{
    change::{ChangedFile, Side, Status},
    finding::Place,
};

use super::{
    facts::{Binding, Module, Root, Step, TOP, Use, sole},
    follow::{Target, Walk},
    load,
    script::STATIC,
    versions,
};
use crate::{
    alarm::Subject,
    nodes::listed,
    paths,
    program::Program,
    removed::{Gone, What, may_be_supplied},
};

/// What a file still has after its own shim of the same name is removed.
const PYTHON_BUILTINS: &str = "abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr compile complex \
    dict dir divmod enumerate eval exec exit filter float format frozendict frozenset getattr hasattr hash help hex id input \
    int isinstance issubclass iter len list map max memoryview min next object oct open ord pow print property quit range \
    repr reversed round set setattr slice sorted str sum super tuple type vars zip _ display reveal_type BaseExceptionGroup \
    ExceptionGroup StopAsyncIteration Exception Warning Ellipsis NotImplemented";
const SCRIPT_GLOBALS: &str = "AbortController AbortSignal Blob Buffer CustomEvent DOMException Element Event EventTarget File \
    FormData Headers Intl Iterator Map MessageChannel Node Promise Proxy ReadableStream Reflect Request Response Set Symbol \
    Temporal TextDecoder TextEncoder TransformStream URL URLSearchParams WeakMap WeakRef WeakSet WebSocket Worker \
    WritableStream atob btoa clearImmediate clearInterval clearTimeout console crypto document escape exports fetch global \
    globalThis isFinite isNaN location module navigator performance process queueMicrotask require requestAnimationFrame \
    self setImmediate setInterval setTimeout structuredClone window __dirname __filename after afterAll afterEach before \
    beforeAll beforeEach describe expect it jest test vi";
const MAX_STAR_DEPTH: usize = 4;

pub struct Removed {
    pub name: String,
    line: u32,
    /// Other modules could import it, and now cannot.
    was_exported: bool,
    /// The file's own code could use it, and now cannot.
    was_in_scope: bool,
    /// The file had only imported it from outside the repository.
    was_borrowed: bool,
}

pub fn removed_names(program: &Program, file: &ChangedFile) -> Vec<Removed> {
    let Some((old, new)) = versions(program, file) else { return Vec::new() };
    let exported = exported_names(program, Side::Old, &old, MAX_STAR_DEPTH);
    let top = &old.scopes[TOP].names;
    let mut names: BTreeMap<&String, u32> = exported.iter().map(|(name, line)| (name, *line)).collect();
    for (name, bindings) in top.iter().filter(|(name, _)| !new.scopes[TOP].names.contains_key(*name)) {
        names.insert(name, bindings[0].line);
    }
    let removed = names.into_iter().map(|(name, line)| {
        let is_missing = || {
            !new.scopes[new.exports].names.contains_key(name)
                && matches!(Walk::new(program, Side::New).member(Target::Module(new.path.clone()), name), Target::Missing { .. })
        };
        let value = top.get(name).and_then(|bindings| sole(bindings)).map(|value| &value.root);
        let was_borrowed = matches!(value, Some(Root::Module(specifier)) if program.codebase.resolve(Side::Old, &old.path, specifier).is_none());
        let is_global = listed(if old.is_python { PYTHON_BUILTINS } else { SCRIPT_GLOBALS }, name) || name.ends_with("Error");
        // A script that is no module shares its names with others, and a bundler may supply what was imported.
        let is_own = value.is_some_and(|root| !matches!(root, Root::Module(_)));
        let is_private = old.is_python || !exported.is_empty() && is_own;
        Removed {
            name: name.clone(),
            line,
            was_exported: exported.contains_key(name) && is_missing(),
            was_in_scope: top.contains_key(name) && !new.scopes[TOP].names.contains_key(name) && is_private && !is_global,
            was_borrowed,
        }
    });
    removed.filter(|removed| removed.was_exported || removed.was_in_scope).collect()
}

/// With the line that provides each.
pub fn exported_names(program: &Program, side: Side, module: &Arc<Module>, depth: usize) -> BTreeMap<String, u32> {
    let mut names = BTreeMap::new();
    let mut own = vec![module.exports];
    for Binding { line, value } in module.stars.iter().chain(&module.whole) {
        match Walk::new(program, side).follow(module, value) {
            Target::Module(path) if depth > 0 => {
                let passed_on =
                    load(program, side, &path).map(|inner| exported_names(program, side, &inner, depth - 1));
                names.extend(
                    passed_on
                        .into_iter()
                        .flatten()
                        .map(|(name, _)| (name, *line))
                        .filter(|(name, _)| name != "default"),
                );
            }
            Target::Definition(found) if found.module.path == module.path => own.push(found.definition().members),
            _ => {}
        }
    }
    let own = own.into_iter().flat_map(|scope| &module.scopes[scope].names);
    names.extend(own.map(|(name, bindings)| (name.trim_start_matches(STATIC).into(), bindings[0].line)));
    if let Some(whole) = module.whole.first() {
        names.insert("default".into(), whole.line);
    }
    names.remove("");
    names
}

pub fn gone(subject: &Subject) -> Vec<Gone> {
    let names = removed_names(subject.program, subject.file).into_iter();
    let mut gone: Vec<Gone> = names
        .map(|removed| Gone { users: name_users(subject, &removed), what: What::Name(removed.name, removed.line) })
        .collect();
    if matches!(subject.file.status, Status::Deleted | Status::Renamed) {
        gone.push(Gone { what: What::File, users: importers(subject) });
    }
    if subject.file.status == Status::Renamed {
        gone.push(Gone { what: What::Neighbours, users: stranded(subject) });
    }
    gone
}

/// What `judge` says of each use in the files, where it says anything.
fn users(subject: &Subject, paths: &[&str], judge: impl Fn(&Arc<Module>, &Use) -> Option<bool>) -> Vec<(Place, bool)> {
    let mut users = Vec::new();
    for module in paths.iter().filter_map(|path| load(subject.program, Side::New, path)) {
        for one in module.uses.iter().filter(|one| !one.guarded) {
            let place = || Place { path: module.path.clone(), line: one.line, side: Side::New };
            users.extend(judge(&module, one).filter(|_| !expects_error(subject, &place())).map(|sure| (place(), sure)));
        }
    }
    users
}

/// Whether a comment tells the type checker that this line is wrong on purpose.
pub fn expects_error(subject: &Subject, place: &Place) -> bool {
    let Some(source) = subject.codebase.source(Side::New, &place.path) else { return false };
    let above = source.line(place.line.saturating_sub(1).max(1));
    above.contains("@ts-expect-error") || above.contains("@ts-ignore")
}

fn says(one: &Use, word: &str) -> bool {
    let in_root = match &one.reference.root {
        Root::Name { name, .. } => name == word,
        _ => false,
    };
    in_root || one.reference.steps.iter().any(|step| matches!(step, Step::Member(name) if name == word))
}

fn name_users(
    subject: &Subject,
    Removed { name, was_exported, was_in_scope, was_borrowed, .. }: &Removed,
) -> Vec<(Place, bool)> {
    let (program, path) = (subject.program, subject.file.path.as_str());
    let module_name = paths::module_name(subject.file.base_path());
    let paths = if !was_exported {
        vec![path]
    } else if *was_borrowed {
        // Most files import `os` themselves, so only one that asks this module for it is worth parsing.
        let asks = |other: &&str| {
            let text = subject.codebase.text(Side::New, other).unwrap_or_default();
            [" import", &format!(".{name}")].iter().any(|after| text.contains(&format!("{module_name}{after}")))
        };
        let naming = program.holding(module_name).iter().map(|other| &**other);
        naming.filter(|other| program.holds(other, name)).filter(asks).chain([path]).collect()
    } else {
        program.candidates(subject, &[if name == "default" { module_name } else { name }]).paths
    };
    users(subject, &paths, |module, one| {
        let is_bare = matches!(&one.reference.root, Root::Name { name: root, .. } if root == name);
        if name == "default"
            && !matches!(&one.reference.root, Root::Module(specifier) if subject.codebase.resolve(Side::New, &module.path, specifier).as_deref() == Some(path))
        {
            return None;
        }
        let mut walk = Walk::new(program, Side::New);
        let Target::Missing { name: missing, sure } = says(one, name).then(|| walk.follow(module, &one.reference))?
        else {
            return None;
        };
        let is_ours = if is_bare && module.path == path { *was_in_scope } else { walk.passed(path, name) };
        let is_builtin = is_bare && (listed(PYTHON_BUILTINS, name) && module.is_python);
        (missing == *name && is_ours && !is_builtin).then_some(sure)
    })
}

fn importers(subject: &Subject) -> Vec<(Place, bool)> {
    let (program, old_path) = (subject.program, subject.file.base_path());
    let name = paths::module_name(old_path);
    let mut paths = program.candidates(subject, &[name]).paths;
    // From inside its folder, an index is imported without any name.
    if paths::is_index(old_path) && !old_path.ends_with(".py") {
        let files = subject.codebase.snapshot().files(Side::New).iter().map(|file| file.path.as_str());
        paths.extend(files.filter(|path| shadow_code::paths::is_inside(path, paths::folder(old_path))).take(100));
    }
    let is_package_left = old_path.ends_with("__init__.py")
        && subject
            .codebase
            .files(Side::New)
            .any(|file| shadow_code::paths::is_inside(&file.path, paths::folder(old_path)));
    let found = users(subject, &paths, |module, one| {
        let Root::Module(specifier) = &one.reference.root else { return None };
        if !says(one, name) && subject.codebase.resolve(Side::Old, &module.path, specifier).as_deref() != Some(old_path)
        {
            return None;
        }
        let sure = match Walk::new(program, Side::New).follow(module, &one.reference) {
            Target::Missing { name: missing, sure } if missing == name => sure,
            // A folder is a package even without its `__init__.py`, and a bare name may mean an installed library.
            Target::Outside { .. } if is_package_left => false,
            Target::Outside { .. } if module.is_python => {
                specifier.contains('.') || !may_be_installed(subject, &module.path)
            }
            Target::Outside { .. } => {
                specifier.starts_with(['.', '#', '~'])
                    || specifier.starts_with("@/")
                    || subject.file.status == Status::Renamed
            }
            _ => return None,
        };
        let mut before = Walk::new(program, Side::Old);
        before.follow(module, &one.reference);
        before.passed(old_path, "").then_some(sure)
    });
    let supplied = !found.is_empty() && may_be_supplied(subject);
    found.into_iter().map(|(place, sure)| (place, sure && !supplied)).collect()
}

/// Whether `import name` could have meant something else all along, or can from now on.
fn may_be_installed(subject: &Subject, importer: &str) -> bool {
    const LIBRARIES: &str = "abc argparse ast asyncio base64 calendar code collections configparser contextlib copy csv \
        dataclasses datetime decimal email enum functools glob hashlib html http importlib inspect io ipaddress json logging \
        math mock operator os parser pathlib platform queue random re secrets select signal six socket ssl statistics string \
        subprocess test time token tomllib types typing unittest uuid warnings xml zoneinfo";
    let old_path = subject.file.base_path();
    // A script's folder is on the path, wherever it moves to.
    let moved_along =
        subject.file.status == Status::Renamed && paths::file_name(&subject.file.path) == paths::file_name(old_path);
    listed(LIBRARIES, paths::module_name(old_path)) || moved_along && paths::folder(importer) != paths::folder(old_path)
}

fn stranded(subject: &Subject) -> Vec<(Place, bool)> {
    let (codebase, file) = (subject.codebase, subject.file);
    users(subject, &[&file.path], |_, one| {
        let Root::Module(specifier) = &one.reference.root else { return None };
        let was = codebase.resolve(Side::Old, file.base_path(), specifier)?;
        let is_lost = specifier.starts_with('.')
            && !specifier.ends_with('.')
            && codebase.resolve(Side::New, &file.path, specifier).is_none();
        (is_lost && codebase.file(Side::New, &was).is_some()).then(|| !paths::is_template(&file.path))
    })
}
