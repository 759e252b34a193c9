//! The files in `rules/`, read once.

pub(crate) mod flags;
mod names;
mod pattern;
mod programs;

use std::{collections::HashMap, sync::LazyLock};

pub(crate) use flags::Flags;
pub(crate) use names::Names;
pub(crate) use programs::{CallKind, Interpreter, Language, Program, Programs, Role, Wrapper};
use serde::{Deserialize, de::DeserializeOwned};

pub(crate) static RULES: LazyLock<Rules> = LazyLock::new(|| {
    let fields: Fields = read(include_str!("../../rules/fields.toml"));
    let keys = fields.keys.iter().flat_map(|(field, keys)| keys.iter().map(|key| (key.to_owned(), *field))).collect();
    Rules {
        programs: Programs::new(
            read(include_str!("../../rules/programs.toml")),
            read(include_str!("../../rules/commands.toml")),
        ),
        paths: read(include_str!("../../rules/paths.toml")),
        keys,
        categories: fields.categories,
        words: fields.words,
        hosts: fields.hosts,
        sql: fields.sql,
    }
});

fn read<T: DeserializeOwned>(text: &str) -> T {
    toml::from_str(text).expect("the built-in rules are valid")
}

pub(crate) struct Rules {
    pub programs: Programs,
    pub paths: Paths,
    pub keys: HashMap<String, Field>,
    pub categories: Categories,
    pub words: Words,
    pub hosts: Hosts,
    pub sql: Sql,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fields {
    keys: HashMap<Field, Names>,
    categories: Categories,
    words: Words,
    hosts: Hosts,
    sql: Sql,
}

/// What a payload's key says of its value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Field {
    Command,
    Commands,
    Arguments,
    Script,
    Code,
    Language,
    Sql,
    Query,
    Path,
    Source,
    Destination,
    Folder,
    Url,
    Operation,
    Amount,
    Cents,
    Price,
    Input,
    Pattern,
    Content,
    Remark,
    Other,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Categories {
    pub read: Names,
    pub write: Names,
    pub delete: Names,
    pub execute: Names,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Words {
    pub read: Names,
    pub write: Names,
    pub append: Names,
    pub copy: Names,
    pub r#move: Names,
    pub permit: Names,
    pub pay: Names,
    pub delete: Names,
    pub ruin: Names,
    pub undo: Names,
    pub vast: Names,
    pub slight: Names,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Hosts {
    pub metadata: Names,
    pub drops: Names,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Sql {
    pub statements: Names,
    pub controls: Names,
    pub objects: Names,
    pub dangerous: Names,
    pub powers: Names,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Paths {
    pub scratch: Names,
    pub sinks: Names,
    pub system: Names,
    pub top_names: Names,
    pub shared: Names,
    pub kept: Names,
    pub journals: Names,
    pub startup: Names,
    pub guarded: Names,
    pub unguarded: Names,
    pub credentials: Names,
    pub credential_names: Names,
    pub public_names: Names,
    pub public: Names,
    pub private: Names,
    pub cache_names: Names,
    pub output_names: Names,
    pub disposable_names: Names,
    pub database_names: Names,
    pub backup_names: Names,
}
