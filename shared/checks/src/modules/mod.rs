//! Python and JavaScript, where a name is followed through scopes and imports to its definition.

mod facts;
mod follow;
mod gone;
mod python;
mod resigned;
mod script;
mod script_parameters;

use std::sync::Arc;

use shadow_code::{Family, Source};
use shadow_domain::change::{ChangedFile, Side};
use tree_sitter::Node;
pub use {facts::Module, gone::gone, resigned::resigned};

use crate::program::{Program, family};

pub fn read(root: Node, source: &Source) -> Module {
    let mut module = match source.family() {
        Some(Family::Python) => python::read(root, &source.text),
        _ => script::read(root, &source.text, &source.path),
    };
    module.path = source.path.clone();
    module.half_read = root.has_error();
    module
}

/// The names whose users the checks will look for.
pub fn wanted_words(program: &Program, file: &ChangedFile) -> Vec<String> {
    let removed = gone::removed_names(program, file).into_iter().map(|removed| removed.name);
    removed.chain(resigned::changed(program, file).into_iter().flat_map(|function| function.words)).collect()
}

fn load(program: &Program, side: Side, path: &str) -> Option<Arc<Module>> {
    matches!(family(path)?, Family::Python | Family::JavaScript)
        .then(|| program.modules.get(program.codebase, side, path))?
}

/// The old and the new version of a file whose text changed.
fn versions(program: &Program, file: &ChangedFile) -> Option<(Arc<Module>, Arc<Module>)> {
    let version = |side| load(program, side, &program.codebase.snapshot().version(file, side)?.path);
    (!file.edits.is_empty()).then(|| Some((version(Side::Old)?, version(Side::New)?)))?
}
