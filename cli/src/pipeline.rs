//! Drives the stages in one process, in the order and with the retries of the deployed state machine.

use std::{
    pin::pin,
    sync::Arc,
    time::{Duration, Instant},
};

use futures::{
    FutureExt, StreamExt,
    future::{self, BoxFuture, Either},
    stream,
};
use serde_json::Value;
use shadow_act::Act;
use shadow_agents::Workbench;
use shadow_domain::{
    Error, ErrorKind, Result,
    artifact::Stamp,
    clock::SystemClock,
    dossier::Dossier,
    memory_store::MemoryStore,
    plan::Plan,
    stages::{
        ActInput, CriticInput, DossierRef, InvestigatorInput, Next, PreflightInput, Prepared, ReporterInput,
        ShardResult,
    },
    store::Store,
};
use shadow_model::Provider;
use shadow_preflight::Preflight;
use shadow_reporter::Reporter;

const ATTEMPTS: u32 = 4;
const ATTEMPTS_WHILE_BUSY: u32 = 12;

/// Named as the state machine's states are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Preflight,
    Begin,
    Investigator,
    Critic,
    Reporter,
    Apply,
    Abandon,
}

pub struct Pipeline {
    pub workbench: Workbench,
    reporter: Reporter,
    /// Told of each step as it starts.
    pub observer: Box<dyn Fn(Step) + Send + Sync>,
    /// Told of each step as it ends, with when it started.
    pub end_observer: Box<dyn Fn(Step, Instant) + Send + Sync>,
    /// Ends an attempt at a step from outside, as Lambda can. By default, never.
    pub interruption: Box<dyn Fn() -> BoxFuture<'static, Error> + Send + Sync>,
}

/// The stages that reach GitHub.
pub struct Ends {
    pub preflight: Preflight,
    pub act: Act,
}

pub struct Finished {
    pub reference: DossierRef,
    pub dossier: Dossier,
    pub plan: Plan,
    pub shards: Vec<ShardResult>,
    /// With the round in which the plan was made.
    pub plan_stamp: (u32, Stamp),
}

/// A store that ends with the process.
pub fn transient_store() -> Store {
    let memory = Arc::new(MemoryStore::default());
    Store { table: memory.clone(), blobs: memory, clock: Arc::new(SystemClock) }
}

impl Pipeline {
    pub fn new(store: Store, provider: Option<Arc<dyn Provider>>) -> Self {
        let reporter = Reporter { store: store.clone(), provider: provider.clone() };
        Self {
            workbench: Workbench::new(store, provider),
            reporter,
            observer: Box::new(|_| {}),
            end_observer: Box::new(|_, _| {}),
            interruption: Box::new(|| future::pending().boxed()),
        }
    }

    pub fn store(&self) -> &Store {
        &self.workbench.store
    }

    /// The stages between preflight and act, on a dossier that was made from files on disk.
    pub async fn examine(&self, dossier: &Dossier) -> Result<Finished> {
        let mut dossier = dossier.clone();
        shadow_preflight::fund(self.store(), &mut dossier, 0, None).await?;
        let prepared = shadow_preflight::seal(self.store(), &dossier, 0).await?;
        let shards = self.shards(&prepared).await;
        let input = ReporterInput { dossier: prepared.dossier, shards, round: 0 };
        let plan = self.task(Step::Reporter, || self.reporter.run(input.clone(), None)).await?;
        self.finished(input, &plan).await
    }

    /// One whole execution. A failure is reported on the item, and then returned.
    pub async fn execute(&self, ends: &Ends, execution: &str, request: &Value) -> Result<Finished> {
        let result = self.rounds(ends, execution, request).await;
        if let Err(error) = &result {
            let input = ActInput::Abandon {
                execution: execution.into(),
                request: request.clone(),
                error: error.kind.name().into(),
            };
            // The first error is the one to tell, whatever becomes of reporting it.
            let _ = self.task(Step::Abandon, || ends.act.run(input.clone())).await;
        }
        result
    }

    async fn rounds(&self, ends: &Ends, execution: &str, request: &Value) -> Result<Finished> {
        let mut round = 0;
        loop {
            let input = PreflightInput { execution: execution.into(), request: request.clone(), round };
            let prepared = self.task(Step::Preflight, || ends.preflight.run(input.clone())).await?;
            if prepared.wait_seconds > 0 {
                self.store().clock.sleep(Duration::from_secs(prepared.wait_seconds.into())).await;
                round += 1;
                continue;
            }
            let dossier = &prepared.dossier;
            self.task(Step::Begin, || ends.act.run(ActInput::Begin { dossier: dossier.clone() })).await?;
            let shards = self.shards(&prepared).await;
            loop {
                let input = ReporterInput { dossier: dossier.clone(), shards: shards.clone(), round };
                let plan = self.task(Step::Reporter, || self.reporter.run(input.clone(), None)).await?;
                let apply =
                    ActInput::Apply { dossier: dossier.clone(), shards: shards.clone(), round, plan: plan.clone() };
                let next = self.task(Step::Apply, || ends.act.run(apply.clone())).await?;
                round += 1;
                match next {
                    Next::Done => return self.finished(input, &plan).await,
                    Next::Replan => {}
                    Next::Restart => break,
                }
            }
        }
    }

    async fn shards(&self, prepared: &Prepared) -> Vec<ShardResult> {
        let shards = prepared.shards.clone().into_iter().map(|shard| {
            let failed = move |error: Error| ShardResult::Failed { shard, error: error.kind.name().into() };
            self.shard(&prepared.dossier, shard).map(move |result| result.unwrap_or_else(failed)).boxed()
        });
        stream::iter(shards.collect::<Vec<_>>()).buffer_unordered(prepared.concurrency as usize).boxed().collect().await
    }

    async fn shard(&self, dossier: &DossierRef, shard: u32) -> Result<ShardResult> {
        let input = InvestigatorInput { dossier: dossier.clone(), shard };
        let investigation =
            self.task(Step::Investigator, || shadow_investigator::run(&self.workbench, input.clone(), None)).await?;
        let input = CriticInput { dossier: dossier.clone(), shard, investigation: investigation.clone() };
        let judgement = self.task(Step::Critic, || shadow_critic::run(&self.workbench, input.clone(), None)).await?;
        Ok(ShardResult::Judged { shard, investigation, judgement })
    }

    async fn task<T, F: Future<Output = Result<T>>>(&self, step: Step, stage: impl Fn() -> F) -> Result<T> {
        (self.observer)(step);
        let started = Instant::now();
        for attempt in 1.. {
            let result = match future::select((self.interruption)(), pin!(stage())).await {
                Either::Left((error, _)) => Err(error),
                Either::Right((result, _)) => result,
            };
            match result {
                Err(error) if error.kind == ErrorKind::Transient && attempt < ATTEMPTS => {}
                Err(error) if error.kind == ErrorKind::Busy && attempt < ATTEMPTS_WHILE_BUSY => {}
                result => {
                    (self.end_observer)(step, started);
                    return result;
                }
            }
            self.store().clock.sleep(Duration::from_secs(1 << attempt.min(5))).await;
        }
        unreachable!("the attempts are bounded")
    }

    async fn finished(&self, input: ReporterInput, stamp: &Stamp) -> Result<Finished> {
        let ReporterInput { dossier: reference, shards, round } = input;
        let plan = reference.plan(round, &shards).load(self.store(), stamp).await?;
        let dossier = reference.load(self.store()).await?;
        Ok(Finished { reference, dossier, plan, shards, plan_stamp: (round, stamp.clone()) })
    }
}
