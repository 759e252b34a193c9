//! Strings that are run as SQL: the body of a `DO`, and what `EXECUTE` is given, put together as the server would.

use super::{
    is_sql,
    tokens::Token::{self, Mark, Name, Text, Verbatim, Word},
};
use crate::judge::{
    Judge, Ruling, UNKNOWN,
    nesting::{level, split},
};

/// A string's value, and the tokens after it.
type Built<'a, 't> = (String, &'a [Token<'t>]);

impl Judge<'_> {
    /// With `runs_variable`, a string that is assigned or selected may be run later.
    pub(super) fn dynamic_sql(&mut self, statement: &[Token], runs_variable: bool) -> Ruling {
        if let [Word("do"), Word("language"), _, body, ..] | [Word("do"), body, ..] = statement
            && let Some(body) = literal(body)
        {
            return self.inner_sql(&body);
        }
        let run = (0..statement.len()).find_map(|index| operand(&statement[index..]));
        let mut rest = match run {
            Some(run) => run.split(|token| *token == Word("using")).next().unwrap_or_default(),
            None if runs_variable && may_assign(statement) => statement,
            None => return Ok(()),
        };
        while let [_, after @ ..] = rest {
            if !starts_string(rest) {
                rest = after;
                continue;
            }
            let text;
            (text, rest) = self.joined(rest)?;
            if run.is_some() || is_sql(&text) {
                self.inner_sql(&text)?;
            }
        }
        Ok(())
    }

    fn inner_sql(&mut self, text: &str) -> Ruling {
        self.charge(text.len())?;
        self.nested(|judge| judge.sql(text))
    }

    /// Terms with `||` or `+` between them.
    fn joined<'a, 't>(&mut self, tokens: &'a [Token<'t>]) -> Ruling<Built<'a, 't>> {
        let (mut text, mut rest) = self.term(tokens)?;
        while let [Mark('|'), Mark('|'), next @ ..] | [Mark('+'), next @ ..] = rest {
            let piece;
            (piece, rest) = self.term(next)?;
            text += &piece;
        }
        Ok((text, rest))
    }

    fn term<'a, 't>(&mut self, mut tokens: &'a [Token<'t>]) -> Ruling<Built<'a, 't>> {
        while let [Word(_) | Name(_), Mark('.'), rest @ ..] = tokens {
            tokens = rest;
        }
        let (function, inside) = match tokens {
            [Word(function), Mark('('), inside @ ..] => (*function, inside),
            [Mark('('), inside @ ..] => ("concat", inside),
            [Word("n" | "e"), token @ Text(_), rest @ ..] | [token, rest @ ..] => {
                let rest = if let [Mark(':'), Mark(':'), _, uncast @ ..] = rest { uncast } else { rest };
                return Ok((literal(token).unwrap_or(UNKNOWN.into()), rest));
            }
            [] => return Ok((String::new(), tokens)),
        };
        let arguments = level(inside);
        let values = |judge: &mut Self| -> Ruling<Vec<String>> {
            split(arguments, Mark(',')).map(|argument| Ok(judge.joined(argument)?.0)).collect()
        };
        let text = match function {
            "concat" => self.nested(values)?.concat(),
            "format" => formatted(self.nested(values)?),
            _ => UNKNOWN.into(),
        };
        Ok((text, inside.get(arguments.len() + 1..).unwrap_or_default()))
    }
}

/// Whether something other than a string that is written out is run.
pub(super) fn runs_variable(tokens: &[Token]) -> bool {
    let runs = |index: usize| operand(&tokens[index..]).is_some_and(|run| !starts_string(run));
    // psql's `\gexec` runs each row of a result.
    tokens.contains(&Word("gexec")) || (0..tokens.len()).any(runs)
}

/// What follows a word that runs text.
fn operand<'a, 't>(tokens: &'a [Token<'t>]) -> Option<&'a [Token<'t>]> {
    match tokens {
        [Word("execute"), Word("function" | "procedure" | "on"), ..] => None,
        [Word("execute"), Word("immediate"), rest @ ..]
        | [Word("prepare"), _, Word("from"), rest @ ..]
        | [Word("exec" | "execute" | "sp_executesql"), rest @ ..] => Some(rest),
        _ => None,
    }
}

fn may_assign(statement: &[Token]) -> bool {
    matches!(statement, [Word("set" | "declare" | "select" | "with" | "for" | "foreach"), ..] | [_, Mark('='), ..])
        || statement.windows(2).any(|pair| pair == [Mark(':'), Mark('=')])
}

fn starts_string(tokens: &[Token]) -> bool {
    matches!(tokens, [Word("format" | "concat"), Mark('('), ..]) || tokens.first().and_then(literal).is_some()
}

fn literal(token: &Token) -> Option<String> {
    match token {
        Text(text) => Some(text.replace("''", "'")),
        Verbatim(text) => Some((*text).into()),
        // MySQL also takes a string in double quotes.
        Name(text) if text.contains(' ') => Some((*text).into()),
        _ => None,
    }
}

/// Fills in the first value as PostgreSQL's `format` does. `%I` and `%L` quote theirs, so only `%s` adds SQL.
fn formatted(values: Vec<String>) -> String {
    let mut values = values.into_iter();
    let template = values.next().unwrap_or_default();
    let (mut text, mut rest) = (String::new(), template.as_str());
    while let Some((before, after)) = rest.split_once('%') {
        let mut hole = after.trim_start_matches(|c: char| c.is_ascii_digit() || c == '$').chars();
        text += before;
        text += &match hole.next() {
            Some('%') => "%".into(),
            _ => values.next().filter(|_| after.starts_with('s')).unwrap_or(UNKNOWN.into()),
        };
        rest = hole.as_str();
    }
    text + rest
}
