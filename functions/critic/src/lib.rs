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
    let Investigation { findings, summary, answer, failure, work } =
        input.dossier.investigation(input.shard).load(&workbench.store, &input.investigation).await?;
    let session = workbench.open(&input.dossier, deadline).await?;
    let mut judgement = Judgement { summary, failures: failure.into_iter().collect(), work, ..Judgement::default() };
    match session.task(input.shard)? {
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
