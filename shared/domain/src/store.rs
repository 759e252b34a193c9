//! Storage, secrets and time, as the stages see them.
//!
//! Every key starts with the name of the one stage that may write it, which IAM enforces.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use bytes::Bytes;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{ErrorKind, FORMAT, Result, digest, to_json};

const UPDATE_ATTEMPTS: u64 = 40;

#[derive(Debug, Clone, PartialEq)]
pub struct Record {
    /// 1 after the first write, and one more after each later one.
    pub version: u64,
    pub body: String,
}

/// Small records, changed by compare-and-swap. Counters, leases and state all rest on that one atomic step.
#[async_trait]
pub trait Table: Send + Sync {
    /// A consistent read.
    async fn get(&self, key: &str) -> Result<Option<Record>>;

    /// Writes version `seen + 1` if the record is still at `seen` (0: absent), and says whether it did.
    /// The record may be removed any time after `expires`, in seconds since the epoch.
    async fn put(&self, key: &str, seen: u64, body: String, expires: Option<i64>) -> Result<bool>;
}

/// Large objects. A key names its content, so writing one twice does no harm.
#[async_trait]
pub trait Blobs: Send + Sync {
    async fn get(&self, key: &str) -> Result<Option<Bytes>>;
    async fn put(&self, key: &str, body: Bytes) -> Result<()>;
}

#[async_trait]
pub trait Secrets: Send + Sync {
    /// `None` when the secret does not exist or holds nothing.
    async fn get(&self, name: &str) -> Result<Option<String>>;
}

#[async_trait]
pub trait Executions: Send + Sync {
    /// Starting a name that already exists succeeds and does nothing.
    async fn start(&self, name: &str, input: String) -> Result<()>;
}

#[async_trait]
pub trait Clock: Send + Sync {
    /// Seconds since the epoch.
    fn now(&self) -> i64;
    async fn sleep(&self, duration: Duration);
}

#[derive(Clone)]
pub struct Store {
    pub table: Arc<dyn Table>,
    pub blobs: Arc<dyn Blobs>,
    pub clock: Arc<dyn Clock>,
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: u32,
    value: T,
}

impl Store {
    /// The value at `key` with its version; the default and 0 when there is none.
    pub async fn read<T: DeserializeOwned + Default>(&self, key: &str) -> Result<(T, u64)> {
        match self.table.get(key).await? {
            Some(record) => Ok((decode(key, &record.body)?, record.version)),
            None => Ok((T::default(), 0)),
        }
    }

    /// Writes `value` if the record is still at version `seen`, and says whether it did.
    pub async fn write<T: Serialize>(&self, key: &str, seen: u64, value: &T, keep: Option<Duration>) -> Result<bool> {
        let expires = keep.map(|keep| self.clock.now() + keep.as_secs() as i64);
        self.table.put(key, seen, encode(value), expires).await
    }

    /// Changes a record atomically. `change` may run several times, and on a value that already holds its own
    /// earlier write, so it must be idempotent.
    pub async fn update<T, R>(&self, key: &str, keep: Option<Duration>, change: impl Fn(&mut T) -> R) -> Result<R>
    where
        T: Serialize + DeserializeOwned + Default + Clone + PartialEq,
    {
        for attempt in 1..=UPDATE_ATTEMPTS {
            let (before, version) = self.read::<T>(key).await?;
            let mut after = before.clone();
            let outcome = change(&mut after);
            if after == before || self.write(key, version, &after, keep).await? {
                return Ok(outcome);
            }
            // Rivals want to write different values, so the value's hash spreads them out.
            let jitter = digest::number(&[to_json(&after)]) % (25 * attempt);
            self.clock.sleep(Duration::from_millis(jitter)).await;
        }
        Err(ErrorKind::Transient.because(format!("too many writers at once on {key}")))
    }
}

/// A record's body: the value with the format's version.
pub fn encode(value: &impl Serialize) -> String {
    to_json(&Stored { format: FORMAT, value })
}

pub fn decode<T: DeserializeOwned>(key: &str, body: &str) -> Result<T> {
    let unreadable = |error| ErrorKind::Integrity.because(format!("the record {key} cannot be read: {error}"));
    let stored: Stored<serde_json::Value> = serde_json::from_str(body).map_err(unreadable)?;
    if stored.format > FORMAT {
        return Err(ErrorKind::Operator.because(format!("{key} was written by a newer Shadow; deploy that version")));
    }
    serde_json::from_value(stored.value).map_err(unreadable)
}
