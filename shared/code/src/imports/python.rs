//! Python's modules, under any number of roots.

use std::collections::HashMap;

use shadow_domain::change::Side;

use crate::{Codebase, paths};

const ENDINGS: [&str; 4] = ["/__init__.py", ".py", "/__init__.pyi", ".pyi"];

/// The files of the head and the base tree, by the last part of their module's name.
pub(crate) struct Modules(HashMap<String, Vec<String>>);

impl Modules {
    fn of(codebase: &Codebase) -> Self {
        let mut modules: HashMap<String, Vec<String>> = HashMap::new();
        for file in [Side::New, Side::Old].into_iter().flat_map(|side| codebase.snapshot().files(side)) {
            if let Some(module) = module_path(&file.path) {
                modules.entry(paths::file_name(module).into()).or_default().push(file.path.clone());
            }
        }
        Self(modules)
    }
}

fn module_path(path: &str) -> Option<&str> {
    ENDINGS.iter().find_map(|ending| path.strip_suffix(ending))
}

impl Codebase {
    pub(super) fn resolve_python(&self, side: Side, from: &str, module: &str) -> Option<String> {
        let exists = |path: &str| self.file(side, path).is_some();
        let name = module.trim_start_matches('.');
        let relative = name.replace('.', "/");
        if let Some(levels_up) = (module.len() - name.len()).checked_sub(1) {
            let base = paths::join(paths::ancestors(from).nth(levels_up)?, &relative)?;
            let endings = ENDINGS.iter().filter(|ending| !name.is_empty() || ending.starts_with('/'));
            return endings.filter_map(|ending| paths::join("", &format!("{base}{ending}"))).find(|path| exists(path));
        }
        let is_package = |folder: &str| paths::join(folder, "__init__.py").is_some_and(|path| exists(&path));
        let is_importable = |path: &&String| {
            let Some(root) = module_path(path).and_then(|module| module.strip_suffix(&relative)) else { return false };
            let top = format!("{root}{}", name.split('.').next().unwrap_or_default());
            // A lone script elsewhere in the tree is on nobody's path, and may share a library's name.
            let is_on_path = from.starts_with(root) || root.ends_with("src/") || is_package(&top);
            (root.is_empty() || (root.ends_with('/') && !is_package(root))) && is_on_path && exists(path)
        };
        let modules = self.python.get_or_init(|| Modules::of(self));
        let candidates = modules.0.get(paths::file_name(&relative))?.iter().filter(is_importable);
        candidates.min_by_key(|path| (paths::distance(from, path), path.ends_with(".pyi"))).cloned()
    }
}
