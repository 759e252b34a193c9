//! Checks an answer, or a proposal to close an issue.

use shadow_agents::{Session, context};
use shadow_domain::{
    dossier::{Enquiry, EnquiryKind},
    settings::Closure,
    text::{clip, envelope},
    verdict::{Action, Answer, Judgement},
};

use crate::{evidence, verdict};

const MAX_EXCERPT_CHARS: usize = 6_000;
/// A repository that lowers its bar for comments does not lower it for closures.
const MIN_CLOSING_CONFIDENCE: u8 = 8;

const RESPOND: &str = "Try to disprove this answer. `upheld`: every statement in it is true of this code, any example would work, it answers \
    what was asked, and it promises nothing for the maintainers. Overturn it too if it explains away what is really a bug, or discusses a \
    vulnerability.";
const SPAM: &str = "The proposal is to close this issue as spam. `upheld`: no reading of it is a real report, question or request about this \
    project, however clumsy.";
const DUPLICATE: &str = "The proposal is to close this issue as a duplicate. Look for a difference. `upheld`: both have the same cause or ask \
    for the same thing, so that resolving the original would resolve this one.";
const OUT_OF_SCOPE: &str = "The proposal is to close this issue as out of scope. `upheld`: the cited words of the repository itself plainly \
    rule out what it asks for.";

pub(crate) async fn judge(session: &Session<'_>, enquiry: &Enquiry, mut answer: Answer, judgement: &mut Judgement) {
    let cited = std::mem::take(&mut answer.evidence);
    answer.evidence = cited.iter().filter_map(|quote| evidence::verify(&session.codebase, quote)).collect();
    if matches!(answer.action, Action::Respond | Action::Close) {
        judgement.objection = match task(session, enquiry, &answer, cited.len()) {
            Ok(task) => objection(session, enquiry, &answer, task, judgement).await,
            Err(objection) => Some(objection.into()),
        };
    }
    judgement.answer = Some(answer);
}

/// What to ask the Critic, or why there is no need to.
fn task(session: &Session<'_>, enquiry: &Enquiry, answer: &Answer, cited: usize) -> Result<&'static str, &'static str> {
    let original = enquiry.candidates.iter().find(|issue| Some(issue.number) == answer.duplicate_of);
    match (answer.action, answer.closure) {
        _ if answer.evidence.len() < cited => Err("a citation is false"),
        (Action::Respond, _) | (_, Some(Closure::OutOfScope)) if cited == 0 => Err("it cites nothing"),
        (Action::Respond, _) => Ok(RESPOND),
        _ if enquiry.kind != EnquiryKind::Triage => Err("only a new issue can be closed"),
        (_, None) => Err("it gives no ground for closing"),
        (_, Some(Closure::Spam)) => Ok(SPAM),
        (_, Some(Closure::OutOfScope)) => Ok(OUT_OF_SCOPE),
        (_, Some(Closure::Duplicate)) => match original {
            None => Err("it names no known original"),
            Some(original) if !original.open => Err("the original is closed, so this may be a regression"),
            // Only the newer of two can be the duplicate, so there is never a cycle.
            Some(original) if session.dossier.run.item.number().is_some_and(|own| own < original.number) => {
                Err("the other issue is newer")
            }
            Some(_) => Ok(DUPLICATE),
        },
    }
}

async fn objection(
    session: &Session<'_>,
    enquiry: &Enquiry,
    answer: &Answer,
    task: &str,
    judgement: &mut Judgement,
) -> Option<String> {
    let (dossier, codebase) = (&session.dossier, &session.codebase);
    let mut excerpts: Vec<String> = Vec::new();
    for quote in &answer.evidence {
        let path = evidence::resolve(codebase, &quote.path).unwrap_or_default();
        let excerpt = clip(&codebase.excerpt(&path, quote.side, quote.line..=quote.line), MAX_EXCERPT_CHARS);
        if !excerpts.contains(&excerpt) {
            excerpts.push(excerpt);
        }
    }
    let original =
        enquiry.candidates.iter().filter(|issue| task == DUPLICATE && Some(issue.number) == answer.duplicate_of);
    let opening = context::join([
        context::setting(dossier),
        context::story("What was opened", dossier),
        context::conversation("The thread. Its last message is the one being answered", &enquiry.conversation),
        context::section("The supposed original", &context::join(original.map(context::issue))),
        context::untrusted("The cited code", "code", &context::join(excerpts)),
        context::section("The claim", &envelope("claim", &answer.text)),
        context::section("Your task", task),
    ]);
    let (result, work) = verdict::ask(session, &dossier.settings.models.issue, vec![opening]).await;
    judgement.work.push(work);
    let floor = if answer.action == Action::Close { MIN_CLOSING_CONFIDENCE } else { 0 };
    match result {
        Ok(verdict) if verdict.upheld && verdict.confidence >= dossier.settings.review.min_confidence.max(floor) => {
            None
        }
        Ok(verdict) => Some(format!("the Critic did not uphold it: {}", verdict.challenge)),
        Err(failure) => {
            judgement.failures.push(failure);
            Some("the Critic could not check it".into())
        }
    }
}
