//! A deployment in bad weather: ingress, executions, the rule that follows a failed one, and upkeep.

use std::{
    ops::Deref,
    sync::{Arc, Mutex},
    task::Poll,
};

use futures::{FutureExt, future::poll_fn};
use serde_json::{Value, json};
use shadow::pipeline::{Ends, Pipeline, Step};
use shadow_domain::{stages::ActInput, store::Store};
use shadow_fake_github::Delivery;
use shadow_fake_slack::FakeSlack;
use shadow_github::GitHub;
use shadow_ingress::Ingress;
use shadow_upkeep::Upkeep;

use super::{
    chaos::{Chaos, Service},
    struck::{Hurried, Struck},
};
use crate::rig::{WEBHOOK_SECRET, World};

/// Lambda makes an asynchronous call three times, a minute and then two minutes apart.
const EVENT_WAITS: [i64; 3] = [0, 60, 120];

pub struct Storm {
    world: World,
    pub chaos: Arc<Chaos>,
    pub slack: FakeSlack,
    /// The deliveries that ingress did not take.
    pub undelivered: Mutex<Vec<Delivery>>,
    ingress: Ingress,
    ends: Ends,
    pipeline: Pipeline,
    upkeep: Upkeep,
}

impl Deref for Storm {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl Storm {
    pub async fn new() -> Self {
        let (mut world, slack, chaos) = (World::new().await, FakeSlack::start().await, Arc::new(Chaos::default()));
        world.environment.set("SHADOW_UPKEEP", "on");
        world.environment.set("SHADOW_SLACK_SECRET_ID", "slack");
        world.secrets.set("slack", slack.url());
        let (for_github, for_slack) = (chaos.clone(), chaos.clone());
        world.github.intercept(move |request| for_github.at_github(request));
        slack.intercept(move || for_slack.at_slack());

        let memory = Arc::new(Struck { inner: world.memory.clone(), chaos: chaos.clone() });
        let secrets = Arc::new(Struck { inner: world.secrets.clone(), chaos: chaos.clone() });
        let executions = Arc::new(Struck { inner: world.executions.clone(), chaos: chaos.clone() });
        let provider = Arc::new(Struck { inner: world.provider.clone(), chaos: chaos.clone() });
        let store =
            Store { table: memory.clone(), blobs: memory.clone(), clock: Arc::new(Hurried(world.clock.clone())) };
        let github =
            Arc::new(GitHub::from_secret(&world.github.api_url(), secrets.clone(), "github", store.clock.clone()));

        let Ends { mut preflight, mut act } = world.ends();
        (preflight.store, preflight.github, preflight.secrets) =
            (store.clone(), github.clone(), Some(secrets.clone() as _));
        (act.store, act.github, act.secrets) = (store.clone(), github.clone(), Some(secrets.clone() as _));
        let mut pipeline = Pipeline::new(store.clone(), Some(provider));
        let (observed, ended, crashing) = (chaos.clone(), chaos.clone(), chaos.clone());
        pipeline.observer = Box::new(move |step| {
            // Shards run side by side, so a call cannot be pinned on one of these two.
            let in_shard = matches!(step, Step::Investigator | Step::Critic);
            observed.weather().stage = if in_shard { "Shards".into() } else { format!("{step:?}") };
        });
        // What the driver reads after the last step is no call of a deployed Shadow.
        pipeline.end_observer = Box::new(move |step, _| {
            if step == Step::Apply {
                ended.weather().stage.clear();
            }
        });
        pipeline.interruption = Box::new(move || {
            let chaos = crashing.clone();
            // It is polled whenever the stage wakes, so it needs no waker.
            poll_fn(move |_| chaos.weather().crash.take().map_or(Poll::Pending, Poll::Ready)).boxed()
        });
        Self {
            ingress: Ingress { secrets, blobs: memory, executions: executions.clone(), ..world.ingress() },
            upkeep: Upkeep { store, github, executions, ..world.upkeeper() },
            ends: Ends { preflight, act },
            undelivered: Mutex::default(),
            pipeline,
            world,
            chaos,
            slack,
        }
    }

    /// A function outside the state machine. `None` if it crashed.
    async fn invoke<T>(&self, stage: &str, function: impl Future<Output = T>) -> Option<T> {
        self.chaos.weather().stage = stage.into();
        tokio::select! {
            biased;
            _ = (self.pipeline.interruption)() => None,
            result = function => Some(result),
        }
    }

    /// A webhook, and all that it starts. Outages end with it.
    pub async fn send(&self, delivery: Delivery) {
        let headers = delivery.headers(WEBHOOK_SECRET);
        let answer = self.invoke("Ingress", self.ingress.receive(&headers, delivery.body.as_ref())).await;
        let status = answer.map_or(502, |answer| answer.status);
        self.github.record_delivery(&delivery.id, status, self.store.clock.now());
        if status != 202 {
            self.undelivered.lock().unwrap().push(delivery);
        }
        self.run_what_started().await;
    }

    /// Upkeep, an hour later, and all that it sets going.
    pub async fn keep_up(&self) {
        self.clock.skip(3600);
        self.invoke("Upkeep", self.upkeep.run(Default::default())).await;
        self.run_what_started().await;
        let asked_for = self.github.app().redelivered;
        let again: Vec<_> =
            self.undelivered.lock().unwrap().extract_if(.., |delivery| asked_for.contains(&delivery.id)).collect();
        for delivery in again {
            self.send(delivery).await;
        }
    }

    async fn run_what_started(&self) {
        for (name, input) in self.executions.take_all() {
            if self.pipeline.execute(&self.ends, &name, &input).await.is_err() {
                self.tell_of_failure(name, input).await;
            }
        }
        self.chaos.weather().outages.clear();
    }

    /// GitHub may stay down through all of it. Shadow's own table must be back by the last attempt.
    async fn tell_of_failure(&self, execution: String, input: Value) {
        let event = ActInput::Abandon { execution, request: json!(input.to_string()), error: "FAILED".into() };
        for wait in EVENT_WAITS {
            self.clock.skip(wait);
            if let Some(Ok(_)) = self.invoke("Abandon", self.ends.act.run(event.clone())).await {
                return;
            }
            self.chaos.weather().outages.retain(|outage| outage.site.service != Service::Table);
        }
    }
}
