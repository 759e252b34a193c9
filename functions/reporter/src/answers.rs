//! Plans for what people have written: an issue, a follow-up or a question.

use shadow_domain::{
    dossier::{Dossier, Enquiry, EnquiryKind, Escalation, Task},
    draft::Draft,
    github::CloseReason,
    plan::Write,
    settings::Closure,
    state::Triage,
    verdict::{Action, Answer, Judgement},
};

/// Counts a reply, or escalates. Preflight looked too, but another reply may have been posted since.
pub(crate) fn may_reply(draft: &mut Draft, dossier: &Dossier) -> bool {
    let within = draft.state.replies < dossier.settings.bot.max_replies;
    if within {
        draft.state.replies += 1;
    } else {
        draft.escalate(&Escalation::TooManyReplies, dossier.cause.as_ref(), "");
    }
    within
}

pub(crate) fn act_on(draft: &mut Draft, dossier: &Dossier, judgement: Option<&Judgement>) {
    let (Some(Task::Answer(enquiry)), Some(judgement)) = (dossier.tasks.first(), judgement) else { return };
    let (voice, failed) = (draft.voice, !judgement.failures.is_empty());
    let mut answer = judgement.answer.clone().unwrap_or_default();
    if answer.action == Action::Respond && judgement.objection.is_some() {
        // They bore out an answer that fell, perhaps because it discussed a vulnerability.
        (answer.evidence, answer.missing) = (Vec::new(), Vec::new());
    }
    let action = if judgement.objection.is_some() || failed { Action::Escalate } else { answer.action };
    let overtaken = match enquiry.kind {
        EnquiryKind::Triage => draft.state.triage.is_some() && !dossier.force,
        EnquiryKind::FollowUp => draft.state.triage != Some(Triage::Answered) || draft.state.paused,
        EnquiryKind::Question => false,
    };
    if overtaken {
        return;
    }
    if !answer.labels.is_empty() && answer.closure != Some(Closure::Spam) {
        draft.writes.push(Write::Labels(answer.labels.clone()));
    }
    match (enquiry.kind, action, &dossier.cause) {
        (EnquiryKind::Question, Action::Respond, Some(cause)) => draft.reply(cause, &voice.answer(&answer)),
        (EnquiryKind::Question, _, Some(cause)) => draft.reply(cause, &voice.no_answer(failed)),
        (EnquiryKind::FollowUp, Action::Respond, Some(cause)) => {
            if may_reply(draft, dossier) {
                draft.reply(cause, &voice.answer(&answer));
            }
        }
        (EnquiryKind::FollowUp, Action::Silent, _) => {}
        (EnquiryKind::FollowUp, Action::Stop, _) => draft.state.paused = true,
        (EnquiryKind::Triage, Action::Respond, _) => {
            draft.state.triage = Some(Triage::Answered);
            draft.writes.push(Write::Comment { thread: None, body: voice.comment("answer", &voice.answer(&answer)) });
        }
        (EnquiryKind::Triage, Action::Close, _) => close(draft, dossier, enquiry, &answer),
        _ if answer.sensitive => draft.escalate(&Escalation::Sensitive, None, ""),
        _ => draft.escalate(
            if failed { &Escalation::Failed } else { &Escalation::Undecided },
            None,
            &voice.head_start(&answer, None),
        ),
    }
}

fn close(draft: &mut Draft, dossier: &Dossier, enquiry: &Enquiry, answer: &Answer) {
    let voice = draft.voice;
    let Some(closure) = answer.closure.filter(|closure| dossier.settings.issues.close.contains(closure)) else {
        return draft.escalate(&Escalation::Undecided, None, &voice.head_start(answer, answer.closure));
    };
    let original = enquiry
        .candidates
        .iter()
        .find(|issue| closure == Closure::Duplicate && Some(issue.number) == answer.duplicate_of);
    draft.state.triage = Some(Triage::Closed);
    draft.writes.push(Write::Comment { thread: None, body: voice.comment("closure", &voice.closing(closure, answer)) });
    draft
        .writes
        .push(Write::Close(original.map_or(CloseReason::NotPlanned, |original| CloseReason::Duplicate(original.id))));
}
