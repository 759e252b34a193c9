//! Ruby, where all files share one tree of constants and a method is found through its receiver.

mod facts;
mod gone;
mod reader;
mod resigned;

use std::sync::Arc;

use shadow_domain::change::{ChangedFile, Side};
pub use {facts::Facts, gone::gone, reader::read, resigned::resigned};

use crate::program::Program;

/// The names whose users the checks will look for.
pub fn wanted_words(program: &Program, file: &ChangedFile) -> Vec<String> {
    let Some((old, new)) = versions(program, file) else { return Vec::new() };
    let constants = gone::removed_constants(&old, &new).map(|constant| facts::last_name(&constant.name));
    let methods = gone::removed_methods(&old, &new).chain(resigned::changed(&old, &new).map(|(_, method)| method));
    constants
        .chain(methods.flat_map(|method| [method.word(), facts::last_name(&method.owner)]))
        .map(String::from)
        .collect()
}

fn load(program: &Program, path: &str) -> Option<Arc<Facts>> {
    program.ruby.get(program.codebase, Side::New, path)
}

/// The old and the new version of a file whose text changed. A deleted file defines nothing.
fn versions(program: &Program, file: &ChangedFile) -> Option<(Arc<Facts>, Arc<Facts>)> {
    let snapshot = program.codebase.snapshot();
    let old = snapshot.version(file, Side::Old).filter(|_| !file.edits.is_empty())?;
    let new = if snapshot.version(file, Side::New).is_some() { load(program, &file.path)? } else { Arc::default() };
    Some((program.ruby.get(program.codebase, Side::Old, &old.path)?, new))
}
