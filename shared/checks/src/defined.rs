//! Whether a name that a finding calls undefined is plainly defined.

use shadow_code::{Codebase, Family, Kind, Usage};
use shadow_domain::{change::Side, finding::Finding};

use crate::paths;

/// The line at the file's top level that defines or imports `name` for the finding's lines, under no condition.
pub fn binding(codebase: &Codebase, finding: &Finding, name: &str) -> Option<u32> {
    let source = codebase.source(Side::New, &finding.path)?;
    let family = source.family()?;
    let named = |mention: &&shadow_code::Mention| source.name(mention) == name;
    let used = source.mentions_on(finding.lines()).iter().find(named)?;
    let around: Vec<Kind> = source.enclosing(used.line).map(|definition| definition.kind).collect();
    let is_hidden = source.definitions_of(name).any(|definition| definition.parent.is_some())
        || source.mentions.iter().filter(named).any(|mention| mention.usage == Usage::Write && !mention.is_member)
        || source.text.contains(&format!("del {name}"))
        || around.contains(&Kind::Namespace);
    if used.is_member || used.usage == Usage::Import || is_hidden {
        return None;
    }
    // An import shows that the name was imported, not that the other module has it. In JavaScript it may even
    // arrive as `undefined`.
    let says = |words: &[&str]| paths::has_word(&finding.title, words);
    let blames_the_module =
        says(&["in", "by", "from", "circular"]) || family == Family::JavaScript && says(&["undefined"]);
    let imports = source.imports.iter().filter(|import| {
        let last_part = import.module.trim_end_matches([';', '"']).rsplit(['.', '/', '"', ':']).next();
        let binds = match (&import.local, family) {
            (Some(local), _) => local.split('.').next() == Some(name) && !import.is_reexport,
            (None, Family::Jvm | Family::Rust) => last_part == Some(name),
            (None, Family::Go) => {
                last_part == Some(name) && !import.module.contains(" \"")
                    || import.module.contains(&format!("\t\"{name}\""))
                    || import.module == format!("import \"{name}\"")
            }
            _ => false,
        };
        binds && (says(&["import", "imported", "unimported"]) || !blames_the_module)
    });
    let definitions = source.definitions_of(name).filter(|definition| {
        let has_value = definition.kind != Kind::Value || source.line(definition.line).contains('=');
        has_value && !(family == Family::JavaScript && definition.kind == Kind::Value && says(&["undefined"]))
    });
    let starts = imports.map(|import| (import.bytes.start, import.line));
    let mut starts = starts.chain(definitions.map(|definition| (definition.bytes.start, definition.line)));
    let runs_later =
        around.contains(&Kind::Function) && matches!(family, Family::Python | Family::JavaScript | Family::Go);
    let stands = |(start, line): &(usize, u32)| {
        let (before, text) = source.text.split_at(source.text[..*start].rfind('\n').map_or(0, |end| end + 1));
        let only_a_type = ["import type", "declare ", "type ", "interface ", "export type", "export interface"];
        let is_erased = family == Family::JavaScript
            && (only_a_type.iter().any(|start| text.starts_with(start))
                || source.line(*line).contains(&format!("type {name}")));
        let is_conditional =
            before.contains("\n#if") || before.trim_end().lines().last().is_some_and(|line| line.contains("cfg"));
        let in_block = text.starts_with([' ', '\t']) && family != Family::Go || text.starts_with("if ");
        !in_block && !is_erased && !is_conditional && (*line < used.line || runs_later)
    };
    starts.find(stands).map(|(_, line)| line)
}
