//! SQL statements, by their tokens. Strings and comments are data, unless a statement runs them.

mod condition;
mod dynamic;
mod tokens;

use tokens::{
    Dialect,
    Token::{self, Mark, Name, Text, Verbatim, Word},
};

use super::{
    Judge, Ruling, UNKNOWN, block,
    nesting::{Nesting, level},
};
use crate::rules::RULES;

/// How far a statement is searched for the word that gives its shape.
const LOOKAHEAD: usize = 12;

impl Judge<'_> {
    /// The server is not known, so the text must be harmless in each reading, as far as that reading gets.
    pub(super) fn sql(&mut self, text: &str) -> Ruling {
        let text = text.to_lowercase();
        let differs = text.contains(['\\', '#', '$']) || text.contains("/*!") || text.contains("--");
        let mut is_parsed = false;
        for dialect in &[Dialect::Standard, Dialect::MySql][..1 + usize::from(differs)] {
            let mut tokens = Vec::new();
            is_parsed |= tokens::read(&text, *dialect, &mut tokens).is_some();
            let runs_variable = dynamic::runs_variable(&tokens);
            for statement in tokens.split(|token| *token == Mark(';')).flat_map(split_control) {
                self.statement(statement)?;
                self.dynamic_sql(statement, runs_variable)?;
            }
        }
        if is_parsed { Ok(()) } else { block("The SQL cannot be parsed: a quote or a comment is not closed.") }
    }

    fn statement(&mut self, statement: &[Token]) -> Ruling {
        let has = |word: &str| statement.contains(&Word(word));
        let first = statement.first().copied().unwrap_or(Mark(';'));
        if first == Word("explain") && !has("analyze") && !has("analyse") {
            return Ok(());
        }
        let alters = first == Word("alter");
        for (index, token) in statement.iter().enumerate() {
            let (before, rest) = (index.checked_sub(1).map(|index| statement[index]), &statement[index + 1..]);
            let word = match token {
                Word(word) if RULES.sql.dangerous.has(word) => {
                    return block("The SQL reaches the server's files, programs or sessions. Leave that to a person.");
                }
                Word(word) => *word,
                _ => continue,
            };
            // In `ON DELETE`, `FOR UPDATE` and `GRANT SELECT, DELETE`, these words start no statement.
            let is_mention =
                matches!(before, Some(Word("on" | "for" | "before" | "after" | "or" | "of" | "key") | Mark('.')))
                    || matches!(first, Word("grant" | "revoke" | "show" | "merge")) && index > 0;
            match (word, rest) {
                ("drop", [Word("default" | "not" | "identity" | "expression"), ..]) => {}
                ("drop", [Word(object), ..]) if alters || RULES.sql.objects.has(object) => return drops(),
                ("drop", [Name(name), ..]) if alters || (index == 0 && name.starts_with(UNKNOWN)) => return drops(),
                _ if is_mention => {}
                ("truncate", [Word(_) | Name(_), ..])
                    if before.is_none() || rest[0] == Word("table") || before == Some(Word("begin")) =>
                {
                    return drops();
                }
                ("create", [Word("or"), Word("replace"), Word("table" | "database" | "schema"), ..]) => return drops(),
                ("insert", [Word("overwrite"), ..]) => return drops(),
                ("delete", [Word(_) | Name(_), ..]) if before == Some(Word("detach")) || first == Word("match") => {
                    if !has("where") && !statement.contains(&Mark('{')) {
                        return every_row();
                    }
                    self.changes = true;
                    break;
                }
                ("delete", [Word(_) | Name(_) | Mark('*' | '['), ..])
                    if before.is_none() || rest[0] == Word("from") =>
                {
                    self.rows(rest)?;
                }
                // An upsert's `DO UPDATE SET` changes one row.
                ("update", [Word("set"), ..]) => {}
                ("update", _) if rest.iter().take(LOOKAHEAD * 2).any(|token| *token == Word("set")) => {
                    self.rows(rest)?
                }
                ("insert" | "replace" | "merge", [Word("into"), ..]) => self.changes = true,
                ("program", [Text(_) | Verbatim(_), ..]) if first == Word("copy") => {
                    return block("The SQL runs a program on the server. Leave that to a person.");
                }
                ("disable", [Word("trigger" | "row"), ..]) if alters => return powers(),
                _ => {}
            }
        }
        // `public.users` and `SCHEMA public` name a place, not everyone.
        let grants_power = || {
            (1..statement.len()).any(|index| match &statement[index - 1..] {
                [Word("schema"), ..] | [_, _, Mark('.'), ..] => false,
                [_, Word("all"), Word("tables" | "sequences"), ..] => false,
                rest => matches!(rest[1], Word(word) if RULES.sql.powers.has(word)),
            })
        };
        match statement {
            [Word("shutdown")] | [Word("shutdown"), Word("with" | "immediate" | "abort"), ..] => powers(),
            [Word("alter"), Word("system"), ..] | [Word("set"), Word("global" | "persist"), ..] => powers(),
            [Word("reset"), Word("master"), ..] | [Word("purge"), Word("binary" | "master"), ..] => drops(),
            [Word("grant" | "revoke"), ..] if grants_power() || has("option") => powers(),
            [Word("alter" | "create"), Word("user" | "role" | "login" | "server"), ..] if grants_power() => powers(),
            [Word("alter"), Word("user" | "role" | "login"), ..] if has("password") || has("identified") => powers(),
            [Word("create" | "alter"), Word(object), ..] => {
                self.changes |= RULES.sql.objects.has(object);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Judges a DELETE or an UPDATE by what follows that word.
    fn rows(&mut self, rest: &[Token]) -> Ruling {
        let statement = level(rest);
        self.charge(statement.len() * LOOKAHEAD)?;
        let mut depth = 0;
        let mut outer = statement.iter().enumerate().filter(|(_, token)| {
            depth += token.step();
            depth == 0
        });
        let Some((start, _)) = outer.find(|(_, token)| **token == Word("where")) else { return every_row() };
        let end = outer.find(|(_, token)| matches!(token, Word("returning" | "order" | "limit" | "go")));
        if !condition::narrows(&statement[start + 1..end.map_or(statement.len(), |(end, _)| end)]) {
            return every_row();
        }
        self.changes = true;
        Ok(())
    }
}

/// Whether text starts as a statement does, rather than as a sentence or a search.
pub(super) fn is_sql(text: &str) -> bool {
    let text = text.trim_start_matches(|c: char| c.is_whitespace() || "(;\u{FEFF}".contains(c));
    if text.starts_with("-- ") || text.starts_with("/*") {
        return true;
    }
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let words: Vec<String> = words.take(LOOKAHEAD * 2).map(str::to_lowercase).collect();
    let Some((first, rest)) = words.split_first() else { return false };
    let has = |word: &str| rest.iter().any(|other| other == word);
    let is_change =
        |word: &String| matches!(word.as_str(), "drop" | "truncate" | "delete" | "update" | "alter" | "grant");
    match first.as_str() {
        _ if !RULES.sql.statements.has(first) => false,
        _ if text.contains(';') && !matches!(first.as_str(), "set" | "exec" | "truncate" | "declare" | "prepare") => {
            true
        }
        "set" | "declare" if text.split_whitespace().nth(1).is_some_and(|name| name.starts_with('@')) => true,
        "declare" => has("begin") && text.contains(';'),
        "prepare" => rest.get(1).is_some_and(|word| word == "from" || word == "as") && text.contains(['\'', ';']),
        "delete" => rest.iter().take(2).any(|word| word == "from") || (rest.len() > 2 && rest[1] == "where"),
        "update" => has("set") && text.contains('='),
        "insert" | "merge" | "replace" => has("into") || has("overwrite"),
        "drop" | "create" | "alter" => {
            RULES.sql.objects.has_any(&rest[..rest.len().min(3)]) || has("system") || has("role")
        }
        "truncate" => !text.contains(" -") && (rest.len() <= 2 || has("table") || has("cascade") || text.contains(',')),
        "grant" | "revoke" => has("on") || (rest.len() <= 3 && (has("to") || has("from"))),
        "with" => has("as") && text.contains('('),
        "select" => has("from") || text.contains('(') || rest.first().is_some_and(|word| word.parse::<u32>().is_ok()),
        "explain" => has("select") || has("from") || has("set"),
        "copy" => has("program") || has("stdout") || has("csv"),
        "set" => has("global") || has("persist"),
        "match" | "do" | "call" => text.contains(['(', '$']),
        "exec" | "execute" => {
            rest.first().is_some_and(|word| word.contains("p_") || word == "master" || word == "immediate")
                || (text.contains(['\'', '$']) && rest.iter().take(2).any(is_change))
        }
        _ => first == "pragma",
    }
}

/// A procedure's `IF … THEN` or `FOR … LOOP`, and the statement that it leads to.
fn split_control<'a, 't>(tokens: &'a [Token<'t>]) -> [&'a [Token<'t>]; 2] {
    let is_control = matches!(tokens.first(), Some(Word(word)) if RULES.sql.controls.has(word));
    let leads_in = |pair: &[Token]| match pair {
        [Word("begin" | "then" | "else" | "loop"), Word(word)] => {
            RULES.sql.statements.has(word) && !RULES.sql.controls.has(word)
        }
        _ => false,
    };
    let start = tokens.windows(2).position(leads_in).filter(|_| is_control).map_or(0, |index| index + 1);
    [&tokens[..start], &tokens[start..]]
}

fn drops() -> Ruling {
    block("The SQL drops or empties a table, a column or another object. Leave that to a reviewed migration.")
}

fn every_row() -> Ruling {
    block("The SQL deletes or updates every row. Add a WHERE clause that picks the rows.")
}

fn powers() -> Ruling {
    block("The SQL changes broad rights or the server's settings. Leave that to a person.")
}
