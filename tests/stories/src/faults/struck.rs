//! Each service behind [`Chaos`]. GitHub, the model and Slack fail on the wire, so the real clients meet it.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use bytes::Bytes;
use shadow_domain::{
    ErrorKind, Result,
    agent::{Failure, FailureKind},
    store::{Blobs, Clock, Executions, Record, Secrets, Table},
};
use shadow_fake_github::{Fault, Request};
use shadow_fake_model::Reply;
use shadow_fake_slack::Trouble;
use shadow_model::{CallError, Price, Provider, Scan};

use super::chaos::{Blow, Chaos, Service};
use crate::rig::FakeClock;

pub struct Struck<T> {
    pub inner: Arc<T>,
    pub chaos: Arc<Chaos>,
}

async fn suffer<T>(blow: Option<Blow>, call: impl Future<Output = Result<T>>) -> Result<T> {
    match blow {
        None => call.await,
        Some(Blow::Refusal) => Err(ErrorKind::Operator.because("refused")),
        Some(Blow::Error | Blow::Throttle) => Err(ErrorKind::Transient.because("unavailable")),
        Some(Blow::Timeout) => call.await.and(Err(ErrorKind::Transient.because("timed out"))),
        Some(Blow::Crash { .. }) => {
            let result = call.await;
            // The stage is dropped here.
            tokio::task::yield_now().await;
            result
        }
    }
}

/// A key without its item, execution or digest.
fn kind_of(key: &str, separator: char, parts: usize) -> String {
    key.split(separator).take(parts).collect::<Vec<_>>().join(" ")
}

#[async_trait]
impl<T: Table> Table for Struck<T> {
    async fn get(&self, key: &str) -> Result<Option<Record>> {
        suffer(self.chaos.meet(Service::Table, &format!("get {}", kind_of(key, '#', 2))), self.inner.get(key)).await
    }

    async fn put(&self, key: &str, seen: u64, body: String, expires: Option<i64>) -> Result<bool> {
        let put = || self.inner.put(key, seen, body.clone(), expires);
        match self.chaos.meet(Service::Table, &format!("put {}", kind_of(key, '#', 2))) {
            // The SDK repeats a write whose answer is late, and the repeat then fails its condition.
            Some(Blow::Throttle) => put().await.and(put().await),
            blow => suffer(blow, put()).await,
        }
    }
}

#[async_trait]
impl<T: Blobs> Blobs for Struck<T> {
    async fn get(&self, key: &str) -> Result<Option<Bytes>> {
        suffer(self.chaos.meet(Service::Bucket, &format!("get {}", kind_of(key, '/', 1))), self.inner.get(key)).await
    }

    async fn put(&self, key: &str, body: Bytes) -> Result<()> {
        let blow = self.chaos.meet(Service::Bucket, &format!("put {}", kind_of(key, '/', 1)));
        suffer(blow, self.inner.put(key, body)).await
    }
}

#[async_trait]
impl<T: Secrets> Secrets for Struck<T> {
    async fn get(&self, name: &str) -> Result<Option<String>> {
        suffer(self.chaos.meet(Service::Secrets, name), self.inner.get(name)).await
    }
}

#[async_trait]
impl<T: Executions> Executions for Struck<T> {
    async fn start(&self, name: &str, input: String) -> Result<()> {
        suffer(self.chaos.meet(Service::Executions, "start"), self.inner.start(name, input)).await
    }
}

#[async_trait]
impl<T: Provider> Provider for Struck<T> {
    async fn complete(&self, request: &shadow_model::Request<'_>) -> Result<shadow_model::Reply, CallError> {
        self.inner.complete(request).await
    }

    fn price(&self, model: &str) -> Price {
        self.inner.price(model)
    }

    /// The fake flags nothing here, so it is not asked.
    async fn flags(&self, _scan: &Scan<'_>) -> Result<bool, Failure> {
        suffer(self.chaos.meet(Service::Guardrail, "apply"), async { Ok(false) }).await.map_err(|error| {
            if error.kind == ErrorKind::Transient { FailureKind::Unavailable } else { FailureKind::Rejected }
                .because(error)
        })
    }
}

/// Sleeping takes no time and moves the clock, so that a dead function's lease runs out.
pub struct Hurried(pub Arc<FakeClock>);

#[async_trait]
impl Clock for Hurried {
    fn now(&self) -> i64 {
        self.0.now()
    }

    async fn sleep(&self, duration: Duration) {
        self.0.skip(duration.as_secs_f64().ceil() as i64);
        tokio::task::yield_now().await;
    }
}

impl Chaos {
    pub fn at_github(&self, request: &Request) -> Option<Fault> {
        let route = request.path.split('/').filter(|part| !part.contains(|c: char| c.is_ascii_digit()));
        let call = format!("{} {}", request.method, route.collect::<Vec<_>>().join("/"));
        match self.meet(Service::GitHub, &call)? {
            Blow::Refusal => Some(Fault::status(400)),
            Blow::Error => Some(Fault::status(502)),
            Blow::Throttle => Some(Fault::status(429).retry_after(30)),
            Blow::Timeout => Some(Fault::hang_up().after_write()),
            Blow::Crash { .. } => None,
        }
    }

    pub fn at_model(&self, agent: &str, reply: Reply) -> Reply {
        match self.meet(Service::Model, agent) {
            Some(Blow::Refusal) => Reply::http_error(403),
            Some(Blow::Error) => Reply::http_error(503).retry_after(0),
            Some(Blow::Throttle) => Reply::http_error(429).retry_after(0),
            Some(Blow::Timeout) => reply.lost(),
            Some(Blow::Crash { .. }) | None => reply,
        }
    }

    pub fn at_slack(&self) -> Option<Trouble> {
        match self.meet(Service::Slack, "post")? {
            Blow::Refusal => Some(Trouble::Status(404)),
            Blow::Error => Some(Trouble::Status(500)),
            Blow::Throttle => Some(Trouble::Throttle(1)),
            Blow::Timeout => Some(Trouble::ShownButTimedOut),
            Blow::Crash { .. } => None,
        }
    }
}
