//! The plan for push-back on a finding.

use shadow_domain::{
    agent::FailureKind,
    dossier::{Dossier, Escalation, Task},
    draft::Draft,
    verdict::Judgement,
};

use crate::{answers::may_reply, ledger};

pub(crate) fn settle(draft: &mut Draft, dossier: &Dossier, judgement: Option<&Judgement>) {
    let (Some(cause), Some(Task::Dispute { id, code_changed, .. })) = (&dossier.cause, dossier.tasks.first()) else {
        return;
    };
    let Some((_, verdict)) = judgement.and_then(|judgement| judgement.rulings.first()) else {
        let flagged = judgement
            .is_some_and(|judgement| judgement.failures.iter().any(|failure| failure.kind == FailureKind::Guardrail));
        return draft.escalate(if flagged { &Escalation::Sensitive } else { &Escalation::Failed }, Some(cause), "");
    };
    // Words alone never take a finding down: the Critic must be sure, and must point at code.
    let falls =
        !verdict.upheld && verdict.confidence >= dossier.settings.review.min_confidence && !verdict.evidence.is_empty();
    if !draft.state.tracked(id).is_some_and(|tracked| tracked.is_open())
        || (verdict.no_objection && !falls)
        || !may_reply(draft, dossier)
    {
        return;
    }
    if falls {
        let text = if *code_changed { draft.voice.fixed(verdict) } else { draft.voice.withdrawn(verdict) };
        draft.reply(cause, &text);
        ledger::close(draft, dossier, id, *code_changed);
        draft.summarize(false);
        draft.conclude_check();
    } else if verdict.upheld {
        draft.reply(cause, &draft.voice.held(verdict));
    } else {
        draft.escalate(&Escalation::Undecided, Some(cause), "");
    }
}
