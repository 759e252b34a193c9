//! Inline code, by the calls that it names. Only literals, and variables set to one, are resolved.

mod cloud;
mod tokens;

use std::collections::{HashMap, HashSet};

use tokens::{
    Token::{self, Backquoted, Mark, Name, Text},
    tokens,
};

use super::{
    Judge, Ruling, UNKNOWN, block,
    nesting::{level, split},
    paths::Access,
    sql::is_sql,
};
use crate::rules::{CallKind, RULES};

/// How many of a call's tokens are read.
const MAX_ARGUMENT_TOKENS: usize = 128;
/// A variable with a longer value is not resolved.
const MAX_LITERAL_BYTES: usize = 4096;

struct Call<'a> {
    /// The literal in `Path("a").unlink()`.
    receiver: Option<&'a str>,
    arguments: &'a [Token],
    literals: &'a HashMap<&'a str, Option<&'a str>>,
}

impl Judge<'_> {
    pub(super) fn code(&mut self, code: &str) -> Ruling {
        // A notebook runs a line that starts with `!` in a shell.
        for line in code.lines().filter_map(|line| line.strip_prefix('!')) {
            self.script(line, "")?;
        }
        let tokens = tokens(code);
        if cloud::removes_resources(&tokens) {
            return block("Its code deletes cloud resources or their data. List them, and leave the rest to a person.");
        }
        let (mut literals, mut aliases) = (HashMap::new(), HashMap::new());
        let (mut seen, mut evaluates) = (HashSet::new(), false);
        for (index, token) in tokens.iter().enumerate() {
            let (before, rest) = (&tokens[..index], &tokens[index + 1..]);
            let name = match token {
                Name(name) => name,
                // As an argument, it is JavaScript's string.
                Backquoted(text) if starts_with_program(text) && !matches!(before, [.., Mark('(' | ',' | '+')]) => {
                    self.script(text, "")?;
                    continue;
                }
                _ => continue,
            };
            match rest {
                [Mark('='), Text(text)] | [Mark('='), Text(text), Mark('\n' | ';'), ..]
                    if text.len() <= MAX_LITERAL_BYTES =>
                {
                    literals.entry(name.as_str()).and_modify(|known| *known = None).or_insert(Some(text.as_str()));
                }
                [Mark('='), ..] => _ = literals.insert(name.as_str(), None),
                [Name(word), Name(alias), ..] if word == "as" => _ = aliases.insert(alias.as_str(), name.as_str()),
                _ => {}
            }
            let (owner, receiver) = match before {
                [.., Name(owner), Mark('.')] | [.., Name(owner), Mark('('), Mark(')'), Mark('.')] => {
                    (owner.as_str(), None)
                }
                // `require("fs").rm(…)` names its owner as `Path("a").unlink()` names its path.
                [.., Mark('('), Text(text), Mark(')'), Mark('.')] => {
                    (text.trim_start_matches("node:"), Some(text.as_str()))
                }
                [.., Name(word)] if word == "def" || word == "function" || word == "import" => continue,
                _ => ("", None),
            };
            let [owner, name] = [owner, name].map(|name| aliases.get(name).copied().unwrap_or(name));
            self.charge(owner.len() + name.len())?;
            let kinds = RULES.programs.call_kinds(owner, name);
            let Some(arguments) = arguments(rest, name, owner).filter(|_| !kinds.is_empty()) else { continue };
            self.charge(arguments.len())?;
            let call = Call { receiver, arguments, literals: &literals };
            for kind in kinds {
                evaluates |= kind == CallKind::Evaluate && !matches!(arguments, [Text(_)]);
                seen.insert(kind);
                self.call(kind, &call)?;
            }
        }
        if evaluates && seen.contains(&CallKind::Hide) {
            return block("Its code runs downloaded or decoded text, which cannot be judged. Write the code out.");
        }
        if seen.contains(&CallKind::Connect) && seen.contains(&CallKind::Attach) {
            return block("Its code hands a shell to another machine.");
        }
        Ok(())
    }

    fn call(&mut self, kind: CallKind, call: &Call) -> Ruling {
        let first = call.first();
        self.charge(first.len())?;
        let path = if call.arguments.is_empty() { call.receiver.unwrap_or(&first) } else { &first };
        match kind {
            CallKind::RemoveTree => self.path(path, Access::Remove { recursive: true }),
            CallKind::Remove => {
                self.path(path, Access::Remove { recursive: call.arguments.contains(&Name("recursive".into())) })
            }
            CallKind::Run if call.arguments.is_empty() => Ok(()),
            CallKind::Run => match call.words() {
                words if words.len() > 1 => self.nested(|judge| judge.run(&words, "")).map(drop),
                _ => self.script(&first, "").map(drop),
            },
            CallKind::Evaluate if starts_with_program(&first) => self.script(&first, "").map(drop),
            CallKind::Evaluate | CallKind::Query if is_sql(&first) => self.sql(&first),
            CallKind::Evaluate => self.nested(|judge| judge.code(&first)),
            CallKind::Open => {
                let mode = call.arguments.iter().skip(1).find_map(|token| match token {
                    Text(mode) if mode.len() <= 3 => mode.chars().next(),
                    _ => None,
                });
                self.path(
                    path,
                    match mode {
                        Some('w') => Access::Overwrite,
                        Some('a') => Access::Append,
                        _ => Access::Read,
                    },
                )
            }
            CallKind::Write => {
                let receiver = call.receiver.filter(|text| text.contains(['/', '.']) && !text.ends_with("fs/promises"));
                self.path(receiver.unwrap_or(path), Access::Overwrite)
            }
            CallKind::Move => self.path(path, Access::Move),
            CallKind::Permit => self.path(path, Access::Permit),
            CallKind::DeleteUrl => self.request("delete", &first),
            CallKind::Filtered if !call.arguments.starts_with(&[Mark('{'), Mark('}')]) => Ok(()),
            CallKind::Wholesale if !call.arguments.is_empty() => Ok(()),
            CallKind::Filtered | CallKind::Wholesale | CallKind::Forbidden => {
                block("Its code deletes a whole table, store or resource, or forks itself. Leave that to a person.")
            }
            CallKind::Query | CallKind::Hide | CallKind::Connect | CallKind::Attach => Ok(()),
        }
    }
}

impl Call<'_> {
    fn first(&self) -> String {
        self.value(split(self.arguments, Mark(',')).next().unwrap_or_default())
    }

    /// The words of `run(["rm", "-r", x])`, `spawn("rm", ["-r", x])` or `system("rm", "-r", x)`.
    fn words(&self) -> Vec<String> {
        let end = self
            .arguments
            .iter()
            .position(|token| matches!(token, Mark(']' | '=' | '{')))
            .unwrap_or(self.arguments.len());
        let is_list =
            self.arguments.contains(&Mark('[')) || matches!(self.arguments, [Text(_), Mark(','), Text(_), ..]);
        let items = self.arguments[..end].split(|token| matches!(token, Mark(',' | '['))).filter(|_| is_list);
        items.filter(|item| !item.is_empty()).map(|item| self.value(item)).collect()
    }

    fn value(&self, expression: &[Token]) -> String {
        let expression: Vec<&Token> =
            expression.iter().filter(|token| !matches!(token, Mark('\n' | '[' | ']'))).collect();
        match expression.as_slice() {
            [] => UNKNOWN.into(),
            [Name(sys), Mark('.'), Name(name)] if sys == "sys" && name == "executable" => "python".into(),
            [.., Name(name), Mark('('), Text(text), Mark(')')]
                if matches!(name.as_str(), "path" | "expanduser" | "text") =>
            {
                text.clone()
            }
            [Text(text), Mark('.'), Name(name), ..] if name == "split" => text.clone(),
            parts => {
                let known = |part: &&Token| match part {
                    Text(text) | Backquoted(text) => text.clone(),
                    Mark('+') => String::new(),
                    Name(name) => {
                        self.literals.get(name.as_str()).copied().flatten().map_or(UNKNOWN.into(), Into::into)
                    }
                    Mark(_) => UNKNOWN.into(),
                };
                parts.iter().map(known).collect()
            }
        }
    }
}

/// The tokens between a call's parentheses. Ruby and Perl need none.
fn arguments<'a>(rest: &'a [Token], name: &str, owner: &str) -> Option<&'a [Token]> {
    let rest = &rest[..rest.len().min(MAX_ARGUMENT_TOKENS)];
    match rest {
        [Mark('('), inside @ ..] => Some(level(inside)),
        [Text(_), ..] => Some(&rest[..1]),
        [Name(_) | Mark('<'), ..] if name == "unlink" || name.starts_with("rm_") => Some(&rest[..1]),
        [] | [Mark('\n' | ';'), ..] if name.ends_with("_all") && !owner.is_empty() => Some(&[]),
        _ => None,
    }
}

fn starts_with_program(text: &str) -> bool {
    text.split_once(' ').and_then(|(first, _)| RULES.programs.find(first)).is_some()
}
