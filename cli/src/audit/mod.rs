//! What is known of one run, whether a stack or this process ran it, as text and as a page.

mod agents;
mod artifacts;
pub mod history;
pub mod page;
mod recorder;
pub mod repository;
mod stamps;
pub mod text;
mod timeline;
mod words;

use serde::Serialize;
use shadow_domain::{
    Request, Result,
    agent::{FailureKind, Usage},
    audit::Audit,
    dossier::{Intent, Subject},
    plan::Write,
    report::{Outcome, Report},
    store::Store,
    verdict::{Answer, Verdict},
};

pub use agents::Agent;
pub use artifacts::{Artifacts, Checked, Condition};
pub use recorder::Recorder;
pub use stamps::Stamps;
pub use timeline::{Span, Timeline};

/// How the execution stands, which says nothing of how its review went.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Running,
    Succeeded,
    #[default]
    Failed,
    Aborted,
    TimedOut,
}

/// A run as whatever drove it remembers it. None of this comes from the store.
#[derive(Default, Serialize)]
pub struct Execution {
    pub name: String,
    pub status: Status,
    /// As in `2027-01-02T10:00:00Z`.
    pub started: String,
    pub millis: u64,
    /// `None` for a mistyped input, and for a checkout on disk.
    pub request: Option<Request>,
    pub error: Option<String>,
    pub timeline: Timeline,
    #[serde(skip)]
    pub stamps: Stamps,
}

/// Holds nothing from an artifact that does not match its stamp.
#[derive(Default, Serialize)]
pub struct Run {
    #[serde(flatten)]
    pub execution: Execution,
    pub subject: Option<Subject>,
    #[serde(skip)]
    intent: Option<Intent>,
    pub dry_run: bool,
    /// `None` without a plan. `report` then holds what the shards had found.
    pub outcome: Option<Outcome>,
    pub report: Report,
    pub audit: Option<Audit>,
    pub answer: Option<Answer>,
    pub objection: Option<String>,
    /// Verdicts on findings that were posted earlier, by their ids.
    pub rulings: Vec<(String, Verdict)>,
    pub judged: u32,
    pub overturned: u32,
    pub writes: Vec<Write>,
    /// Of every round.
    pub agents: Vec<Agent>,
    pub artifacts: Vec<Checked>,
}

impl Run {
    pub async fn read(store: &Store, execution: Execution) -> Result<Self> {
        let Artifacts { rounds, checked } = Artifacts::load(store, &execution.stamps).await?;
        let dry_run = execution.request.as_ref().is_some_and(|request| request.dry_run);
        let mut run = Self { execution, dry_run, artifacts: checked, ..Self::default() };
        let mut dropped = Vec::new();
        for round in rounds {
            run.agents.extend(Agent::all_of(&round));
            run.conclude(round);
            dropped.append(&mut run.report.dropped);
        }
        run.report.dropped = dropped;
        run.report.usage = run.agents.iter().map(|agent| agent.usage).sum();
        Ok(run)
    }

    pub fn usage(&self) -> Usage {
        self.report.usage
    }

    /// Whether any of its results could be read. If not, a count of zero would be a guess.
    pub fn has_results(&self) -> bool {
        self.outcome.is_some() || !self.agents.is_empty()
    }

    /// A later round replaces the conclusions of an earlier one.
    fn conclude(&mut self, mut round: artifacts::Round) {
        let mut report = Report { head: round.head, ..Report::default() };
        let mut judgements = Vec::new();
        for shard in round.shards {
            report.failures.extend(shard.error.map(|error| FailureKind::Stage.because(error)));
            match shard.judgement {
                Some(judgement) => judgements.push(judgement),
                None => {
                    let candidates = shard.investigation.iter().flat_map(|investigation| &investigation.findings);
                    report.dropped.extend(candidates.map(|finding| finding.dropped("no verdict on it is known")));
                }
            }
        }
        self.rulings = judgements.iter().flat_map(|judgement| judgement.rulings.clone()).collect();
        if let Some(plan) = round.plans.pop().flatten() {
            (self.judged, self.overturned) = (plan.judged, plan.overturned);
            (self.outcome, self.audit) = (Some(plan.report.status), Some(plan.audit));
            (self.answer, self.objection, self.writes) = (plan.answer, plan.objection, plan.writes);
            report = plan.report;
        } else {
            // Only the reporter records which build ran.
            let audit = |dossier| Audit { version: String::new(), ..Audit::of(dossier, &judgements, None) };
            (self.outcome, self.audit, self.writes) = (None, round.dossier.as_ref().map(audit), Vec::new());
            (self.judged, self.overturned, self.answer, self.objection) = (0, 0, None, None);
            report.notices.extend(round.dossier.iter().flat_map(|dossier| dossier.notices.clone()));
            for judgement in judgements {
                self.judged += judgement.judged;
                self.overturned += judgement.overturned;
                self.answer = self.answer.take().or(judgement.answer);
                self.objection = self.objection.take().or(judgement.objection);
                report.findings.extend(judgement.upheld);
                report.dropped.extend(judgement.dropped);
                report.failures.extend(judgement.failures);
            }
        }
        if let Some(dossier) = round.dossier {
            report.base.clone_from(&dossier.subject.base);
            self.dry_run |= dossier.settings.bot.dry_run;
            (self.subject, self.intent) = (Some(dossier.subject), Some(dossier.intent));
        }
        self.report = report;
    }
}

pub fn timestamp(seconds: i64) -> String {
    jiff::Timestamp::from_second(seconds).unwrap_or_default().to_string()
}
