//! Command-line flags, in the ways that programs accept them.

use serde::Deserialize;

/// Flags as a rule spells them, separated by white space or `|`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(from = "String")]
pub(crate) struct Flags(String);

impl From<String> for Flags {
    fn from(list: String) -> Self {
        Self(list.replace('|', " "))
    }
}

impl Flags {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

pub(crate) fn is_flag(argument: &str) -> bool {
    argument.len() > 1 && argument.starts_with('-')
}

/// Whether one of `flags` is given before any `--`.
pub(crate) fn has_flag(arguments: &[String], flags: &str) -> bool {
    given(arguments).any(|argument| flags.split_ascii_whitespace().any(|flag| spells(argument, flag)))
}

/// Like [`has_flag`], and also `--har` for `--hard`.
pub(crate) fn has_flag_or_abbreviation(arguments: &[String], flags: &str) -> bool {
    let abbreviates = |argument: &str| {
        flags.split_ascii_whitespace().any(|flag| flag.strip_prefix(argument).is_some_and(|rest| !rest.contains('-')))
    };
    has_flag(arguments, flags)
        || given(arguments).any(|argument| argument.len() > 4 && argument.starts_with("--") && abbreviates(argument))
}

/// The values of `flags`, given as `-c x`, `-lc x`, `-cx` or `--command=x`.
pub(crate) fn values<'a>(arguments: &'a [String], flags: &'a str) -> impl Iterator<Item = &'a str> {
    arguments.iter().enumerate().filter_map(move |(index, argument)| {
        flags.split_ascii_whitespace().find_map(|flag| {
            let is_short = flag.len() == 2 && flag.starts_with('-');
            if argument == flag || (is_short && argument.len() <= 5 && spells(argument, flag) && ends(argument, flag)) {
                return arguments.get(index + 1).map(String::as_str);
            }
            let rest = argument.strip_prefix(flag)?;
            if is_short { Some(rest) } else { rest.strip_prefix('=') }
        })
    })
}

/// The places of the arguments that are neither flags nor the values of `value_flags`.
pub(crate) fn operand_places<'a>(arguments: &'a [String], value_flags: &'a str) -> impl Iterator<Item = usize> {
    let (mut flags_ended, mut is_value) = (false, false);
    (0..arguments.len()).filter(move |&index| {
        let argument = &arguments[index];
        if std::mem::take(&mut is_value) {
            return false;
        }
        if flags_ended || !is_flag(argument) {
            return true;
        }
        flags_ended = argument == "--";
        is_value = value_flags.split_ascii_whitespace().any(|flag| flag == argument);
        false
    })
}

pub(crate) fn operands<'a>(arguments: &'a [String], value_flags: &'a str) -> Vec<&'a str> {
    operand_places(arguments, value_flags).map(|index| arguments[index].as_str()).collect()
}

fn given(arguments: &[String]) -> impl Iterator<Item = &str> {
    arguments.iter().map(String::as_str).take_while(|argument| *argument != "--").filter(|argument| is_flag(argument))
}

fn spells(argument: &str, flag: &str) -> bool {
    match flag.as_bytes() {
        [b'-', letter] if letter.is_ascii_alphabetic() => argument.strip_prefix('-').is_some_and(|cluster| {
            cluster.bytes().all(|byte| byte.is_ascii_alphanumeric()) && cluster.as_bytes().contains(letter)
        }),
        _ => {
            let (name, value) = argument.split_once('=').unwrap_or((argument, ""));
            name.eq_ignore_ascii_case(flag) && value != "false"
        }
    }
}

fn ends(cluster: &str, flag: &str) -> bool {
    cluster.as_bytes().last() == flag.as_bytes().last()
}
