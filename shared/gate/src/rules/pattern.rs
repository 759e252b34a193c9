//! The shape of a command. `rules/commands.toml` describes the notation.

use super::{
    Flags, Names,
    flags::{has_flag, has_flag_or_abbreviation, is_flag},
};
use crate::judge::OUTPUT;

#[derive(Debug, Clone, Default)]
pub(crate) struct Pattern {
    steps: Vec<Step>,
    flags: Vec<Flags>,
    arguments: Vec<Names>,
    needs_output: bool,
    absent_flags: Flags,
    absent_arguments: Names,
}

#[derive(Debug, Clone)]
struct Step {
    after_any: bool,
    operand: Names,
}

impl Pattern {
    /// The programs that it is for, and the pattern.
    pub fn parse(text: &str) -> (impl Iterator<Item = &str>, Self) {
        let mut tokens = text.split_whitespace();
        let programs = tokens.next().unwrap_or_default().split('|');
        let (mut pattern, mut after_any, mut absent) = (Self::default(), false, Vec::new());
        for token in tokens {
            match token.split_at(1) {
                (".", ".") => after_any = true,
                ("$", "") => pattern.needs_output = true,
                ("!", names) => absent.extend(names.split('|')),
                ("?", names) => pattern.arguments.push(names.split('|').collect()),
                ("-", _) => pattern.flags.push(token.to_owned().into()),
                _ => {
                    let after_any = std::mem::take(&mut after_any);
                    pattern.steps.push(Step { after_any, operand: token.split('|').collect() });
                }
            }
        }
        let (flags, arguments): (Vec<_>, Vec<_>) = absent.into_iter().partition(|name| is_flag(name));
        pattern.absent_flags = flags.join(" ").into();
        pattern.absent_arguments = arguments.into_iter().collect();
        (programs, pattern)
    }

    /// On a match, the place after the last operand that the pattern names. `lowered` is `arguments` in lower case.
    pub fn find(&self, arguments: &[String], lowered: &[String]) -> Option<usize> {
        let end = self.follow(lowered)?;
        let matches = self.flags.iter().all(|flags| has_flag_or_abbreviation(arguments, flags.as_str()))
            && self.arguments.iter().all(|names| names.has_any(lowered))
            && (!self.needs_output || arguments.iter().any(|argument| argument.contains(OUTPUT)))
            && !has_flag(arguments, self.absent_flags.as_str())
            && !self.absent_arguments.has_any(lowered);
        matches.then_some(end)
    }

    /// Bit n of `reached` says that some reading of the arguments so far has matched n steps.
    fn follow(&self, arguments: &[String]) -> Option<usize> {
        if self.steps.is_empty() {
            return Some(0);
        }
        let (mut reached, mut may_be_value) = (1u32, false);
        for (index, argument) in arguments.iter().enumerate() {
            if is_flag(argument) {
                may_be_value = !argument.contains('=');
                continue;
            }
            let before = reached;
            if !std::mem::take(&mut may_be_value) {
                reached = 0;
            }
            for (count, step) in self.steps.iter().enumerate().filter(|(count, _)| before >> count & 1 == 1) {
                reached |= u32::from(step.after_any) << count | u32::from(step.operand.has(argument)) << (count + 1);
            }
            if reached >> self.steps.len() == 1 {
                return Some(index + 1);
            }
            if reached == 0 {
                break;
            }
        }
        None
    }
}
