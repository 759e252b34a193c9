//! Reviews one case, and keeps every candidate with what became of it.

use std::{sync::Arc, time::Instant};

use serde::{Deserialize, Serialize};
use shadow_domain::{
    ErrorKind, Result,
    agent::{Usage, Work},
    dossier::Intent,
    finding::{Dropped, Finding},
    report::{FileReport, Outcome},
    settings::Environment,
    store::Store,
    verdict::{Investigation, Judgement},
};
use shadow_model::Provider;

use super::meter::{Call, Meter};
use crate::{
    local::Checkout,
    model::Model,
    pipeline::{Finished, Pipeline, transient_store},
};

#[derive(Serialize, Deserialize)]
pub struct Reviewed {
    /// In reading order, which says nothing of their fates.
    pub candidates: Vec<Candidate>,
    pub not_reviewed: Vec<FileReport>,
    pub usage: Usage,
    /// The longest chain of model calls of which each waits for the one before.
    pub turns: u64,
    pub millis: u64,
    pub work: Vec<Work>,
    pub calls: Vec<Call>,
}

#[derive(Serialize, Deserialize)]
pub struct Candidate {
    pub fate: Fate,
    /// Why it was dropped.
    pub reason: Option<String>,
    pub finding: Finding,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Posted,
    /// Dropped by code, before it cost a model call.
    EvidenceCheck,
    /// Overturned, or upheld with too little confidence.
    Critic,
}

pub async fn review(
    checkout: &Checkout,
    environment: &Environment,
    model: &Model,
    provider: Arc<dyn Provider>,
    as_push: bool,
) -> Result<Reviewed> {
    let (started, meter) = (Instant::now(), Arc::new(Meter::new(provider)));
    let pipeline = Pipeline::new(transient_store(), Some(meter.clone()));
    let mut dossier = checkout.review(pipeline.store(), environment, model).await?;
    if let Intent::Review(scope) = &mut dossier.intent {
        scope.whole = !as_push;
    }
    let finished = pipeline.examine(&dossier).await?;
    let report = &finished.plan.report;
    if report.status != Outcome::Complete {
        let why = report.failures.first().map_or("it was not complete".into(), ToString::to_string);
        return Err(ErrorKind::Operator.because(format!("the review failed: {why}")));
    }

    let posted = |finding: &Finding| Candidate { fate: Fate::Posted, reason: None, finding: finding.clone() };
    let mut candidates: Vec<_> = report.findings.iter().map(posted).collect();
    let (mut work, mut longest_shard) = (Vec::new(), 0);
    for (investigation, judgement) in shards(pipeline.store(), &finished).await? {
        // The Critic's drops follow those of the checks in code.
        let by_code = judgement.dropped.len().saturating_sub(judgement.overturned as usize);
        candidates.extend(judgement.dropped.iter().enumerate().map(|(index, dropped)| Candidate {
            fate: if index < by_code { Fate::EvidenceCheck } else { Fate::Critic },
            reason: Some(dropped.reason.clone()),
            finding: claim_behind(dropped, &investigation),
        }));
        let (hunting, critics) = judgement.work.split_at(investigation.work.len());
        longest_shard = longest_shard.max(calls_of(hunting).sum::<u64>() + calls_of(critics).max().unwrap_or(0));
        work.extend(judgement.work);
    }
    candidates
        .sort_by_cached_key(|Candidate { finding, .. }| (finding.path.clone(), finding.line, finding.title.clone()));
    let reporting = report.usage.model_calls.saturating_sub(calls_of(&work).sum());
    Ok(Reviewed {
        candidates,
        not_reviewed: report.files.iter().filter(|file| !file.reviewed).cloned().collect(),
        usage: report.usage,
        turns: longest_shard + reporting,
        millis: started.elapsed().as_millis() as u64,
        work,
        calls: meter.calls().clone(),
    })
}

fn calls_of(work: &[Work]) -> impl Iterator<Item = u64> {
    work.iter().map(|work| work.usage.model_calls)
}

async fn shards(store: &Store, finished: &Finished) -> Result<Vec<(Investigation, Judgement)>> {
    let mut shards = Vec::new();
    for shard in 0..finished.dossier.tasks.len() as u32 {
        let missing = || ErrorKind::Integrity.because(format!("shard {shard} left no artifact"));
        let slot = finished.reference.investigation(shard);
        let stamp = slot.existing(store).await?.ok_or_else(missing)?;
        let judged = finished.reference.judgement(shard, &stamp);
        let judgement = judged.load(store, &judged.existing(store).await?.ok_or_else(missing)?).await?;
        shards.push((slot.load(store, &stamp).await?, judgement));
    }
    Ok(shards)
}

/// The evidence check may have moved a claim, but never rewords it.
fn claim_behind(dropped: &Dropped, investigation: &Investigation) -> Finding {
    let titled = investigation.findings.iter().filter(|claim| claim.title == dropped.title);
    let claim = titled.min_by_key(|claim| (claim.path != dropped.path, claim.line.abs_diff(dropped.line)));
    let claim = claim.cloned().unwrap_or_default();
    Finding { path: dropped.path.clone(), line: dropped.line, title: dropped.title.clone(), end_line: None, ..claim }
}
