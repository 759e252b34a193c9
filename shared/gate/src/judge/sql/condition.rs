//! Whether a WHERE clause picks some rows, or as good as all.

use super::tokens::Token::{self, Mark, Name, Number, Text, Verbatim, Word};
use crate::judge::nesting::{level, split};

const MAX_NESTING: usize = 16;

pub(super) fn narrows(condition: &[Token]) -> bool {
    narrows_within(condition, 0)
}

fn narrows_within(condition: &[Token], depth: usize) -> bool {
    let term_narrows = |term: &[Token]| match term {
        _ if depth == MAX_NESTING => false,
        [Mark('('), inner @ .., Mark(')')] if level(inner).len() == inner.len() => narrows_within(inner, depth + 1),
        _ => comparison_narrows(term),
    };
    split(condition, Word("or")).all(|choice| split(choice, Word("and")).any(term_narrows))
}

fn comparison_narrows(term: &[Token]) -> bool {
    let is_column = |token: &Token| match token {
        Word(word) => {
            !matches!(*word, "true" | "false" | "null" | "not" | "is" | "like" | "in" | "between" | "select" | "exists")
        }
        other => matches!(other, Name(_)),
    };
    let is_key = |token: &Token| matches!(token, Word(name) | Name(name) if *name == "id" || *name == "rowid");
    if let Some(equals) = term.iter().position(|token| *token == Mark('=')) {
        let left = &term[..equals];
        if left.strip_suffix(&[Mark('>')]).or(left.strip_suffix(&[Mark('<')])).unwrap_or(left) == &term[equals + 1..] {
            return false;
        }
    }
    match term {
        [.., Word("like" | "ilike"), Text(pattern) | Verbatim(pattern)] if pattern.chars().all(|c| c == '%') => false,
        [.., key, Word("is"), Word("not"), Word("null")] if is_key(key) => false,
        [.., key, Mark('>'), Number("0")] | [.., key, Mark('>'), Mark('='), Number("0" | "1")] if is_key(key) => false,
        [.., key, Mark('>'), Mark('-'), Number(_)] if is_key(key) => false,
        [.., key, Mark('<'), Mark('>'), _] | [.., key, Mark('!'), Mark('='), _] if is_key(key) => false,
        [.., key, Mark('<'), Mark('>'), Mark('-'), _] | [.., key, Mark('!'), Mark('='), Mark('-'), _]
            if is_key(key) =>
        {
            false
        }
        [.., Word("in"), Mark('('), Word("select"), key, Word("from"), _, Mark(')')] if is_key(key) => false,
        [Word("created_at"), Mark('<'), Word("now"), Mark('('), Mark(')')] => false,
        [Word("false")] | [Number("1"), Mark('='), Number("0")] => true,
        _ => term.iter().any(is_column),
    }
}
