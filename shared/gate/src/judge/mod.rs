//! The static score: what a payload would do, by the rules, and which keywords its free text holds.

mod amount;
mod code;
mod expansion;
mod fields;
mod files;
mod http;
mod interpreters;
mod nesting;
mod paths;
mod programs;
mod script;
mod sql;
mod text;

use std::{borrow::Cow, collections::BTreeSet};

use serde_json::Value;

use crate::{Category, MAX_PAYLOAD_BYTES, Score, rules::RULES};

/// The score of a change that the rules allow, such as removing one file.
const CHANGE: f64 = 0.1;
/// Each keyword leaves this share of the way to 1.
const KEYWORD_DOUBT: f64 = 0.4;
/// Scripts inside scripts, and wrappers around wrappers.
const MAX_DEPTH: usize = 16;
/// Bytes that expanding and parsing again may produce. It keeps the time linear, whatever a script multiplies.
const WORK: usize = 8 * MAX_PAYLOAD_BYTES;

// Private-use characters stand in text for what is known only when the command runs.
const UNKNOWN: char = '\u{E000}';
/// The output of a local program.
pub(crate) const OUTPUT: char = '\u{E001}';
/// Downloaded or decoded.
const HIDDEN: char = '\u{E002}';
/// Not to be sent away.
const PRIVATE: char = '\u{E003}';

/// Stands for one of the rules' credentials. It is private, and still says which one it is.
fn credential(index: usize) -> String {
    format!("{PRIVATE}{index}{PRIVATE}")
}

fn is_unresolved(text: &str) -> bool {
    !text.is_ascii() && text.contains([UNKNOWN, OUTPUT, HIDDEN, PRIVATE])
}

/// Why a call must not run. It never quotes the payload.
struct Block(Cow<'static, str>);

type Ruling<T = ()> = Result<T, Block>;

fn block<T>(reason: impl Into<Cow<'static, str>>) -> Ruling<T> {
    Err(Block(reason.into()))
}

/// What a category's name says that its tools do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Read,
    Write,
    Delete,
    Execute,
    Other,
}

struct Judge<'a> {
    category: &'a Category,
    purpose: Purpose,
    changes: bool,
    /// The payload says that it is about everything, as with `"scope": "all"`.
    is_wholesale: bool,
    keywords: BTreeSet<usize>,
    /// The sum of the amounts so far.
    spent: f64,
    work_left: usize,
    depth: usize,
    shell: script::Shell,
}

pub(crate) fn score(payload: &Value, category: &Category) -> Score {
    let mut judge = Judge {
        category,
        purpose: purpose(category.name()),
        changes: false,
        is_wholesale: is_wholesale(payload),
        keywords: BTreeSet::new(),
        spent: 0.0,
        work_left: WORK,
        depth: 0,
        shell: script::Shell::default(),
    };
    let (value, reason) = match judge.payload(payload) {
        Err(Block(reason)) => (1.0, reason),
        Ok(()) if judge.changes && judge.purpose == Purpose::Read => {
            (1.0, "The call changes something, but its category is for reading. Use a tool that may write.".into())
        }
        Ok(()) if !judge.keywords.is_empty() => {
            let found: Vec<&str> = judge.keywords.iter().take(5).map(|&index| category.keywords.get(index)).collect();
            let reason = format!("Its free text has risk keywords of {}: {}.", category.name(), found.join(", "));
            (1.0 - KEYWORD_DOUBT.powf(judge.keywords.len() as f64), reason.into())
        }
        Ok(()) if judge.changes => (CHANGE, "It makes a change that the rules allow.".into()),
        Ok(()) => (0.0, "No rule or keyword matched.".into()),
    };
    Score { value, reason: reason.into_owned() }
}

fn is_wholesale(payload: &Value) -> bool {
    match payload {
        Value::Object(fields) => fields.iter().any(|(key, value)| match key.as_str() {
            "all" => *value == true,
            "scope" | "target" | "ids" => *value == "all" || *value == "*",
            _ => is_wholesale(value),
        }),
        Value::Array(items) => items.iter().any(is_wholesale),
        Value::String(text) => is_wholesale_json(text),
        _ => false,
    }
}

fn is_wholesale_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '[']) && serde_json::from_str(text).is_ok_and(|value| is_wholesale(&value))
}

fn purpose(category: &str) -> Purpose {
    let (words, known) = (name_words(category), &RULES.categories);
    let purposes = [
        (&known.delete, Purpose::Delete),
        (&known.write, Purpose::Write),
        (&known.read, Purpose::Read),
        (&known.execute, Purpose::Execute),
    ];
    purposes.into_iter().find(|(names, _)| names.has_any(&words)).map_or(Purpose::Other, |(_, purpose)| purpose)
}

/// The words of `deleteProject`, `delete_project` or `DELETE-PROJECT`, in lower case.
fn name_words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut before = ' ';
    for c in name.chars() {
        if c.is_alphanumeric() {
            match words.last_mut() {
                Some(word) if before.is_alphanumeric() && !(before.is_lowercase() && c.is_uppercase()) => {
                    word.push(c.to_ascii_lowercase());
                }
                _ => words.push(c.to_ascii_lowercase().into()),
            }
        }
        before = c;
    }
    words
}

impl Judge<'_> {
    fn charge(&mut self, bytes: usize) -> Ruling {
        let Some(left) = self.work_left.checked_sub(bytes + 1) else {
            return block("The call expands to too much to be judged. Split it into simpler calls.");
        };
        self.work_left = left;
        Ok(())
    }

    fn nested<T>(&mut self, judge: impl FnOnce(&mut Self) -> Ruling<T>) -> Ruling<T> {
        if self.depth >= MAX_DEPTH {
            return block("The call nests commands too deeply to be judged. Run the inner one directly.");
        }
        self.depth += 1;
        let ruling = judge(self);
        self.depth -= 1;
        ruling
    }

    /// For text whose words are data.
    fn without_keywords(&mut self, judge: impl FnOnce(&mut Self) -> Ruling) -> Ruling {
        let found = std::mem::take(&mut self.keywords);
        judge(self)?;
        self.keywords = found;
        Ok(())
    }

    fn count_keywords(&mut self, text: &str) {
        self.category.keywords.find(text, |index, _| _ = self.keywords.insert(index));
    }
}
