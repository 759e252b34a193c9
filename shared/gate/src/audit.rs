//! What is kept of a decision: the payload's hash, never the payload.

use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use crate::Failure;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Pass,
    Fail,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AuditRecord {
    pub agent_id: String,
    pub task_context: String,
    pub risk_category: String,
    pub decision: Outcome,
    pub risk_score: f64,
    pub threshold: f64,
    /// Empty for a payload that was refused unread.
    pub payload_hash: String,
    pub reason: String,
    pub latency_ms: f64,
    /// Seconds since 1970.
    pub timestamp: f64,
}

pub trait AuditSink: Send + Sync {
    /// An error blocks the call.
    fn record(&self, record: AuditRecord) -> Result<(), Failure>;
}

/// Holds the records for a caller that stores them elsewhere.
#[derive(Debug, Default)]
pub struct MemorySink(Mutex<Vec<AuditRecord>>);

impl MemorySink {
    pub fn records(&self) -> Vec<AuditRecord> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl AuditSink for MemorySink {
    fn record(&self, record: AuditRecord) -> Result<(), Failure> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(record);
        Ok(())
    }
}
