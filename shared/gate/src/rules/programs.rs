//! All that the rules say of each program, found by its name.

use std::collections::HashMap;

use serde::Deserialize;

use super::{Flags, Names, pattern::Pattern};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
    Remove,
    Empty,
    Write,
    Edit,
    Copy,
    Move,
    Transfer,
    Permit,
    CopyBlocks,
    Find,
    Each,
    Print,
    Show,
    Search,
    Read,
    Archive,
    Decode,
    Request,
    Connect,
    Dump,
    Enter,
    Declare,
    Alias,
    Evaluate,
    Source,
    Locate,
    Plain,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CallKind {
    RemoveTree,
    Remove,
    Run,
    Evaluate,
    Query,
    Open,
    Write,
    Move,
    Permit,
    DeleteUrl,
    Hide,
    Connect,
    Attach,
    Filtered,
    Wholesale,
    Forbidden,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Language {
    Shell,
    Code,
    Sql,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Wrapper {
    patterns: Vec<String>,
    pub values: Flags,
    #[serde(default)]
    pub skip: usize,
    #[serde(default)]
    pub joins: bool,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Interpreter {
    names: Names,
    pub language: Language,
    pub inline: Flags,
    /// Its operands may be source text too.
    #[serde(default)]
    pub positional: bool,
}

/// Commands that print a credential, and the hosts that it is for.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Credential {
    patterns: Vec<String>,
    pub hosts: Names,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Cloud {
    pub names: Names,
    pub modules: Names,
    pub removals: Names,
    pub spared: Names,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ProgramsFile {
    uploads: Vec<String>,
    secret_variables: Names,
    roles: HashMap<Role, Names>,
    credential: Vec<Credential>,
    wrapper: Vec<Wrapper>,
    interpreter: Vec<Interpreter>,
    variables: HashMap<String, String>,
    outputs: HashMap<String, String>,
    calls: HashMap<CallKind, Names>,
    cloud: Cloud,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CommandsFile {
    rehearsals: Names,
    rule: Vec<Rule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    reason: String,
    patterns: Vec<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Program {
    pub name: String,
    pub role: Option<Role>,
    pub interpreter: Option<Interpreter>,
    pub output: Option<String>,
    pub uploads: Vec<Pattern>,
    /// Each with its place in [`Programs::credentials`].
    pub credentials: Vec<(Pattern, usize)>,
    pub wrappers: Vec<(Pattern, Wrapper)>,
    /// Each with its reason.
    pub blocked: Vec<(Pattern, String)>,
}

pub(crate) struct Programs {
    by_name: HashMap<String, Program>,
    calls: HashMap<String, Vec<CallKind>>,
    pub variables: HashMap<String, String>,
    pub secret_variables: Names,
    pub rehearsals: Names,
    pub credentials: Vec<Credential>,
    pub cloud: Cloud,
}

impl Programs {
    pub(super) fn new(file: ProgramsFile, commands: CommandsFile) -> Self {
        let mut programs = Self {
            by_name: HashMap::new(),
            calls: HashMap::new(),
            variables: file.variables,
            secret_variables: file.secret_variables,
            rehearsals: commands.rehearsals,
            credentials: Vec::new(),
            cloud: file.cloud,
        };
        for (role, names) in &file.roles {
            names.iter().for_each(|name| programs.entry(name).role = Some(*role));
        }
        for interpreter in &file.interpreter {
            interpreter.names.iter().for_each(|name| programs.entry(name).interpreter = Some(interpreter.clone()));
        }
        for (name, output) in file.outputs {
            programs.entry(&name).output = Some(output);
        }
        programs.add(&file.uploads, |program, pattern| program.uploads.push(pattern));
        for (index, credential) in file.credential.iter().enumerate() {
            programs.add(&credential.patterns, |program, pattern| program.credentials.push((pattern, index)));
        }
        programs.credentials = file.credential;
        for wrapper in &file.wrapper {
            programs.add(&wrapper.patterns, |program, pattern| program.wrappers.push((pattern, wrapper.clone())));
        }
        for rule in &commands.rule {
            programs.add(&rule.patterns, |program, pattern| program.blocked.push((pattern, rule.reason.clone())));
        }
        for (kind, names) in &file.calls {
            names.iter().for_each(|name| programs.calls.entry(name.into()).or_default().push(*kind));
        }
        programs
    }

    /// Gives each pattern to every program that it names.
    fn add(&mut self, patterns: &[String], put: impl Fn(&mut Program, Pattern)) {
        for (names, pattern) in patterns.iter().map(|text| Pattern::parse(text)) {
            names.for_each(|name| put(self.entry(name), pattern.clone()));
        }
    }

    fn entry(&mut self, name: &str) -> &mut Program {
        self.by_name.entry(name.into()).or_insert_with(|| Program { name: name.into(), ..Program::default() })
    }

    /// `/usr/bin/Python3.12` is `python`, and `mkfs.ext4` is `mkfs.*`.
    pub fn find(&self, path: &str) -> Option<&Program> {
        let name = path.rsplit(['/', '\\']).next()?.to_ascii_lowercase();
        let name = name.trim_end_matches(".exe");
        self.by_name
            .get(name)
            .or_else(|| self.by_name.get(name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')))
            .or_else(|| self.by_name.get(&format!("{}.*", name.split_once('.')?.0)))
    }

    /// What a call does, by its last name alone and by its last two.
    pub fn call_kinds(&self, owner: &str, name: &str) -> Vec<CallKind> {
        let known = [self.calls.get(name), self.calls.get(&format!("{owner}.{name}"))];
        known.into_iter().flatten().flatten().copied().collect()
    }
}
