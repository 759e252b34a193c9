//! What the Investigator and the Critic share: the opened run, the way to start an agent on it, and the parts of
//! prompts and replies that both use.

pub mod context;
mod gated;
mod guard;
pub mod submission;

use std::{
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use futures::lock::Mutex;
use serde_json::Value;
use shadow_checks::Checked;
use shadow_code::Codebase;
use shadow_domain::{
    ErrorKind, Result,
    agent::{Failure, FailureKind, ToolSpec, Work},
    artifact::{Slot, Stamp},
    dossier::{Dossier, Task},
    prompts::Prompt,
    stages::DossierRef,
    store::Store,
    watch::Watch,
};
use shadow_model::{Agent, Effort, Limits, Provider};
use shadow_snapshot::Snapshot;

/// Left for storing the artifact before Lambda's own deadline.
const WIND_DOWN: Duration = Duration::from_secs(30);

pub struct Workbench {
    pub store: Store,
    provider: Option<Arc<dyn Provider>>,
    /// The last run opened. Its shards, in one process or one warm function, share the snapshot and its symbols.
    opened: Mutex<Option<Opened>>,
    scanning: Mutex<()>,
}

#[derive(Clone)]
struct Opened {
    reference: DossierRef,
    dossier: Arc<Dossier>,
    codebase: Arc<Codebase>,
    checked: Arc<OnceLock<Checked>>,
}

pub struct Session<'a> {
    workbench: &'a Workbench,
    pub dossier: Arc<Dossier>,
    pub codebase: Arc<Codebase>,
    checked: Arc<OnceLock<Checked>>,
    deadline: Instant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Investigator,
    Critic,
}

impl Role {
    /// Also its stage's.
    fn name(self) -> &'static str {
        match self {
            Self::Investigator => "investigator",
            Self::Critic => "critic",
        }
    }
}

pub struct Assignment<'a> {
    pub role: Role,
    pub model: &'a str,
    pub prompts: &'a [Prompt],
    pub finish: &'a ToolSpec,
    /// The first message in parts. Those that sibling agents share come first, so that they are cached.
    pub opening: Vec<String>,
}

impl Workbench {
    pub fn new(store: Store, provider: Option<Arc<dyn Provider>>) -> Self {
        Self { store, provider, opened: Mutex::default(), scanning: Mutex::default() }
    }

    /// `hard_deadline` is Lambda's.
    pub async fn open(&self, reference: &DossierRef, hard_deadline: Option<Instant>) -> Result<Session<'_>> {
        let mut opened = self.opened.lock().await;
        let current = match opened.take().filter(|known| known.reference == *reference) {
            Some(known) => known,
            None => {
                let dossier = reference.load(&self.store).await?;
                let snapshot =
                    dossier.snapshot.as_ref().ok_or_else(|| ErrorKind::Integrity.because("the run has no snapshot"))?;
                let snapshot = Snapshot::load(&*self.store.blobs, snapshot).await?;
                let codebase = Codebase::new(snapshot, dossier.change.clone(), dossier.settings.codebase.clone());
                Opened {
                    reference: reference.clone(),
                    dossier: dossier.into(),
                    codebase: codebase.into(),
                    checked: Arc::default(),
                }
            }
        };
        let Opened { dossier, codebase, checked, .. } = opened.insert(current).clone();
        let allowed = Instant::now() + Duration::from_secs(dossier.settings.operator.wall_clock_seconds.min(86_400));
        let deadline =
            hard_deadline.and_then(|hard| hard.checked_sub(WIND_DOWN)).map_or(allowed, |hard| hard.min(allowed));
        Ok(Session { workbench: self, dossier, codebase, checked, deadline })
    }
}

impl Session<'_> {
    pub fn task(&self, shard: u32) -> Result<&Task> {
        self.dossier
            .tasks
            .get(shard as usize)
            .ok_or_else(|| ErrorKind::Integrity.because(format!("the run has no shard {shard}")))
    }

    /// The result of the built-in checks.
    pub fn checked(&self) -> &Checked {
        self.checked.get_or_init(|| shadow_checks::run(&self.codebase, &self.dossier.settings.review))
    }

    pub async fn save<T>(&self, slot: &Slot<T>, artifact: &T) -> Result<Stamp>
    where
        T: serde::Serialize + serde::de::DeserializeOwned,
    {
        slot.save(&self.workbench.store, artifact, self.dossier.settings.operator.retention()).await
    }

    /// Runs one fresh agent to its end.
    pub async fn ask<T>(
        &self,
        assignment: Assignment<'_>,
        accept: impl Fn(&Value) -> Result<T, String> + Send + Sync,
    ) -> (Result<T, Failure>, Work) {
        let Some(provider) = self.workbench.provider.as_deref() else {
            return (Err(FailureKind::Unavailable.because("no model is configured")), Work::default());
        };
        let (dossier, operator) = (&*self.dossier, &self.dossier.settings.operator);
        let (nudge, max_turns, max_tool_calls, max_output_tokens) = match assignment.role {
            Role::Investigator => {
                (Prompt::INVESTIGATOR_COMMIT, operator.investigator_turns, operator.investigator_tool_calls, 16_000)
            }
            Role::Critic => (Prompt::CRITIC_COMMIT, operator.critic_turns, operator.critic_tool_calls, 8_000),
        };
        let investigator = assignment.role == Role::Investigator;
        let knowledge = context::section(
            "What the operator knows about this project",
            dossier.knowledge.as_deref().filter(|_| investigator).unwrap_or_default(),
        );
        let tools = Arc::new(gated::GatedTools::new(self.codebase.clone(), assignment.role.name()));
        let agent = Agent {
            provider,
            model: assignment.model,
            system: &context::join([dossier.prompts.system(assignment.prompts), knowledge]),
            toolbox: Some(tools.clone()),
            finish: assignment.finish,
            nudge: dossier.prompts.text(nudge),
            limits: Limits { max_turns, max_tool_calls, max_output_tokens, deadline: self.deadline },
            effort: Effort::Medium,
            supervisor: &Watch { store: &self.workbench.store, dossier, investigator },
        };
        let opening: Vec<String> = assignment.opening.into_iter().filter(|part| !part.is_empty()).collect();
        let (result, work) = agent.run(&opening, accept).await;
        (result, Work { gate: tools.decisions(), ..work })
    }
}
