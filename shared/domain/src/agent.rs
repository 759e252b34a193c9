//! What the agent loop shares with the rest: tools, usage, and the ways an agent can fail.

use std::{fmt, iter::Sum, ops::AddAssign};

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, PartialEq)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub schema: Value,
}

/// Read-only tools. Calls block, and several may run at once.
pub trait Toolbox: Send + Sync {
    fn specs(&self) -> Vec<ToolSpec>;

    /// Either text goes back to the model; an `Err` is marked as an error, never passed off as "no matches".
    /// Both are redacted and of bounded length.
    fn call(&self, name: &str, input: &Value) -> Result<String, String>;
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub model_calls: u64,
    /// Without the cached tokens, which the next two count.
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    pub cost_usd: f64,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.model_calls += other.model_calls;
        self.input_tokens += other.input_tokens;
        self.output_tokens += other.output_tokens;
        self.cache_read_tokens += other.cache_read_tokens;
        self.cache_write_tokens += other.cache_write_tokens;
        self.cost_usd += other.cost_usd;
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(usages: I) -> Self {
        usages.fold(Self::default(), |mut total, usage| {
            total += usage;
            total
        })
    }
}

/// What one agent did, for the audit trail.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Work {
    pub model: String,
    pub usage: Usage,
    pub tool_calls: Vec<ToolCallRecord>,
    /// The gate's audit record for each call that reached it.
    pub gate: Vec<Value>,
    pub millis: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolCallRecord {
    pub name: String,
    /// The input as JSON, redacted and clipped.
    pub input: String,
    pub failed: bool,
}

/// Why some of the work has no result. It is always reported.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    /// For the operator, redacted. It can name accounts and roles, so it is never posted.
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    Refused,
    Truncated,
    Malformed,
    ContextExceeded,
    OutOfTurns,
    Deadline,
    /// Throttled or down, through every retry.
    Unavailable,
    /// A 4xx that a retry cannot cure.
    Rejected,
    /// The head moved or the item was closed.
    Superseded,
    /// The cap for one run.
    SpendingCap,
    /// A daily or monthly cap.
    SharedCap,
    Paused,
    Guardrail,
    /// The stage itself crashed or timed out.
    Stage,
}

impl FailureKind {
    pub fn because(self, detail: impl fmt::Display) -> Failure {
        Failure { kind: self, detail: crate::text::clip(&crate::redact::redact(&detail.to_string()), 600) }
    }
}

/// Fixed words, safe to post.
impl fmt::Display for FailureKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Refused => "the model refused",
            Self::Truncated => "the model's reply was cut off",
            Self::Malformed => "the model's reply was malformed",
            Self::ContextExceeded => "the input did not fit the model's context",
            Self::OutOfTurns => "the model used up its turns without concluding",
            Self::Deadline => "the time limit passed",
            Self::Unavailable => "the model was unavailable",
            Self::Rejected => "the model's provider rejected the request",
            Self::Superseded => "the pull request moved on or was closed",
            Self::SpendingCap => "the spending cap for one run was reached",
            Self::SharedCap => "a daily or monthly spending cap was reached",
            Self::Paused => "the operator paused Shadow",
            Self::Guardrail => "the guardrail flagged some text",
            Self::Stage => "a stage crashed or timed out",
        })
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.detail.is_empty() { self.kind.fmt(f) } else { write!(f, "{}: {}", self.kind, self.detail) }
    }
}

/// Money set aside for one model call.
pub struct Permit {
    pub call: String,
    pub usd: f64,
}

/// Asked around every model call, so that a run can be stopped before it spends more.
#[async_trait::async_trait]
pub trait Supervisor: Send + Sync {
    /// The call can make do with `least_usd`, and cannot cost more than `most_usd`.
    async fn permit(&self, least_usd: f64, most_usd: f64) -> Result<Permit, Failure>;

    /// Follows each permitted call, with what it did cost.
    async fn settle(&self, permit: Permit, cost_usd: f64);
}
