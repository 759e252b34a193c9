//! Calls to a cloud's SDK. A client can have any name, so the code's other words say whether it uses one.

use super::{
    arguments,
    tokens::Token::{self, Mark, Name, Text},
};
use crate::rules::RULES;

pub(super) fn removes_resources(tokens: &[Token]) -> bool {
    (0..tokens.len()).any(|index| is_removal(&tokens[..index], &tokens[index..]))
        && (0..tokens.len()).any(|index| names_sdk(&tokens[index..]))
}

fn names_sdk(tokens: &[Token]) -> bool {
    let cloud = &RULES.programs.cloud;
    match tokens {
        [Name(name), ..] if cloud.names.has(name) => true,
        [Name(package), Mark('.'), Name(name), ..] => cloud.modules.has(&format!("{package}.{name}")),
        [Text(module), ..] => cloud.modules.has(module),
        _ => false,
    }
}

fn is_removal(before: &[Token], tokens: &[Token]) -> bool {
    let cloud = &RULES.programs.cloud;
    // Ruby has `bucket.delete!`.
    let [Name(name), Mark('(' | '!'), ..] = tokens else { return false };
    let owner = match before {
        [.., Name(owner), Mark('.')] => owner,
        [.., Mark('.')] | [.., Mark('-'), Mark('>')] => "",
        // JavaScript has `new DeleteBucketCommand(…)`.
        [.., Name(word)] if word == "new" => "",
        _ => return false,
    };
    cloud.removals.has(name)
        && !cloud.spared.has(&format!("{owner}.{name}"))
        && !arguments(&tokens[1..], name, owner).is_some_and(is_rehearsal)
}

fn is_rehearsal(arguments: &[Token]) -> bool {
    arguments.windows(3).any(|setting| {
        matches!(setting, [Name(key), Mark('=' | ':'), Name(value)] if (key == "dryrun" || key == "dry_run") && value == "true")
    })
}
