//! A deterministic check between an agent and its tools. Whatever is not an explicit pass is a block.
//!
//! ```
//! use std::sync::Arc;
//!
//! use serde_json::json;
//! use shadow_gate::{Call, Gate, MemorySink, Taxonomy};
//!
//! let trail = Arc::new(MemorySink::default());
//! let gate = Gate::new(Taxonomy::general()).with_audit(trail.clone());
//! let payload = json!({"pattern": "rm -rf /"});
//! let call = Call { agent_id: "critic", task_context: "grep", risk_category: "read_only", payload: &payload };
//! assert!(gate.evaluate(&call).passed);
//! assert_eq!(trail.records().len(), 1);
//! ```

mod audit;
mod gate;
mod history;
mod judge;
mod keywords;
mod payload;
mod rules;
mod scorer;
mod shell;
mod taxonomy;
mod trace;

pub use audit::{AuditRecord, AuditSink, MemorySink, Outcome};
pub use gate::{Call, Decision, Gate, Metadata};
pub use history::Behaviour;
pub use payload::{MAX_PAYLOAD_BYTES, MAX_PAYLOAD_DEPTH, Oversized, payload_hash};
pub use scorer::{AdaptiveScorer, Score, Scorer, StaticScorer};
pub use taxonomy::{Category, CategorySpec, Taxonomy, TaxonomyError, TaxonomySpec};
pub use trace::{DEFAULT_AGENT, TraceError, TracedCall, read_trace};

/// What a scorer or a sink fails with. Its text becomes part of the reason, so it should not quote the payload.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;
