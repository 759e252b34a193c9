//! Reads what an agent submits. Every field is capped and redacted on its way in.

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use shadow_domain::{agent::ToolSpec, change::Side, finding::Evidence, redact::redact, text::clip};

const MAX_QUOTES: usize = 6;
const MAX_QUOTE_CHARS: usize = 1_500;
pub const MAX_PATH_CHARS: usize = 4_096;

pub fn tool(name: &str, description: &str, required: &[&str], properties: Value) -> ToolSpec {
    let schema = json!({"type": "object", "required": required, "properties": properties});
    ToolSpec { name: name.into(), description: description.into(), schema }
}

pub fn evidence_schema() -> Value {
    json!({"type": "array", "items": {
        "type": "object",
        "required": ["path", "line", "quote"],
        "properties": {"path": {"type": "string"}, "line": {"type": "integer"}, "quote": {"type": "string"}},
    }})
}

/// The error is worded for the model. A null counts as a field left out.
pub fn parse<T: DeserializeOwned>(input: &Value) -> Result<T, String> {
    fn without_nulls(value: &Value) -> Value {
        match value {
            Value::Object(fields) => fields
                .iter()
                .filter(|(_, value)| !value.is_null())
                .map(|(key, value)| (key, without_nulls(value)))
                .collect(),
            Value::Array(items) => items.iter().map(without_nulls).collect(),
            other => other.clone(),
        }
    }
    T::deserialize(without_nulls(input))
        .map_err(|error| clip(&format!("The input does not fit the schema: {error}"), 300))
}

#[derive(Deserialize)]
pub struct Quote {
    path: String,
    line: u32,
    quote: String,
    #[serde(default)]
    side: Side,
}

pub fn evidence(quotes: Vec<Quote>) -> Vec<Evidence> {
    let capped = |Quote { path, line, quote, side }| Evidence {
        path: capped(&path, MAX_PATH_CHARS),
        line,
        // No ellipsis: what is kept must still match the file.
        quote: redact(&quote).chars().take(MAX_QUOTE_CHARS).collect(),
        side,
    };
    quotes.into_iter().take(MAX_QUOTES).map(capped).collect()
}

pub fn confidence(number: f64) -> Result<u8, String> {
    if (1.0..=10.0).contains(&number) {
        Ok(number as u8)
    } else {
        Err("`confidence` is a whole number from 1 to 10.".into())
    }
}

pub fn capped(text: &str, limit: usize) -> String {
    clip(&redact(text), limit)
}
