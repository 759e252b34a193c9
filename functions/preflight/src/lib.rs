//! Decides what a run is for, and gathers all that the later stages need from GitHub and from earlier runs.

mod attributes;
pub mod command;
mod conversation;
mod exclusions;
mod fetch;
mod issue;
mod knowledge;
mod limits;
pub mod material;
mod pull;
mod related;
mod risk;
mod rules;
pub mod scope;
mod selection;
mod shards;
mod spending;
mod threads;
mod visit;

use std::sync::Arc;

use shadow_domain::{
    ErrorKind, Request, Result, Trigger,
    artifact::{Stamp, dossier_slot},
    clock,
    dossier::{Dossier, Intent},
    github::Connector,
    settings::{Environment, Settings},
    stages::{DossierRef, PreflightInput, Prepared, Run},
    store::{Blobs, Secrets, Store},
};

pub use issue::screen;
pub use spending::fund;
use visit::Visit;

#[derive(Clone)]
pub struct Preflight {
    pub store: Store,
    pub github: Arc<dyn Connector>,
    /// Where custom prompts are kept.
    pub secrets: Option<Arc<dyn Secrets>>,
    /// The bucket of the knowledge base.
    pub knowledge: Option<Arc<dyn Blobs>>,
    pub environment: Environment,
    /// Off: only the built-in checks run.
    pub with_model: bool,
}

impl Preflight {
    pub async fn run(&self, input: PreflightInput) -> Result<Prepared> {
        let request = Request::parse(&input.request)?;
        let run =
            Run { repo: request.repo.clone(), item: request.item(), head: String::new(), execution: input.execution };
        match dossier_slot(&run, input.round).existing(&self.store).await? {
            Some(stamp) => prepared(&self.store, &run, input.round, stamp).await,
            None => {
                let stage = Self { environment: self.environment.for_repo(&request.repo)?, ..self.clone() };
                seal(&self.store, &stage.decide(run, &request, input.round).await?, input.round).await
            }
        }
    }

    async fn decide(&self, run: Run, request: &Request, round: u32) -> Result<Dossier> {
        let settings = Settings::load(&self.environment, None)?.settings;
        let refusal = if settings.operator.disabled {
            Some("SHADOW_DISABLED is on".to_string())
        } else if !self.environment.serves(&run.repo) {
            Some(format!("{} is not among the allowed repositories", run.repo))
        } else {
            None
        };
        let mut dossier = Dossier::new(run, clock::day(self.store.clock.now()), settings, Intent::Answer);
        (dossier.trigger, dossier.force) = (request.trigger.clone(), request.force);
        dossier.request = Some(request.clone());
        match refusal {
            // Somebody at the console is waiting to hear why nothing happened.
            Some(why) if request.trigger == Trigger::Manual => Err(ErrorKind::Input.because(why)),
            Some(why) => Ok(Dossier { intent: Intent::Ignore(why), ..dossier }),
            None => Visit::start(self, request, round, dossier).await?.finish().await,
        }
    }
}

/// Stores a dossier, and says what the state machine does next.
pub async fn seal(store: &Store, dossier: &Dossier, round: u32) -> Result<Prepared> {
    let stamp = dossier_slot(&dossier.run, round).save(store, dossier, dossier.settings.operator.retention()).await?;
    prepared(store, &dossier.run, round, stamp).await
}

/// Goes by what is stored, which may be an earlier attempt's.
async fn prepared(store: &Store, run: &Run, round: u32, stamp: Stamp) -> Result<Prepared> {
    let dossier = dossier_slot(run, round).load(store, &stamp).await?;
    if let Intent::Ignore(why) | Intent::Skip(why) = &dossier.intent {
        tracing::info!(why, "nothing to review");
    }
    Ok(Prepared {
        shards: (0..dossier.tasks.len() as u32).collect(),
        concurrency: dossier.settings.operator.concurrency,
        wait_seconds: if let Intent::Settle(seconds) = dossier.intent { seconds } else { 0 },
        dossier: DossierRef { run: dossier.run, round, stamp },
    })
}
