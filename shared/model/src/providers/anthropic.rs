//! Anthropic's Messages API.

use serde::Deserialize;
use serde_json::{Value, json};

use super::endpoint::Endpoint;
use crate::{Block, CallError, Price, Provider, Reply, Request, Role, Stop, Tokens, ToolCall, catalog};

pub struct Anthropic {
    endpoint: Endpoint,
}

impl Anthropic {
    pub fn new(base_url: Option<&str>, api_key: &str) -> Self {
        let api_key = api_key.trim();
        let headers = [("x-api-key", api_key), ("anthropic-version", "2023-06-01")];
        Self { endpoint: Endpoint::new(base_url.unwrap_or("https://api.anthropic.com"), "messages", api_key, &headers) }
    }
}

#[async_trait::async_trait]
impl Provider for Anthropic {
    async fn complete(&self, request: &Request<'_>) -> Result<Reply, CallError> {
        self.endpoint.post(&write_request(request)).await.map(read_reply)
    }

    fn price(&self, model: &str) -> Price {
        Price::list(model)
    }
}

fn write_request(request: &Request<'_>) -> Value {
    let tools = (request.tools.iter())
        .map(|tool| json!({"name": tool.name, "description": tool.description, "input_schema": tool.schema}));
    let messages = request.messages.iter().enumerate().map(|(index, message)| {
        let blocks = message.blocks.iter().enumerate();
        let content = blocks.map(|(position, block)| write_block(block, request.caches_after(index, position)));
        let role = if message.role == Role::User { "user" } else { "assistant" };
        json!({"role": role, "content": content.collect::<Value>()})
    });
    let mut body = json!({
        "model": request.model,
        "max_tokens": request.max_output_tokens,
        "tools": tools.collect::<Value>(),
        "messages": messages.collect::<Value>(),
    });
    if !request.system.trim().is_empty() {
        body["system"] = json!([write_block(&Block::Text(request.system.into()), request.cache_points.is_some())]);
    }
    if catalog::is_adaptive(request.model) {
        body["thinking"] = json!({"type": "adaptive"});
        body["output_config"] = json!({"effort": request.effort.name()});
    }
    body
}

fn write_block(block: &Block, cached: bool) -> Value {
    let mut written = match block {
        Block::Text(text) => json!({"type": "text", "text": text}),
        Block::Reasoning { text, signature } => json!({"type": "thinking", "thinking": text, "signature": signature}),
        Block::RedactedReasoning(data) => json!({"type": "redacted_thinking", "data": String::from_utf8_lossy(data)}),
        Block::ToolCall(call) => json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.input}),
        Block::ToolResult { id, text, failed } => {
            json!({"type": "tool_result", "tool_use_id": id, "content": text, "is_error": failed})
        }
    };
    if cached {
        written["cache_control"] = json!({"type": "ephemeral"});
    }
    written
}

#[derive(Deserialize)]
struct Response {
    content: Vec<Content>,
    stop_reason: Option<String>,
    usage: Usage,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Content {
    Text {
        text: String,
    },
    Thinking {
        thinking: String,
        signature: Option<String>,
    },
    RedactedThinking {
        data: String,
    },
    ToolUse {
        id: String,
        name: String,
        #[serde(default)]
        input: Value,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Usage {
    input_tokens: u32,
    output_tokens: u32,
    cache_read_input_tokens: Option<u32>,
    cache_creation_input_tokens: Option<u32>,
}

fn read_reply(Response { content, stop_reason, usage }: Response) -> Reply {
    let blocks = content.into_iter().filter_map(|content| match content {
        Content::Text { text } => Some(Block::Text(text)),
        Content::Thinking { thinking, signature } => Some(Block::Reasoning { text: thinking, signature }),
        Content::RedactedThinking { data } => Some(Block::RedactedReasoning(data.into_bytes())),
        Content::ToolUse { id, name, input } => Some(Block::ToolCall(ToolCall { id, name, input })),
        Content::Other => None,
    });
    let stop = match stop_reason.as_deref() {
        Some("end_turn" | "tool_use" | "stop_sequence") => Stop::Complete,
        Some("max_tokens") => Stop::Truncated,
        Some("refusal") => Stop::Refused,
        Some("model_context_window_exceeded") => Stop::ContextExceeded,
        _ => Stop::Malformed,
    };
    let tokens = Tokens {
        input: usage.input_tokens.into(),
        output: usage.output_tokens.into(),
        cache_read: usage.cache_read_input_tokens.unwrap_or(0).into(),
        cache_write: usage.cache_creation_input_tokens.unwrap_or(0).into(),
    };
    Reply { blocks: blocks.collect(), stop, tokens }
}
