//! A store that lasts as long as the process, for the CLI.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
};

use async_trait::async_trait;
use bytes::Bytes;

use crate::{
    Result,
    store::{Blobs, Record, Table},
};

#[derive(Default)]
pub struct MemoryStore {
    records: Mutex<BTreeMap<String, Record>>,
    blobs: Mutex<BTreeMap<String, Bytes>>,
}

impl MemoryStore {
    pub fn records(&self) -> MutexGuard<'_, BTreeMap<String, Record>> {
        self.records.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn blobs(&self) -> MutexGuard<'_, BTreeMap<String, Bytes>> {
        self.blobs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl Table for MemoryStore {
    async fn get(&self, key: &str) -> Result<Option<Record>> {
        Ok(self.records().get(key).cloned())
    }

    async fn put(&self, key: &str, seen: u64, body: String, _expires: Option<i64>) -> Result<bool> {
        let mut records = self.records();
        let current = records.get(key).map_or(0, |record| record.version) == seen;
        if current {
            records.insert(key.into(), Record { version: seen + 1, body });
        }
        Ok(current)
    }
}

#[async_trait]
impl Blobs for MemoryStore {
    async fn get(&self, key: &str) -> Result<Option<Bytes>> {
        Ok(self.blobs().get(key).cloned())
    }

    async fn put(&self, key: &str, body: Bytes) -> Result<()> {
        self.blobs().insert(key.into(), body);
        Ok(())
    }
}
