//! From a word to the arguments that it becomes.

use std::mem::{replace, take};

use super::{Judge, PRIVATE, Ruling, UNKNOWN};
use crate::{
    rules::RULES,
    shell::{Part, Word},
};

impl Judge<'_> {
    /// Splits what an unquoted expansion gives, and multiplies out `{a,b}`.
    pub(super) fn expand(&mut self, word: &Word, arguments: &mut Vec<String>) -> Ruling {
        let first = arguments.len();
        let (mut current, mut has_braces) = (None::<String>, false);
        for part in word {
            let value = self.value(part)?;
            match part {
                Part::Variable { quoted: false, .. } | Part::Output { quoted: false, .. } => {
                    for (index, piece) in value.split([' ', '\t', '\n']).enumerate() {
                        if index > 0 {
                            arguments.extend(take(&mut current));
                        }
                        if !piece.is_empty() {
                            current.get_or_insert_default().push_str(piece);
                        }
                    }
                }
                _ => {
                    has_braces |= matches!(part, Part::Text { quoted: false, .. }) && value.contains('{');
                    current = Some(match current {
                        Some(start) => start + &value,
                        None => value,
                    });
                }
            }
        }
        arguments.extend(current);
        if has_braces {
            let mut waiting: Vec<String> = arguments.drain(first..).rev().collect();
            while let Some(argument) = waiting.pop() {
                let Some((before, choices, after)) = braces(&argument) else {
                    arguments.push(argument);
                    continue;
                };
                for choice in choices.rsplit(',') {
                    self.charge(before.len() + choice.len() + after.len())?;
                    waiting.push([before, choice, after].concat());
                }
            }
        }
        Ok(())
    }

    /// As one argument, the way an assignment or a redirection takes it.
    pub(super) fn expand_whole(&mut self, word: &Word) -> Ruling<String> {
        word.iter().map(|part| self.value(part)).collect()
    }

    fn value(&mut self, part: &Part) -> Ruling<String> {
        let value = match part {
            Part::Text { text, .. } => text.clone(),
            Part::Variable { name, .. } => self.variable(name),
            Part::Output { script, .. } => {
                let captured = replace(&mut self.shell.captures, true);
                let output = self.subshell(script, "")?;
                self.shell.captures = captured;
                output.trim_end_matches('\n').into()
            }
            Part::Process(script) => {
                let output = self.subshell(script, "")?;
                let path = format!("/dev/fd/{}/", self.shell.files.len() + 3);
                self.shell.files.insert(path.clone(), output);
                path
            }
            Part::Opaque(inner) => {
                self.expand_whole(inner)?;
                UNKNOWN.into()
            }
        };
        self.charge(value.len())?;
        Ok(value)
    }

    fn variable(&mut self, name: &str) -> String {
        match self.shell.variables.get(name) {
            Some(values) if !values.is_empty() => {
                self.shell.turn.1 = self.shell.turn.1.max(values.len());
                values[self.shell.turn.0 % values.len()].clone()
            }
            _ if RULES.programs.secret_variables.has(&name.to_ascii_lowercase()) => PRIVATE.into(),
            _ => RULES.programs.variables.get(name).cloned().unwrap_or_else(|| UNKNOWN.into()),
        }
    }
}

/// The text before, in and after the first innermost `{…}` that holds a comma.
fn braces(text: &str) -> Option<(&str, &str, &str)> {
    let (mut open, mut has_comma) = (None, false);
    for (index, byte) in text.bytes().enumerate() {
        match (byte, open) {
            (b'{', _) => (open, has_comma) = (Some(index), false),
            (b',', _) => has_comma = true,
            (b'}', Some(start)) if has_comma => {
                return Some((&text[..start], &text[start + 1..index], &text[index + 1..]));
            }
            (b'}', _) => open = None,
            _ => {}
        }
    }
    None
}
