//! Python and JavaScript, where a name is followed through scopes and imports to its definition.

mod facts;
mod follow;
mod gone;
mod python;
mod resigned;
mod script;
mod script_parameters;

use std::sync::Arc;

use shadow_code::{Codebase, Family, Source, imports::Item};
use shadow_domain::change::{ChangedFile, Side, Status};
use tree_sitter::Node;
pub use {facts::Module, gone::gone, resigned::resigned};

use crate::{
    alarm::raw_text,
    nodes::text,
    program::{Program, family},
};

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

/// The old and the new version of a file whose change could have taken a name away or altered a signature.
fn versions(program: &Program, file: &ChangedFile) -> Option<(Arc<Module>, Arc<Module>)> {
    let version = |side| load(program, side, &program.codebase.snapshot().version(file, side)?.path);
    let may_break = !file.edits.is_empty() && !only_gained_statements(program.codebase, file);
    may_break.then(|| Some((version(Side::Old)?, version(Side::New)?)))?
}

/// Whether every top-level statement of the old version still stands, as when tests are added to a long file.
/// That says nothing of a file that may pass on another's names.
pub fn only_gained_statements(codebase: &Codebase, file: &ChangedFile) -> bool {
    let is_added_to = file.status == Status::Modified && file.edits.iter().all(|edit| edit.old.is_empty());
    let Some(new) = is_added_to.then(|| codebase.version(file, Side::New)).flatten() else { return false };
    let is_self_contained = match new.family() {
        Some(Family::Python) => new.imports.iter().all(|import| import.item != Item::All),
        Some(Family::JavaScript) => !new.text.contains("export"),
        _ => false,
    };
    let Some(tree) = is_self_contained.then(|| new.tree()).flatten().filter(|tree| !tree.root_node().has_error())
    else {
        return false;
    };
    let old = raw_text(codebase.snapshot(), codebase.snapshot().version(file, Side::Old));
    let unmatched = tree.root_node().children(&mut tree.walk()).fold(old.trim_start(), |rest, statement| {
        let after = rest.strip_prefix(text(statement, &new.text));
        after.filter(|after| after.is_empty() || after.starts_with(['\r', '\n'])).map_or(rest, str::trim_start)
    });
    unmatched.is_empty()
}
