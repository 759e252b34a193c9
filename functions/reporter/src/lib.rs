//! Turns verdicts and the item's earlier state into a plan.

mod account;
mod answers;
mod coverage;
mod dispute;
mod guard;
mod ledger;
mod obstacle;
mod orders;
mod placement;
mod review;

use std::{sync::Arc, time::Instant};

use shadow_domain::{
    ErrorKind, Result,
    agent::FailureKind,
    artifact::Stamp,
    audit::Audit,
    dossier::{Dossier, Intent},
    draft::Draft,
    plan::Plan,
    report::{Outcome, Report},
    stages::{ReporterInput, ShardResult},
    state::ItemState,
    store::Store,
    verdict::Judgement,
};
use shadow_model::Provider;

pub struct Reporter {
    pub store: Store,
    pub provider: Option<Arc<dyn Provider>>,
}

impl Reporter {
    pub async fn run(&self, input: ReporterInput, deadline: Option<Instant>) -> Result<Stamp> {
        let slot = input.dossier.plan(input.round, &input.shards);
        if let Some(stamp) = slot.existing(&self.store).await? {
            return Ok(stamp);
        }
        let dossier = input.dossier.load(&self.store).await?;
        let judgements = self.judgements(&input, dossier.tasks.len()).await?;
        let plan = self.plan(&dossier, judgements, deadline).await?;
        slot.save(&self.store, &plan, dossier.settings.operator.retention()).await
    }

    /// One for each task. A shard that left none counts as failed.
    async fn judgements(&self, input: &ReporterInput, tasks: usize) -> Result<Vec<Judgement>> {
        let judgement = async |index: u32| {
            let failed =
                |detail: &str| Judgement { failures: vec![FailureKind::Stage.because(detail)], ..Judgement::default() };
            let result = input
                .shards
                .iter()
                .find(|(ShardResult::Judged { shard, .. } | ShardResult::Failed { shard, .. })| *shard == index);
            match result {
                Some(ShardResult::Judged { investigation, judgement, .. }) => {
                    input.dossier.judgement(index, investigation).load(&self.store, judgement).await
                }
                // Nothing else from a run that somebody has tampered with deserves trust.
                Some(ShardResult::Failed { error, .. }) if error == ErrorKind::Integrity.name() => {
                    Err(ErrorKind::Integrity.because(format!("shard {index} refused an artifact")))
                }
                Some(ShardResult::Failed { error, .. }) => Ok(failed(error)),
                None => Ok(failed("the shard left no result")),
            }
        };
        futures::future::try_join_all((0..tasks as u32).map(judgement)).await
    }

    async fn plan(&self, dossier: &Dossier, mut judgements: Vec<Judgement>, deadline: Option<Instant>) -> Result<Plan> {
        let (state, version) =
            self.store.read::<ItemState>(&ItemState::key(&dossier.run.repo, &dossier.run.item)).await?;
        let (mut summary, wording) = match dossier.intent {
            Intent::Review(_) => account::word(self, dossier, &state, &judgements, deadline).await,
            _ => (None, None),
        };
        self.screen(dossier, &mut judgements, &mut summary).await?;
        let judgements = judgements.as_slice();
        let audit = Audit::of(dossier, judgements, option_env!("SHADOW_COMMIT"));
        let work: Vec<_> = judgements.iter().flat_map(|judgement| judgement.work.clone()).chain(wording).collect();
        let failures: Vec<_> = judgements.iter().flat_map(|judgement| judgement.failures.clone()).collect();
        let mut report = Report {
            status: if failures.is_empty() { Outcome::Complete } else { Outcome::Failed },
            base: dossier.subject.base.clone(),
            head: dossier.run.head.clone(),
            notices: dossier.notices.iter().cloned().chain(audit.notices()).collect(),
            summary,
            failures,
            ..Report::default()
        };
        let done_before = state.has_handled(&dossier.trigger);
        let mut draft = Draft::new(dossier.voice(), state);
        let first = judgements.first();
        let obstacle = obstacle::of(dossier, &report.failures);
        let retrying = obstacle::is_retried(dossier, obstacle);
        if matches!(dossier.intent, Intent::Review(_) | Intent::Escalate(_)) {
            draft.state.retrying = retrying;
        }
        let reviews = matches!(dossier.intent, Intent::Review(_));
        // A review closes its dismissed findings itself, once it knows which were fixed.
        let dismissed = !done_before && !reviews && draft.dismiss(&dossier.dismissals);
        if dismissed && dossier.subject.open {
            draft.summarize(false);
            draft.conclude_check();
        }
        match &dossier.intent {
            // A twin of this execution got there first, after this one had opened a check.
            Intent::Review(_) if done_before => draft.conclude_check(),
            _ if done_before => {}
            Intent::Settle(_) => {}
            // The next attempt will answer, and nobody needs to be called in for that.
            Intent::Dispute | Intent::Answer if retrying => {}
            Intent::Ignore(why) => report.notices.push(format!("Nothing was done: {why}.")),
            Intent::Skip(why) => {
                report.notices.push(format!("Nothing was reviewed: {why}."));
                report.findings = review::open_findings(&draft.state);
                draft.set_check(draft.voice.check_skipped(&draft.state, why), dismissed)
            }
            Intent::Escalate(escalation) => {
                report.status = Outcome::Failed;
                report.notices.push(draft.voice.escalation(escalation));
                report.files = coverage::unreviewed(dossier, escalation.explain().1);
                draft.escalate(escalation, dossier.cause.as_ref(), "");
            }
            Intent::Review(scope) => {
                review::plan(&mut draft, dossier, scope, judgements, &mut report);
            }
            Intent::Obey(order) => orders::obey(&mut draft, dossier, order, &self.store).await?,
            Intent::Dispute => dispute::settle(&mut draft, dossier, first),
            Intent::Answer => answers::act_on(&mut draft, dossier, first),
        }
        let passive = matches!(dossier.intent, Intent::Ignore(_) | Intent::Settle(_) | Intent::Skip(_));
        let idle = done_before || (passive && !dismissed);
        if let Some(occasion) = dossier.trigger.occasion().filter(|_| !retrying) {
            draft.state.mark_handled(occasion);
        }
        report.usage = work.iter().map(|work| work.usage).sum();
        let plan = draft.finish(version);
        let (answer, objection) =
            first.map(|first| (first.answer.clone(), first.objection.clone())).unwrap_or_default();
        let judged = judgements.iter().map(|judgement| judgement.judged).sum();
        let overturned = judgements.iter().map(|judgement| judgement.overturned).sum();
        Ok(Plan {
            state: plan.state.filter(|_| !idle),
            report,
            work,
            answer,
            objection,
            judged,
            overturned,
            audit,
            obstacle,
            ..plan
        })
    }
}
