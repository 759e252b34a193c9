//! The second half of a shard: code checks the evidence, then a fresh agent tries to disprove each claim.

mod answer;
mod candidate;
mod evidence;
mod findings;
mod verdict;

use std::time::Instant;

use shadow_agents::Workbench;
use shadow_domain::{
    Result,
    agent::FailureKind,
    artifact::Stamp,
    dossier::Task,
    stages::CriticInput,
    verdict::{Investigation, Judgement},
};

pub async fn run(workbench: &Workbench, input: CriticInput, deadline: Option<Instant>) -> Result<Stamp> {
    let slot = input.dossier.judgement(input.shard, &input.investigation);
    if let Some(stamp) = slot.existing(&workbench.store).await? {
        return Ok(stamp);
    }
    let Investigation { findings, summary, answer, failure, events, work } =
        input.dossier.investigation(input.shard).load(&workbench.store, &input.investigation).await?;
    let mut session = workbench.open(&input.dossier, deadline).await?;
    let mut judgement =
        Judgement { summary, failures: failure.into_iter().collect(), events, work, ..Judgement::default() };
    let task = session.task(input.shard)?.clone();
    if matches!(task, Task::Recheck(_) | Task::Dispute { .. })
        || (matches!(task, Task::Hunt(_)) && !findings.is_empty())
    {
        judgement.events.extend(session.withhold_flagged_prose().await);
    }
    match &task {
        // The reply is what there was to weigh.
        Task::Dispute { .. } if !judgement.events.is_empty() => {
            judgement.failures.push(FailureKind::Guardrail.because(""))
        }
        Task::Checks => {
            judgement.upheld =
                findings.into_iter().map(|finding| candidate::anchored(&session.codebase, finding)).collect()
        }
        Task::Hunt(hunt) => findings::judge(&session, hunt, findings, &mut judgement).await,
        Task::Recheck(open) => findings::recheck(&session, open, &mut judgement).await,
        Task::Dispute { id, finding, conversation, .. } => {
            findings::weigh(&session, id, finding, conversation, &mut judgement).await
        }
        Task::Answer(enquiry) => {
            if let Some(answer) = answer {
                answer::judge(&session, enquiry, answer, &mut judgement).await;
            }
        }
    }
    session.save(&slot, &judgement).await
}
