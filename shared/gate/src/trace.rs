//! Recorded calls, as JSON Lines.

use std::path::Path;

use serde::{Deserialize, Deserializer, de::Error};
use serde_json::{Map, Value};

use crate::{Call, taxonomy::decode};

/// The agent of a call that names none.
pub const DEFAULT_AGENT: &str = "default";
/// Seconds since 1970 stay below this until the year 5138; milliseconds have been above it since 1973.
const MAX_SECONDS: f64 = 1e11;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TraceError(String);

impl TraceError {
    /// The JSON is nested too deeply to be read at all.
    pub fn is_too_deep(&self) -> bool {
        self.0.starts_with("recursion limit exceeded")
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(expecting = "an object with risk_category and payload")]
pub struct TracedCall {
    /// A string or a number. A call without one gets its line's number.
    #[serde(default)]
    pub call_id: Value,
    #[serde(default, alias = "task_context", deserialize_with = "text_or_null")]
    pub tool_name: String,
    pub risk_category: String,
    pub payload: Value,
    #[serde(default)]
    pub agent_id: Option<String>,
    /// Seconds since 1970. The file may also hold RFC 3339 text.
    #[serde(default, deserialize_with = "seconds")]
    pub timestamp: Option<f64>,
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

impl TracedCall {
    pub fn call(&self) -> Call<'_> {
        Call {
            agent_id: self.agent_id.as_deref().unwrap_or(DEFAULT_AGENT),
            task_context: &self.tool_name,
            risk_category: &self.risk_category,
            payload: &self.payload,
        }
    }

    /// One call, on any number of lines.
    pub fn parse(bytes: &[u8]) -> Result<Self, TraceError> {
        serde_json::from_str(&decode(bytes).map_err(TraceError)?).map_err(|error| TraceError(error.to_string()))
    }
}

/// Reads a file in UTF-8, or in what its byte order mark says. Blank lines are skipped; a malformed one is an error.
pub fn read_trace(path: &Path) -> Result<Vec<TracedCall>, TraceError> {
    let fault = |what: String| TraceError(format!("trace {}: {what}", path.display()));
    let bytes = std::fs::read(path).map_err(|error| fault(error.to_string()))?;
    let text = decode(&bytes).map_err(fault)?.replace("\r\n", "\n");
    let lines = text.split(['\n', '\r']).map(|line| line.trim_start_matches('\u{FEFF}')).zip(1..);
    let read = |(line, number): (&str, u64)| {
        let mut call: TracedCall = serde_json::from_str(line).map_err(|error| {
            let message = error.to_string();
            let what = message.rsplit_once(" at line ").map_or(message.as_str(), |(what, _)| what);
            fault(format!("line {number}, column {}: {what}. Each line holds one call", error.column()))
        })?;
        if call.call_id.is_null() {
            call.call_id = number.into();
        }
        Ok(call)
    };
    lines.filter(|(line, _)| !line.trim().is_empty()).map(read).collect()
}

fn text_or_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

fn seconds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
    let seconds = match Value::deserialize(deserializer)? {
        Value::Null => return Ok(None),
        Value::String(text) => text.parse::<jiff::Timestamp>().ok().map(|time| time.as_duration().as_secs_f64()),
        other => other.as_f64().filter(|seconds| (0.0..MAX_SECONDS).contains(seconds)),
    };
    let fault = "timestamp is neither seconds since 1970 nor a time with its offset, such as 2026-03-01T09:30:00Z";
    seconds.map(Some).ok_or_else(|| D::Error::custom(fault))
}
