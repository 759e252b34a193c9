//! Imports: what a file says, and which file that means.

mod javascript;
mod python;
mod statements;

use std::{collections::HashSet, ops::Range, sync::Arc};

use shadow_domain::change::Side;
pub(crate) use {javascript::Packages, python::Modules, statements::read};

use crate::{Codebase, Family, Language, Source, paths};

/// Files visited in following one name through re-exports.
const MAX_HOPS: usize = 24;

/// One thing that an import statement brings in. `from a import b, c` gives two.
#[derive(Debug, Clone, PartialEq)]
pub struct Import {
    /// As written: `..a.b`, `./util`, `@scope/name`. Ruby's `require_relative` always starts with a dot.
    /// Outside Python, JavaScript, TypeScript and Ruby it is the whole statement.
    pub module: String,
    pub item: Item,
    /// The name that it goes by in this file or, for a re-export, to this file's importers. For Python's
    /// `import a.b` that is `a.b`.
    pub local: Option<String>,
    /// `export … from`, which binds no name in the file itself.
    pub is_reexport: bool,
    pub line: u32,
    /// Of the statement, or of the call to `require`.
    pub bytes: Range<usize>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Item {
    /// The module itself, under a name or only for its effects.
    Module,
    /// Every name in it.
    All,
    /// One name. JavaScript's default export is `default`.
    Name(String),
}

/// The top-level definition that a name leads to.
#[derive(Clone)]
pub struct Origin {
    pub source: Arc<Source>,
    /// What it is called there.
    pub name: String,
}

impl Codebase {
    /// The file that `module` means to the file `from`, in the head or the base tree. `None` for what is not in
    /// the tree, and outside Python, JavaScript, TypeScript and Ruby.
    pub fn resolve(&self, side: Side, from: &str, module: &str) -> Option<String> {
        match Language::of(from)?.family {
            Family::Python => self.resolve_python(side, from, module),
            Family::JavaScript => self.resolve_javascript(side, from, module),
            Family::Ruby => self.resolve_ruby(side, from, module),
            _ => None,
        }
    }

    /// Where the name that `path` defines, imports or re-exports at its top level is defined.
    pub fn origin(&self, side: Side, path: &str, name: &str) -> Option<Origin> {
        let mut pending = vec![(path.to_string(), name.to_string())];
        let mut seen = HashSet::new();
        while let Some((path, name)) = pending.pop().filter(|_| seen.len() < MAX_HOPS) {
            let is_new = seen.insert((path.clone(), name.clone()));
            let Some(source) = is_new.then(|| self.source(side, &path)).flatten() else { continue };
            let exported = javascript::exported_as(&source, &name);
            let local = exported.as_deref().unwrap_or(&name);
            if source.definitions_of(local).any(|definition| definition.parent.is_none()) {
                return Some(Origin { name: local.into(), source });
            }
            let everything = source.imports.iter().filter(|import| import.item == Item::All);
            let named = source.imports.iter().filter(|import| import.local.as_deref() == Some(local));
            // The last is taken first, and a name that is spelt out wins.
            for import in everything.chain(named) {
                let wanted = match &import.item {
                    Item::Name(name) => name,
                    Item::All => local,
                    Item::Module => "default",
                };
                pending.extend(self.resolve(side, &path, &import.module).map(|next| (next, wanted.into())));
            }
        }
        None
    }

    /// The file of the module that an import binds, also for Python's `from package import module`.
    pub fn imported_module(&self, side: Side, from: &str, import: &Import) -> Option<String> {
        match &import.item {
            Item::Name(name) if Language::of(from)?.family == Family::Python => {
                let dot = if import.module.ends_with('.') { "" } else { "." };
                self.resolve(side, from, &format!("{}{dot}{name}", import.module))
            }
            Item::Name(_) => None,
            Item::Module | Item::All => self.resolve(side, from, &import.module),
        }
    }

    fn resolve_ruby(&self, side: Side, from: &str, module: &str) -> Option<String> {
        let file = format!("{}.rb", module.trim_end_matches(".rb"));
        if module.starts_with('.') {
            return paths::join(paths::folder(from), &file).filter(|path| self.file(side, path).is_some());
        }
        let mut in_libraries = paths::ancestors(from).filter_map(|folder| paths::join(folder, &format!("lib/{file}")));
        in_libraries.find(|path| self.file(side, path).is_some())
    }
}
