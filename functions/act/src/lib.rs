//! The only stage that writes to GitHub and Slack.

mod abandon;
mod books;
mod check;
mod lease;
mod leftovers;
mod post;
mod review;
mod slack;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use shadow_domain::{
    ErrorKind, Result, Trigger,
    agent::FailureKind,
    artifact::Stamp,
    dossier::{Dossier, Intent, Scope, SubjectKind},
    github::{Check, Connector, Pull},
    metrics::{Metric, Metrics},
    plan::{Plan, Write},
    settings::Environment,
    stages::{ActInput, MAX_ROUNDS, Next},
    state::ItemState,
    store::{Secrets, Store},
};

use books::Closing;
use post::Poster;

pub struct Act {
    pub store: Store,
    pub github: Arc<dyn Connector>,
    /// Where the Slack URL is kept.
    pub secrets: Option<Arc<dyn Secrets>>,
    pub metrics: Option<Arc<dyn Metrics>>,
    pub environment: Environment,
}

const ENDED_EARLY: &str = "the run ended early";

/// How far an execution got, for `abandon`, which is given no dossier.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
struct Progress {
    /// How to conclude the check that it opened, should it end early.
    check: Option<Check>,
    /// What ended it. The event that follows a failed execution says only that it failed.
    error: Option<String>,
    reported: bool,
}

impl Progress {
    fn key(execution: &str) -> String {
        format!("act#progress#{execution}")
    }
}

impl Act {
    pub async fn run(&self, input: ActInput) -> Result<Next> {
        match input {
            ActInput::Begin { dossier } => self.begin(&dossier.load(&self.store).await?).await.map(|()| Next::Done),
            ActInput::Apply { dossier, shards, round, plan: stamp } => {
                let plan = dossier.plan(round, &shards).load(&self.store, &stamp).await?;
                match self.apply(&dossier.load(&self.store).await?, plan, &stamp).await? {
                    next if next == Next::Done || round + 1 < MAX_ROUNDS => Ok(next),
                    _ => Err(ErrorKind::Operator.because("the item kept changing while its plan was made")),
                }
            }
            ActInput::Abandon { execution, request, error } => {
                self.abandon(&execution, &request, &error).await.map(|()| Next::Done)
            }
        }
    }

    /// Shows that work has started.
    async fn begin(&self, dossier: &Dossier) -> Result<()> {
        let command =
            dossier.cause.as_ref().filter(|cause| cause.is_command && !matches!(dossier.intent, Intent::Ignore(_)));
        // A run that needs no model is over at once, and its check appears concluded.
        let slow = dossier.needs_model() || dossier.trigger == Trigger::CheckRerun;
        let checks = slow && matches!(dossier.intent, Intent::Review(_));
        if dossier.settings.bot.dry_run || (command.is_none() && !checks) {
            return Ok(());
        }
        let poster = Poster::connect(self, &dossier.run, dossier.voice()).await?;
        if let Some(cause) = command {
            post::optional(poster.github.acknowledge(cause.comment).await)?;
        }
        if checks {
            let (key, keep) = (Progress::key(&dossier.run.execution), dossier.settings.operator.retention());
            let check = Some(poster.voice.check_given_up(ENDED_EARLY));
            self.store
                .update(&key, Some(keep), |progress: &mut Progress| {
                    *progress = Progress { check: check.clone(), ..Progress::default() }
                })
                .await?;
            poster.open_check().await?;
        }
        Ok(())
    }

    async fn apply(&self, dossier: &Dossier, plan: Plan, stamp: &Stamp) -> Result<Next> {
        let (repo, kind, posts) = (&dossier.run.repo, dossier.subject.kind, !dossier.settings.bot.dry_run);
        let closing = Closing {
            repo,
            kind,
            operator: &dossier.settings.operator,
            request: dossier.request.as_ref().filter(|_| posts),
            purses: dossier.purse.iter().cloned().collect(),
            obstacle: plan.obstacle,
            counts: books::counts(&plan, kind, posts),
        };
        if posts && !dossier.settings.operator.disabled && self.environment.serves(repo) {
            self.conclude_leftovers(dossier).await?;
        }
        let mut result = Ok(Next::Done);
        if posts && (!plan.writes.is_empty() || plan.state.is_some()) {
            let poster = Poster::connect(self, &dossier.run, dossier.voice()).await?;
            result =
                lease::hold(&self.store, &dossier.run, "apply", self.apply_held(&poster, dossier, plan, stamp)).await;
        }
        match &result {
            Ok(Next::Done | Next::Restart) => self.close_books(closing).await?,
            Err(error) if error.kind != ErrorKind::Busy => self.count(repo, kind, &[(Metric::PostFailures, 1.0)]).await,
            _ => {}
        }
        result
    }

    async fn apply_held(&self, poster: &Poster<'_>, dossier: &Dossier, plan: Plan, stamp: &Stamp) -> Result<Next> {
        let (state, version) =
            self.store.read::<ItemState>(&ItemState::key(&dossier.run.repo, &dossier.run.item)).await?;
        if state.applied.as_ref() == Some(stamp) {
            return Ok(Next::Done);
        }
        match (&dossier.intent, dossier.subject.kind, dossier.run.item.number()) {
            (Intent::Review(scope), SubjectKind::Pull, Some(number)) => {
                let pull = poster.github.pull(number).await?;
                if let Some((why, next)) = overtaken(dossier, scope, &plan, &pull, &state) {
                    return poster.give_up_check(why).await.map(|()| next);
                }
            }
            (Intent::Answer, SubjectKind::Issue, Some(number)) => {
                let closes = plan.writes.iter().any(|write| matches!(write, Write::Close(_)));
                let issue = poster.github.issue(number).await?;
                // Unless it was an earlier attempt at this very plan that closed it.
                let ours = !issue.open && closes && poster.has_posted("closure").await?;
                if !issue.open && !ours {
                    return Ok(Next::Done);
                }
            }
            _ => {}
        }
        if version != plan.built_on {
            return Ok(Next::Replan);
        }
        poster.carry_out(plan, Some(stamp)).await.map(|()| Next::Done)
    }
}

/// Why a review can no longer be posted, and what its execution does then.
fn overtaken(
    dossier: &Dossier,
    scope: &Scope,
    plan: &Plan,
    pull: &Pull,
    state: &ItemState,
) -> Option<(&'static str, Next)> {
    let head = dossier.run.head.as_str();
    let stopped = plan.report.failures.iter().any(|failure| failure.kind == FailureKind::Superseded);
    if !pull.open {
        Some(("the pull request was closed", Next::Done))
    } else if pull.head != head {
        // A push brings its own execution. A person who asked wants an answer, whatever the head is now.
        Some(("a newer commit was pushed", if dossier.trigger.head().is_none() { Next::Restart } else { Next::Done }))
    } else if stopped || ![scope.since.as_deref(), Some(head)].contains(&state.reviewed_head()) {
        // The head went away and came back, or another head's review landed after this one had read the memory.
        Some(("the pull request changed meanwhile, so the review starts again", Next::Restart))
    } else {
        None
    }
}
