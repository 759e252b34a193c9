//! Stand-ins for time, Secrets Manager, Step Functions and CloudWatch.

use std::{
    collections::BTreeMap,
    sync::{
        Mutex,
        atomic::{AtomicI64, Ordering},
    },
    time::Duration,
};

use async_trait::async_trait;
use serde_json::Value;
use shadow_domain::{
    Repo, Result,
    clock::SystemClock,
    dossier::SubjectKind,
    metrics::{Metric, Metrics},
    store::{Clock, Executions, Secrets},
};

/// Real time plus what a story has skipped. A sleep is recorded, and takes a five-hundredth of its length.
#[derive(Default)]
pub struct FakeClock {
    skipped: AtomicI64,
    pub slept: Mutex<Vec<Duration>>,
}

impl FakeClock {
    pub fn skip(&self, seconds: i64) {
        self.skipped.fetch_add(seconds, Ordering::Relaxed);
    }
}

#[async_trait]
impl Clock for FakeClock {
    fn now(&self) -> i64 {
        SystemClock.now() + self.skipped.load(Ordering::Relaxed)
    }

    async fn sleep(&self, duration: Duration) {
        self.slept.lock().unwrap().push(duration);
        tokio::time::sleep(duration / 500).await;
    }
}

#[derive(Default)]
pub struct FakeSecrets(Mutex<BTreeMap<String, String>>);

impl FakeSecrets {
    pub fn set(&self, name: &str, value: &str) {
        self.0.lock().unwrap().insert(name.into(), value.into());
    }
}

#[async_trait]
impl Secrets for FakeSecrets {
    async fn get(&self, name: &str) -> Result<Option<String>> {
        Ok(self.0.lock().unwrap().get(name).cloned())
    }
}

/// Each name's input, until the story takes it to run. A name starts once.
#[derive(Default)]
pub struct FakeExecutions(Mutex<BTreeMap<String, Option<String>>>);

impl FakeExecutions {
    pub fn take_all(&self) -> Vec<(String, Value)> {
        let names: Vec<String> = self.0.lock().unwrap().keys().cloned().collect();
        names.iter().filter_map(|name| self.take(name)).collect()
    }

    pub fn take(&self, name: &str) -> Option<(String, Value)> {
        let input = self.0.lock().unwrap().get_mut(name)?.take()?;
        Some((name.into(), serde_json::from_str(&input).unwrap()))
    }
}

#[async_trait]
impl Executions for FakeExecutions {
    async fn start(&self, name: &str, input: String) -> Result<()> {
        self.0.lock().unwrap().entry(name.into()).or_insert(Some(input));
        Ok(())
    }
}

#[derive(Default)]
pub struct FakeMetrics(Mutex<Vec<(Metric, f64)>>);

impl FakeMetrics {
    pub fn total(&self, metric: Metric) -> f64 {
        self.0.lock().unwrap().iter().filter(|(recorded, _)| *recorded == metric).map(|(_, value)| value).sum()
    }
}

#[async_trait]
impl Metrics for FakeMetrics {
    async fn record(&self, _repo: &Repo, _pipeline: SubjectKind, values: &[(Metric, f64)]) {
        self.0.lock().unwrap().extend(values);
    }
}
