//! OpenAI's chat completions, as Ollama, vLLM and llama.cpp also serve them.

use serde::Deserialize;
use serde_json::{Value, json};
use shadow_domain::agent::FailureKind;

use super::endpoint::{Endpoint, is_loopback};
use crate::{
    Block, CallError, Message, Price, Provider, Reply, Request, Role, Stop, Tokens, ToolCall, conversation::calls_of,
};

pub struct OpenAi {
    endpoint: Endpoint,
}

impl OpenAi {
    pub fn new(base_url: Option<&str>, api_key: Option<&str>) -> Self {
        let api_key = api_key.unwrap_or_default().trim();
        let bearer = format!("Bearer {api_key}");
        let headers: &[_] = if api_key.is_empty() { &[] } else { &[("authorization", &*bearer)] };
        let base_url = base_url.unwrap_or("https://api.openai.com");
        Self { endpoint: Endpoint::new(base_url, "chat/completions", api_key, headers) }
    }

    /// OpenAI's reasoning models refuse the older name, which is the only one that every other server knows.
    fn output_limit_field(&self) -> &'static str {
        let host = self.endpoint.url().and_then(|url| url.host_str()).unwrap_or_default();
        let is_openai = host.ends_with(".openai.com") || host.ends_with(".openai.azure.com");
        if is_openai { "max_completion_tokens" } else { "max_tokens" }
    }
}

#[async_trait::async_trait]
impl Provider for OpenAi {
    async fn complete(&self, request: &Request<'_>) -> Result<Reply, CallError> {
        let tools = request.tools.iter().map(|tool| {
            let function = json!({"name": tool.name, "description": tool.description, "parameters": tool.schema});
            json!({"type": "function", "function": function})
        });
        let system = (!request.system.trim().is_empty()).then(|| json!({"role": "system", "content": request.system}));
        let body = json!({
            "model": request.model,
            self.output_limit_field(): request.max_output_tokens,
            "tools": tools.collect::<Value>(),
            "messages": system.into_iter().chain(request.messages.iter().flat_map(write_message)).collect::<Value>(),
        });
        read_reply(self.endpoint.post(&body).await?, request.messages.len())
    }

    fn price(&self, model: &str) -> Price {
        if self.endpoint.url().is_some_and(is_loopback) { Price::FREE } else { Price::list(model) }
    }
}

fn write_message(message: &Message) -> Vec<Value> {
    let text = message.text();
    if message.role == Role::User {
        let results = message.blocks.iter().filter_map(|block| {
            let Block::ToolResult { id, text, failed } = block else { return None };
            let content = if *failed { format!("Error: {text}") } else { text.clone() };
            Some(json!({"role": "tool", "tool_call_id": id, "content": content}))
        });
        return results.chain((!text.is_empty()).then(|| json!({"role": "user", "content": text}))).collect();
    }
    let mut written = json!({"role": "assistant", "content": text});
    let calls = calls_of(&message.blocks).map(|ToolCall { id, name, input }| {
        json!({"id": id, "type": "function", "function": {"name": name, "arguments": input.to_string()}})
    });
    let calls: Vec<_> = calls.collect();
    if !calls.is_empty() {
        written["tool_calls"] = calls.into();
    }
    if let Some(Block::Reasoning { text, .. }) = message.blocks.first() {
        written["reasoning_content"] = text.as_str().into();
    }
    vec![written]
}

#[derive(Deserialize)]
struct Response {
    choices: Vec<Choice>,
    usage: Option<Usage>,
}

#[derive(Deserialize)]
struct Choice {
    message: Answer,
    finish_reason: Option<String>,
}

#[derive(Deserialize)]
struct Answer {
    content: Option<String>,
    refusal: Option<String>,
    reasoning_content: Option<String>,
    tool_calls: Option<Vec<Call>>,
}

#[derive(Deserialize)]
struct Call {
    id: Option<String>,
    function: Function,
}

#[derive(Deserialize)]
struct Function {
    name: String,
    #[serde(default)]
    arguments: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    prompt_tokens: u32,
    completion_tokens: u32,
    prompt_tokens_details: Option<PromptDetails>,
}

#[derive(Deserialize)]
struct PromptDetails {
    cached_tokens: Option<u32>,
}

/// `position` makes ids for the calls of a server that gives none.
fn read_reply(response: Response, position: usize) -> Result<Reply, CallError> {
    let Some(Choice { message, finish_reason }) = response.choices.into_iter().next() else {
        return Err(CallError::Fatal(FailureKind::Malformed.because("the server's answer held no choices")));
    };
    let refusal = message.refusal.filter(|text| !text.is_empty());
    let stop = match finish_reason.as_deref() {
        _ if refusal.is_some() => Stop::Refused,
        Some("stop" | "tool_calls" | "eos") | None => Stop::Complete,
        Some("length") => Stop::Truncated,
        Some("content_filter") => Stop::Refused,
        Some(_) => Stop::Malformed,
    };
    let calls = message.tool_calls.into_iter().flatten().enumerate().map(|(index, Call { id, function })| {
        let input = match function.arguments {
            Value::String(text) if text.trim().is_empty() => json!({}),
            // Arguments that are not JSON become null, for which the loop asks again.
            Value::String(text) => serde_json::from_str(&text).unwrap_or_default(),
            parsed => parsed,
        };
        let id = id.filter(|id| !id.is_empty()).unwrap_or_else(|| format!("call_{position}_{index}"));
        Block::ToolCall(ToolCall { id, name: function.name, input })
    });
    let reasoning = message.reasoning_content.map(|text| Block::Reasoning { text, signature: None });
    let blocks = reasoning.into_iter().chain(refusal.or(message.content).map(Block::Text)).chain(calls).collect();

    let usage = response.usage.unwrap_or_default();
    // Here the prompt's count includes the cached tokens.
    let cached = usage.prompt_tokens_details.and_then(|details| details.cached_tokens).unwrap_or(0);
    let tokens = Tokens {
        input: usage.prompt_tokens.saturating_sub(cached).into(),
        output: usage.completion_tokens.into(),
        cache_read: cached.into(),
        cache_write: 0,
    };
    Ok(Reply { blocks, stop, tokens })
}
