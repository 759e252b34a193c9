//! Notes the size and the cacheable prefixes of each model request, and none of its text.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};
use shadow_domain::{agent::Failure, digest};
use shadow_model::{Block, CallError, Price, Provider, Reply, Request, Role, Scan};

/// One answered request. Reasoning is left out of its sizes.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Call {
    pub model: String,
    /// The agent, by the tool that it finishes with.
    pub finish: String,
    /// How many of the review's calls had been answered when this one was sent.
    pub sent_after: usize,
    pub request: Prefix,
    /// The shortest first.
    pub cache_points: Vec<Prefix>,
    pub reply_chars: u64,
}

/// The start of a request, in the cache's order: tools, system prompt, messages.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Prefix {
    pub digest: String,
    pub chars: u64,
    /// The model's own earlier turns within it.
    pub replies: u64,
}

impl Prefix {
    fn push(&mut self, bytes: &str, chars: u64) {
        self.digest = digest::short(&[&self.digest, bytes]);
        self.chars += chars;
    }
}

pub struct Meter {
    inner: Arc<dyn Provider>,
    calls: Mutex<Vec<Call>>,
}

impl Meter {
    pub fn new(inner: Arc<dyn Provider>) -> Self {
        Self { inner, calls: Mutex::default() }
    }

    /// In the order in which they were answered.
    pub fn calls(&self) -> MutexGuard<'_, Vec<Call>> {
        self.calls.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait::async_trait]
impl Provider for Meter {
    async fn complete(&self, request: &Request<'_>) -> Result<Reply, CallError> {
        let sent_after = self.calls().len();
        let reply = self.inner.complete(request).await?;
        let (whole, cache_points) = prefixes(request);
        self.calls().push(Call {
            model: request.model.into(),
            finish: request.finish.into(),
            sent_after,
            request: whole,
            cache_points,
            reply_chars: reply.blocks.iter().map(size).sum(),
        });
        Ok(reply)
    }

    fn price(&self, model: &str) -> Price {
        self.inner.price(model)
    }

    async fn flags(&self, scan: &Scan<'_>) -> Result<bool, Failure> {
        self.inner.flags(scan).await
    }
}

/// The whole request, and its part before each cache point.
fn prefixes(request: &Request<'_>) -> (Prefix, Vec<Prefix>) {
    let (mut prefix, mut points) = (Prefix::default(), Vec::new());
    prefix.push(request.model, 0);
    let tools = request.tools.iter().map(|tool| format!("{}{}{}", tool.name, tool.description, tool.schema));
    for text in tools.chain([request.system.into()]) {
        prefix.push(&text, chars(&text));
    }
    points.extend(request.cache_points.map(|_| prefix.clone()));
    for (at, message) in request.messages.iter().enumerate() {
        prefix.replies += u64::from(message.role == Role::Assistant);
        for (within, block) in message.blocks.iter().enumerate() {
            prefix.push(&format!("{at}{block:?}"), size(block));
            if request.caches_after(at, within) {
                points.push(prefix.clone());
            }
        }
    }
    (prefix, points)
}

fn size(block: &Block) -> u64 {
    match block {
        Block::Text(text) | Block::ToolResult { text, .. } => chars(text),
        Block::ToolCall(call) => chars(&call.name) + chars(&call.input.to_string()),
        Block::Reasoning { .. } | Block::RedactedReasoning(_) => 0,
    }
}

fn chars(text: &str) -> u64 {
    text.chars().count() as u64
}
