//! Recorded replies in place of a model. A recording is a JSON list, in which the first entry that fits wins:
//!
//! ```json
//! [{"finish": "submit_verdict", "opening_contains": "off by one", "turn": 1,
//!   "reply": [{"text": "Let me look."}, {"tool": "read_file", "input": {"path": "a.py"}}]}]
//! ```
//!
//! `opening_contains` may be left out, and so may `turn`, which counts from 1.

use std::{
    cmp::Reverse,
    sync::{Arc, Mutex, PoisonError},
};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Block, CallError, Message, Price, Provider, Reply, Request, Stop, Tokens, ToolCall};

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    finish: String,
    #[serde(default)]
    opening_contains: String,
    #[serde(default = "first_turn")]
    turn: usize,
    reply: Vec<Part>,
    #[serde(default, skip_serializing_if = "is_complete")]
    stop: Stop,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = r#"a reply is a list of {"tool", "input"} and {"text"}"#)]
enum Part {
    Tool { tool: String, input: Value },
    Text { text: String },
}

fn first_turn() -> usize {
    1
}

fn is_complete(stop: &Stop) -> bool {
    *stop == Stop::Complete
}

fn opening_and_turn(request: &Request<'_>) -> (String, usize) {
    (request.messages.first().map(Message::text).unwrap_or_default(), request.messages.len().div_ceil(2))
}

/// Uses no tokens and costs nothing.
pub struct Replay {
    entries: Vec<Entry>,
}

impl Replay {
    pub fn from_json(json: &str) -> Result<Self, serde_json::Error> {
        Ok(Self { entries: serde_json::from_str(json)? })
    }
}

#[async_trait::async_trait]
impl Provider for Replay {
    async fn complete(&self, request: &Request<'_>) -> Result<Reply, CallError> {
        let ((opening, turn), finish) = (opening_and_turn(request), request.finish);
        let entry = (self.entries.iter())
            .find(|entry| entry.finish == finish && entry.turn == turn && opening.contains(&entry.opening_contains))
            .ok_or_else(|| CallError::rejected(format!("no recorded reply fits turn {turn} of this {finish} agent")))?;
        let blocks = entry.reply.iter().cloned().enumerate().map(|(index, part)| match part {
            Part::Text { text } => Block::Text(text),
            Part::Tool { tool, input } => {
                Block::ToolCall(ToolCall { id: format!("replay_{turn}_{index}"), name: tool, input })
            }
        });
        Ok(Reply { blocks: blocks.collect(), stop: entry.stop, tokens: Tokens::default() })
    }

    fn price(&self, _model: &str) -> Price {
        Price::FREE
    }
}

/// Passes calls on to a provider and keeps its replies, without their reasoning.
pub struct Recorder {
    inner: Arc<dyn Provider>,
    /// Each with its whole opening.
    entries: Mutex<Vec<Entry>>,
}

impl Recorder {
    pub fn new(inner: Arc<dyn Provider>) -> Self {
        Self { inner, entries: Mutex::default() }
    }

    /// What [`Replay::from_json`] reads. An opening is cut down to what tells it from its siblings, so that a
    /// recording outlives small changes to the rest, such as today's date.
    pub fn to_json(&self) -> String {
        let mut whole = self.entries.lock().unwrap_or_else(PoisonError::into_inner).clone();
        // An opening that contains another must be tried before it.
        whole.sort_by_cached_key(|entry| {
            (entry.finish.clone(), Reverse(entry.opening_contains.len()), entry.opening_contains.clone(), entry.turn)
        });
        let entries = whole.iter().map(|entry| Entry { opening_contains: mark(entry, &whole).into(), ..entry.clone() });
        format!("{:#}\n", json!(entries.collect::<Vec<_>>()))
    }
}

/// The last line that no sibling's opening holds, or else the whole opening.
fn mark<'a>(entry: &'a Entry, all: &[Entry]) -> &'a str {
    let opening = &entry.opening_contains;
    let siblings = || all.iter().filter(|other| other.finish == entry.finish && other.opening_contains != *opening);
    let mut candidates = [""].into_iter().chain(opening.lines().rev());
    candidates.find(|line| siblings().all(|other| !other.opening_contains.contains(line))).unwrap_or(opening)
}

#[async_trait::async_trait]
impl Provider for Recorder {
    async fn complete(&self, request: &Request<'_>) -> Result<Reply, CallError> {
        let reply = self.inner.complete(request).await?;
        let parts = reply.blocks.iter().cloned().filter_map(|block| match block {
            Block::Text(text) => Some(Part::Text { text }),
            Block::ToolCall(call) => Some(Part::Tool { tool: call.name, input: call.input }),
            _ => None,
        });
        let (opening_contains, turn) = opening_and_turn(request);
        let entry =
            Entry { finish: request.finish.into(), opening_contains, turn, reply: parts.collect(), stop: reply.stop };
        self.entries.lock().unwrap_or_else(PoisonError::into_inner).push(entry);
        Ok(reply)
    }

    fn price(&self, model: &str) -> Price {
        self.inner.price(model)
    }
}
