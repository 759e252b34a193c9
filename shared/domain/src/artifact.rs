//! Stamped artifacts: what one stage hands to the next.
//!
//! A stamp covers the body and all that it is bound to. It travels in the execution's state, never beside the
//! body, so writing to the table is not enough to forge one.

use std::{marker::PhantomData, time::Duration};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    ErrorKind, FORMAT, Result, digest,
    dossier::Dossier,
    plan::Plan,
    stages::{DossierRef, Run, ShardResult},
    store::{self, Store},
    to_json,
    verdict::{Investigation, Judgement},
};

/// DynamoDB's items hold 400 KB, and escaping the body adds to it.
const MAX_INLINE_BYTES: usize = 150_000;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Stamp(pub String);

/// The place of one artifact.
pub struct Slot<T> {
    stage: &'static str,
    run: Run,
    index: u32,
    parents: Vec<Stamp>,
    kind: PhantomData<fn() -> T>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Body {
    Inline(String),
    Blob(String),
}

/// A dossier's slot is known before its head is, so that a retried preflight finds its own artifact.
/// The dossier holds its [`Run`], and [`DossierRef::load`] compares the head.
pub fn dossier_slot(run: &Run, round: u32) -> Slot<Dossier> {
    Slot::new("preflight", &Run { head: String::new(), ..run.clone() }, round, Vec::new())
}

impl DossierRef {
    pub async fn load(&self, store: &Store) -> Result<Dossier> {
        let slot = dossier_slot(&self.run, self.round);
        let dossier = slot.load(store, &self.stamp).await?;
        if dossier.run == self.run { Ok(dossier) } else { Err(slot.refusal("belongs to another head")) }
    }

    pub fn investigation(&self, shard: u32) -> Slot<Investigation> {
        Slot::new("investigator", &self.run, shard, vec![self.stamp.clone()])
    }

    pub fn judgement(&self, shard: u32, investigation: &Stamp) -> Slot<Judgement> {
        Slot::new("critic", &self.run, shard, vec![self.stamp.clone(), investigation.clone()])
    }

    pub fn plan(&self, round: u32, shards: &[ShardResult]) -> Slot<Plan> {
        let judgements = shards.iter().filter_map(|shard| match shard {
            ShardResult::Judged { judgement, .. } => Some(judgement.clone()),
            ShardResult::Failed { .. } => None,
        });
        Slot::new("reporter", &self.run, round, [self.stamp.clone()].into_iter().chain(judgements).collect())
    }
}

impl<T: Serialize + DeserializeOwned> Slot<T> {
    fn new(stage: &'static str, run: &Run, index: u32, parents: Vec<Stamp>) -> Self {
        Self { stage, run: run.clone(), index, parents, kind: PhantomData }
    }

    /// The stamp of what an earlier attempt of this stage stored here.
    pub async fn existing(&self, store: &Store) -> Result<Option<Stamp>> {
        Ok(self.body(store).await?.map(|body| self.stamp(&body)))
    }

    /// Stores `value` unless another attempt got there first, and returns the stamp of what is stored.
    pub async fn save(&self, store: &Store, value: &T, keep: Duration) -> Result<Stamp> {
        let json = to_json(value);
        let stamp = self.stamp(json.as_bytes());
        let body = if json.len() <= MAX_INLINE_BYTES {
            Body::Inline(json)
        } else {
            let key = format!("{}/{}/{}", self.stage, self.run.repo.key(), stamp.0);
            store.blobs.put(&key, json.into()).await?;
            Body::Blob(key)
        };
        if store.write(&self.key(), 0, &body, Some(keep)).await? {
            return Ok(stamp);
        }
        self.existing(store).await?.ok_or_else(|| self.refusal("is missing"))
    }

    pub async fn load(&self, store: &Store, stamp: &Stamp) -> Result<T> {
        let body = self.body(store).await?.ok_or_else(|| self.refusal("is missing"))?;
        if self.stamp(&body) != *stamp {
            return Err(self.refusal("does not match its stamp"));
        }
        serde_json::from_slice(&body).map_err(|error| self.refusal(&format!("cannot be read: {error}")))
    }

    async fn body(&self, store: &Store) -> Result<Option<bytes::Bytes>> {
        let key = self.key();
        let Some(record) = store.table.get(&key).await? else { return Ok(None) };
        match store::decode(&key, &record.body)? {
            Body::Inline(json) => Ok(Some(json.into())),
            Body::Blob(key) => store.blobs.get(&key).await,
        }
    }

    fn key(&self) -> String {
        let Run { repo, item, execution, .. } = &self.run;
        let parents = digest::short(&[to_json(&self.parents)]);
        format!("{}#artifact#{}#{}#{execution}#{}#{parents}", self.stage, repo.key(), item.key(), self.index)
    }

    fn stamp(&self, body: &[u8]) -> Stamp {
        let bound = (FORMAT, self.stage, &self.run, self.index, &self.parents, digest::sha256(body));
        Stamp(digest::sha256(to_json(&bound)))
    }

    fn refusal(&self, why: &str) -> crate::Error {
        ErrorKind::Integrity.because(format!("the {} stage's artifact {why}", self.stage))
    }
}
