//! The first half of a shard: the built-in checks, a hunt for defects, or a proposed answer.

mod answer;
mod findings;
mod hunt;
mod lenses;

use std::time::Instant;

use shadow_agents::Workbench;
use shadow_domain::{Result, artifact::Stamp, dossier::Task, stages::InvestigatorInput, verdict::Investigation};

pub async fn run(workbench: &Workbench, input: InvestigatorInput, deadline: Option<Instant>) -> Result<Stamp> {
    let slot = input.dossier.investigation(input.shard);
    if let Some(stamp) = slot.existing(&workbench.store).await? {
        return Ok(stamp);
    }
    let session = workbench.open(&input.dossier, deadline).await?;
    let investigation = match session.task(input.shard)? {
        Task::Checks => Investigation { findings: session.checked().findings.clone(), ..Investigation::default() },
        Task::Hunt(hunt) => hunt::run(&session, hunt).await,
        Task::Answer(enquiry) => answer::propose(&session, enquiry).await,
        // The claim is already there, and goes straight to the Critic.
        Task::Recheck(_) | Task::Dispute { .. } => Investigation::default(),
    };
    session.save(&slot, &investigation).await
}
