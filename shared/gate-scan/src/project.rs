//! The files, by the names that import them, each parsed only when it is needed.

use std::{
    collections::{HashMap, HashSet},
    sync::OnceLock,
};

use rayon::prelude::*;

use crate::{
    Place, Source, Unreadable,
    frameworks::{self, GATE_PACKAGES},
    outline::{Expr, Kind, Outline, first_part},
    reader,
    tokens::{self, Skim},
};

pub struct Project<'a> {
    sources: &'a [Source],
    package: Option<&'a str>,
    skims: Vec<Skim<'a>>,
    outlines: Vec<OnceLock<Outline<'a>>>,
    /// By path without `.py` or `/__init__.py`.
    modules: HashMap<&'a str, usize>,
    /// For each name that can start an import, the folders in which it does, with their last `/`.
    roots: HashMap<&'a str, Vec<&'a str>>,
}

/// Where tools and gates may be. Following any other name would only parse more files.
pub struct Relevant<'a> {
    pub files: Vec<usize>,
    names: HashSet<&'a str>,
    /// In these, any class may be a library's tool.
    importers: HashSet<usize>,
}

impl Relevant<'_> {
    pub fn may_lead_to_tool(&self, file: usize, name: &str) -> bool {
        self.names.contains(name) || name.starts_with(char::is_uppercase) && self.importers.contains(&file)
    }
}

impl<'a> Project<'a> {
    pub fn new(sources: &'a [Source], package: Option<&'a str>) -> Self {
        let (mut modules, mut roots) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        for (file, source) in sources.iter().enumerate() {
            let stem = source.path.strip_suffix(".py").unwrap_or(&source.path);
            modules.insert(stem.strip_suffix("__init__").map_or(stem, |folder| folder.trim_end_matches('/')), file);
        }
        let mut seen = HashSet::new();
        for stem in sources.iter().map(|source| source.path.trim_end_matches(".py")) {
            let mut start = 0;
            for part in stem.split('/') {
                let folder = &stem[..start];
                let in_package = start > 0 && modules.contains_key(folder.trim_end_matches('/'));
                if !in_package && seen.insert((part, folder)) {
                    roots.entry(part).or_default().push(folder);
                }
                start += part.len() + 1;
            }
        }
        let skims = sources.par_iter().map(|source| tokens::skim(&source.text)).collect();
        Self { sources, package, skims, outlines: sources.iter().map(|_| OnceLock::new()).collect(), modules, roots }
    }

    pub fn outline(&self, file: usize) -> &Outline<'a> {
        // A broken file is reported, not guessed at: the parser can take very long to recover.
        let text = if self.skims[file].fault.is_some() { "" } else { &self.sources[file].text };
        self.outlines[file].get_or_init(|| reader::read(text))
    }

    pub fn place(&self, file: usize, line: u32) -> Place {
        Place { path: self.sources[file].path.clone(), line }
    }

    pub fn is_test(&self, file: usize) -> bool {
        self.sources[file].path.split('/').any(|part| {
            matches!(part, "test" | "tests" | "conftest.py") || part.starts_with("test_") || part.ends_with("_test.py")
        })
    }

    pub fn uses_gate(&self) -> bool {
        self.skims.iter().flat_map(|skim| &skim.imports).any(|module| GATE_PACKAGES.contains(&first_part(module)))
    }

    /// Parses the files that use a framework's names, then those that use names which these derive from them, and so on.
    pub fn parse_relevant(&self) -> Relevant<'_> {
        let mut users = HashMap::<&str, Vec<usize>>::new();
        for (file, skim) in self.skims.iter().enumerate() {
            for name in &skim.uses {
                let files = users.entry(name).or_default();
                files.extend((files.last() != Some(&file)).then_some(file));
            }
        }
        let is_library = |file: usize, path: &str| path.starts_with("agents") || self.locate(file, path).is_none();
        let imports_tools = |file: &usize| {
            self.skims[*file].imports.iter().any(|path| frameworks::offers_tools(path) && is_library(*file, path))
        };
        let mut next: Vec<usize> = (0..self.sources.len()).filter(imports_tools).collect();
        let importers = next.iter().copied().collect();
        let mut names: Vec<&str> = frameworks::leading_names().collect();
        let (mut relevant, mut known, mut derived) = (HashSet::new(), HashSet::new(), HashMap::<_, Vec<_>>::new());
        while !names.is_empty() {
            while let Some(name) = names.pop() {
                if known.insert(name) {
                    next.extend(users.get(name).into_iter().flatten());
                    names.extend(derived.remove(name).unwrap_or_default());
                }
            }
            next.retain(|file| relevant.insert(*file));
            let outlines: Vec<_> = next.par_drain(..).map(|file| self.outline(file)).collect();
            for (origin, name) in outlines.into_iter().flat_map(derivations) {
                if known.contains(origin) { names.push(name) } else { derived.entry(origin).or_default().push(name) }
            }
        }
        let mut files: Vec<usize> = relevant.into_iter().collect();
        files.sort_unstable();
        Relevant { files, names: known, importers }
    }

    /// The path without `.py` that a dotted import in `file` names, if it lies in the project.
    pub fn locate(&self, file: usize, import: &str) -> Option<String> {
        let (own, dotted) = (&self.sources[file].path, import.trim_start_matches('.'));
        let (levels, first, path) = (import.len() - dotted.len(), first_part(dotted), dotted.replace('.', "/"));
        if levels > 0 {
            let parts: Vec<&str> = own.split('/').collect();
            return Some([&parts[..parts.len().checked_sub(levels)?], &[&path]].concat().join("/"));
        }
        if frameworks::is_known_by_name(first) {
            return None;
        }
        if self.package == Some(first) {
            return Some(path[first.len()..].trim_start_matches('/').into());
        }
        // A lone `requests.py` hides the library only from the files beside and below it.
        let is_package = |root: &str| {
            let module = self.module(&format!("{root}{first}"));
            module.map_or(root == "src/", |module| self.sources[module].path.ends_with("__init__.py"))
        };
        let roots = self.roots.get(first)?.iter().filter(|root| own.starts_with(**root) || is_package(root));
        let shared = |root: &str| root.bytes().zip(own.bytes()).take_while(|(a, b)| a == b).count();
        roots.max_by_key(|root| shared(root)).map(|root| format!("{root}{path}"))
    }

    pub fn module(&self, stem: &str) -> Option<usize> {
        self.modules.get(stem).copied()
    }

    pub fn unreadable(&self) -> Vec<Unreadable> {
        let faulty = self.sources.iter().enumerate().filter_map(|(file, source)| {
            let fault = self.skims[file].fault.or_else(|| self.outlines[file].get()?.fault)?;
            let line = source.text.bytes().take(fault.offset).filter(|byte| *byte == b'\n').count() as u32 + 1;
            Some(Unreadable { place: self.place(file, line), reason: fault.reason.into() })
        });
        faulty.collect()
    }
}

/// Pairs of a name and one that stands for it: a subclass, an alias, or a function that applies a gate. Any library's
/// tool counts as an alias of the one that is always looked for.
fn derivations<'p>(outline: &'p Outline) -> Vec<(&'p str, &'p str)> {
    let mut pairs = Vec::new();
    for scope in &outline.scopes {
        pairs.extend(scope.bases.iter().map(|base| (base.last_name(), scope.name)));
        let callees = scope.calls.iter().map(|call| outline.calls[*call].callee.last_name());
        if scope.kind == Kind::Function && !scope.parameters.is_empty() {
            pairs.extend(callees.filter(|name| frameworks::WRAPPERS.contains(name)).map(|name| (name, scope.name)));
        }
        for (name, bindings) in &scope.bindings {
            let aliases = bindings
                .iter()
                .filter(|binding| scope.kind == Kind::Module || matches!(binding.value, Expr::Import(_)));
            for origin in aliases.map(|binding| &binding.value) {
                let is_ready_made = matches!(origin, Expr::Import(path) if frameworks::ready_made(path).is_some());
                pairs.push((if is_ready_made { frameworks::SHELL_TOOL } else { origin.last_name() }, *name));
            }
        }
    }
    pairs
}
