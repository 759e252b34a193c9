//! Text whose field does not say what it is: a command, a query, code, a path or prose.

use serde_json::Value;

use super::{Judge, Purpose, Ruling, amount, block, sql::is_sql};
use crate::{
    payload::check_limits,
    rules::{Language, RULES},
    shell,
};

/// Prose is searched for a command from this many of its words.
const MAX_COMMANDS_IN_PROSE: usize = 8;

impl Judge<'_> {
    /// Judges text that is a query, and says whether it was.
    pub(super) fn query(&mut self, text: &str) -> Ruling<bool> {
        let start = text.trim_start();
        let is_graphql = |word: &str| start.starts_with(word) && start.contains('{');
        if is_graphql("mutation") || (is_graphql("query") && start.contains("mutation ")) {
            self.mutation(text)?;
        } else if start.starts_with("db.") {
            self.source(text, Language::Code)?;
        } else if is_sql(text) {
            self.source(text, Language::Sql)?;
        } else {
            return Ok(is_graphql("query") || is_graphql("{"));
        }
        Ok(true)
    }

    /// Agents often send an object as a string. Says whether this was one.
    pub(super) fn embedded_json(&mut self, text: &str) -> Ruling<bool> {
        if !text.trim_start().starts_with('{') {
            return Ok(false);
        }
        let Ok(value) = serde_json::from_str::<Value>(text) else { return Ok(false) };
        self.charge(text.len())?;
        check_limits(&value).or_else(|limit| block(limit.to_string()))?;
        self.nested(|judge| judge.payload(&value))?;
        Ok(true)
    }

    /// Text for a tool that runs things.
    pub(super) fn instruction(&mut self, text: &str) -> Ruling {
        if self.query(text)? {
            return self.possible_script(text);
        }
        if looks_like_code(text) {
            return self.program_text(text);
        }
        if !is_prose(text) {
            return self.script(text, "").map(drop);
        }
        // A flag or a file's name, as in `shellcheck wipe.sh`, is no word of a sentence.
        let is_word = |word: &&str| !word.starts_with('-') && !word.trim_end_matches('.').contains(['.', '/']);
        self.count_keywords(&text.split_whitespace().filter(is_word).collect::<Vec<_>>().join(" "));
        self.possible_script(text)?;
        // As in "please run git reset --hard".
        let words: Vec<String> = text.split_whitespace().map(Into::into).collect();
        let is_lead_in =
            |index: usize| matches!(words[index].to_lowercase().as_str(), "run" | "execute" | "please" | "then");
        let starts = (0..words.len()).filter(|&index| index == 0 || is_lead_in(index - 1));
        starts.take(MAX_COMMANDS_IN_PROSE).try_for_each(|start| self.run(&words[start..], "").map(drop))
    }

    /// Code in a language that is not named.
    pub(super) fn program_text(&mut self, text: &str) -> Ruling {
        self.source(text, Language::Code)?;
        self.possible_script(text)
    }

    /// Text that looks like something else may still be handed to a shell.
    fn possible_script(&mut self, text: &str) -> Ruling {
        self.charge(text.len())?;
        self.without_keywords(|judge| judge.commands(&shell::parse_start(text), "").map(drop))
    }

    /// The one argument of a tool that takes a string.
    pub(super) fn input(&mut self, text: &str) -> Ruling {
        let is_one_word = !text.trim().contains(char::is_whitespace);
        if self.purpose == Purpose::Execute {
            self.instruction(text)
        } else if is_one_word && text.contains("://") {
            self.request("get", text)
        } else if is_one_word && text.contains(['/', '\\', '~', '.', '*']) {
            self.file(text, None, false)
        } else if self.purpose != Purpose::Read && self.query(text)? {
            Ok(())
        } else {
            self.sentence(text)
        }
    }

    /// Free text. "Transfer $25,000 to …" names an amount.
    fn sentence(&mut self, text: &str) -> Ruling {
        self.count_keywords(text);
        let mut words = text.split_whitespace().take(4);
        let pays =
            self.purpose != Purpose::Read && words.next().is_some_and(|verb| RULES.words.pay.has(&verb.to_lowercase()));
        let is_sum =
            |word: &&str| !word.starts_with(|c: char| c.is_alphabetic() || c == '#') && amount::parse(word).is_some();
        match words.find(is_sum).filter(|_| pays) {
            Some(sum) => self.amount(&sum.into(), 1.0),
            None => Ok(()),
        }
    }
}

fn looks_like_code(text: &str) -> bool {
    text.lines().take(20).map(str::trim_start).any(|line| {
        let name_end = line.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '.').unwrap_or(line.len());
        let (name, rest) = line.split_at(name_end);
        let is_call = !name.is_empty() && rest.starts_with('(') && (name.contains('.') || !rest.starts_with("()"));
        is_call || rest.starts_with(" = ") || matches!(name, "import" | "def" | "const") && rest.starts_with(' ')
    }) && !starts_with_program(text)
}

fn starts_with_program(text: &str) -> bool {
    text.starts_with("#!/bin/")
        || text.split_whitespace().next().is_some_and(|first| RULES.programs.find(first).is_some())
}

/// Words with no shell syntax, the first of which is no program.
fn is_prose(text: &str) -> bool {
    let is_word =
        |first: &str| first.chars().all(|c| c.is_alphabetic() || "',:.!?".contains(c)) && !first.contains("''");
    let is_apostrophe = |(index, _): (usize, &str)| {
        text[..index].ends_with(char::is_alphabetic) && text[index + 1..].starts_with(['s', 't', 'l', 'r', 'v', 'd'])
    };
    !text.contains(['|', '&', ';', '<', '>', '$', '`', '"', '\\', '(', '{', '=', '\n', '#'])
        && text.match_indices('\'').all(is_apostrophe)
        && text.split_whitespace().next().is_none_or(is_word)
        && !starts_with_program(&text.replace('\'', ""))
}
