//! Commands that need no model.

use shadow_domain::{
    Result,
    dossier::{Dossier, Order},
    draft::Draft,
    state::{RepoMemory, Triage},
    store::Store,
};

pub(crate) async fn obey(draft: &mut Draft<'_>, dossier: &Dossier, order: &Order, store: &Store) -> Result<()> {
    let (voice, Some(cause)) = (draft.voice, &dossier.cause) else { return Ok(()) };
    let memory = async || store.read::<RepoMemory>(&RepoMemory::key(&dossier.run.repo)).await.map(|(memory, _)| memory);
    let reply = match order {
        Order::Help => voice.help(),
        Order::Refuse(refusal) => voice.refusal(*refusal),
        Order::ListLessons => voice.lessons(&memory().await?),
        Order::Forget(id) => {
            draft.memory.forget.push(id.clone());
            voice.forgotten(memory().await?.lessons.iter().any(|lesson| lesson.id == *id))
        }
        Order::Pause => {
            draft.state.paused = true;
            draft.summarize(false);
            voice.paused()
        }
        Order::Resume => {
            let state = &mut draft.state;
            (state.paused, state.replies, state.resumed_by) = (false, 0, Some(cause.comment.id()));
            state.triage = state.triage.map(|_| Triage::Answered);
            draft.summarize(false);
            voice.resumed()
        }
        Order::Dismiss => voice.dismissed(),
        Order::Withdraw => {
            draft.state.paused = true;
            return Ok(());
        }
    };
    draft.reply(cause, &reply);
    Ok(())
}
