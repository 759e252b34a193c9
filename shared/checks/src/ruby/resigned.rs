//! The calls to each method whose parameters a change altered.

use std::collections::HashMap;

use super::{
    facts::{Facts, Method, Receiver, last_name},
    gone::{holding, place},
    versions,
};
use crate::{
    alarm::Subject,
    calls::{Call, Certainty, Resigned, is_only_meaning, knows_of},
};

/// The old and the new definition of each.
pub fn changed<'a>(old: &'a Facts, new: &'a Facts) -> impl Iterator<Item = (&'a Method, &'a Method)> {
    let mut before: HashMap<&str, Vec<&Method>> = HashMap::new();
    old.methods.iter().for_each(|method| before.entry(&method.name).or_default().push(method));
    new.methods.iter().filter_map(move |method| {
        let mut same = before.get(method.name.as_str())?.iter().filter(|was| was.collides_with(method));
        let was = same.next().filter(|_| same.next().is_none())?;
        let is_alone = || new.methods.iter().filter(|one| one.collides_with(method)).count() == 1;
        (was.signature.as_ref()? != method.signature.as_ref()? && is_alone()).then_some((*was, method))
    })
}

pub fn resigned(subject: &Subject) -> Vec<Resigned> {
    let Some((old, new)) = versions(subject.program, subject.file) else { return Vec::new() };
    let resigned = changed(&old, &new).filter_map(|(was, method)| {
        Some(Resigned {
            label: method.label(),
            lines: method.line..=method.last_line,
            calls: calls(subject, was, method)?,
        })
    });
    resigned.collect()
}

fn calls(subject: &Subject, was: &Method, method: &Method) -> Option<Vec<Call>> {
    let (old, new, owner) = (was.signature.as_ref()?, method.signature.as_ref()?, last_name(&method.owner));
    let ((files, _), (knowing, _)) = (holding(subject, method.word()), holding(subject, owner));
    let namesakes: Vec<&Method> =
        files.iter().flat_map(|facts| &facts.methods).filter(|one| one.name == method.name).collect();
    let is_redefined = namesakes.iter().filter(|one| one.collides_with(method)).count() > 1;
    let is_unique = namesakes.len() == 1
        && is_only_meaning(subject, &method.name, &subject.program.candidates(subject, &[method.word()]));
    let mut calls = Vec::new();
    for facts in &files {
        let is_known = is_unique && knows_of(subject, &facts.path, owner);
        for send in &facts.sends {
            let certainty = if let Some(block) = &method.block {
                let is_to_self = matches!(send.receiver, Receiver::Own { .. } | Receiver::Rebound);
                if !is_to_self
                    || send.name != method.name
                    || facts.path != subject.file.path
                    || !block.contains(&send.line)
                {
                    continue;
                }
                Certainty::Followed
            } else if method.receives(send, facts, &files, &knowing) {
                if is_redefined { Certainty::Doubtful } else { Certainty::Followed }
            } else if send.name != method.name
                || method.name == "initialize"
                || matches!(send.receiver, Receiver::Constant(_)) && !method.on_owner
            {
                continue;
            } else if is_known
                && send.within != method.name
                && !matches!(send.receiver, Receiver::Constant(_) | Receiver::Instance(_))
            {
                Certainty::OnlyMeaning
            } else if namesakes.len() == 1 || matches!(send.receiver, Receiver::Rebound | Receiver::Unknown) {
                Certainty::Doubtful
            } else {
                continue;
            };
            calls.push(Call {
                place: place(facts, send.line),
                arguments: send.arguments.clone(),
                old: old.clone(),
                new: new.clone(),
                certainty,
            });
        }
    }
    Some(calls)
}
