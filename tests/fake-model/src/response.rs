//! A scripted reply in each API's own words.

use axum::{
    Json,
    http::{HeaderValue, StatusCode},
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};

use crate::{
    Api, Tokens, models,
    prompt::Prompt,
    reply::{Answer, Stop},
};

/// Ends the id of a tool call that came with reasoning, so that a missing block is noticed.
pub const REASONED: &str = "_reasoned";
/// Valid base64, since Bedrock carries it as bytes.
pub const REDACTED: &str = "aGlkZGVu";

pub fn error(api: Api, status: u16, message: &str, retry_after: Option<u64>) -> Response {
    let (exception, kind) = match status {
        400 => ("ValidationException", "invalid_request_error"),
        401 => ("UnrecognizedClientException", "authentication_error"),
        403 => ("AccessDeniedException", "permission_error"),
        404 => ("ResourceNotFoundException", "not_found_error"),
        408 => ("ModelTimeoutException", "timeout_error"),
        429 => ("ThrottlingException", "rate_limit_error"),
        503 => ("ServiceUnavailableException", "overloaded_error"),
        _ => ("InternalServerException", "api_error"),
    };
    let status = StatusCode::from_u16(status).expect("the script gives a valid status");
    let mut response = match api {
        Api::Bedrock => (status, [("x-amzn-errortype", exception)], Json(json!({"message": message}))).into_response(),
        _ => (status, Json(json!({"type": "error", "error": {"type": kind, "message": message}}))).into_response(),
    };
    if let Some(seconds) = retry_after {
        response.headers_mut().insert("retry-after", seconds.into());
    }
    if status.is_redirection() {
        response.headers_mut().insert("location", HeaderValue::from_static("/v1/messages"));
    }
    response
}

/// `serial` makes the tool calls' ids unique.
pub fn success(prompt: &Prompt, answer: &Answer, tokens: Tokens, serial: usize) -> Response {
    let thinks = models::traits(&prompt.model).always_thinks || !prompt.thinking().0.is_null();
    let signature = (thinks && prompt.api != Api::OpenAi).then(|| prompt.signature(prompt.blocks.len()));
    let suffix = if signature.is_some() { REASONED } else { "" };
    let calls = answer.calls.iter().enumerate();
    let calls =
        calls.map(|(index, (name, input))| (format!("call_{serial}_{index}{suffix}"), &**name, input)).collect();
    let parts = Parts { signature, text: answer.text.as_deref(), calls, stop: answer.stop, tokens };
    let body = match prompt.api {
        Api::Bedrock => converse(parts),
        Api::Anthropic => messages(parts),
        Api::OpenAi => chat(parts),
    };
    Json(body).into_response()
}

struct Parts<'a> {
    /// A model that thinks gives one block with no text and one redacted: the two that are easiest to lose.
    signature: Option<String>,
    text: Option<&'a str>,
    calls: Vec<(String, &'a str, &'a Value)>,
    stop: Stop,
    tokens: Tokens,
}

fn converse(Parts { signature, text, calls, stop, tokens }: Parts<'_>) -> Value {
    let stop = match stop {
        Stop::Complete if calls.is_empty() => "end_turn",
        Stop::Complete => "tool_use",
        Stop::Truncated => "max_tokens",
        Stop::Refusal => "content_filtered",
        Stop::Guardrail => "guardrail_intervened",
        Stop::Malformed => "malformed_tool_use",
        Stop::ContextFull => "model_context_window_exceeded",
    };
    let reasoning = signature.into_iter().flat_map(|signature| {
        [json!({"reasoningText": {"text": "", "signature": signature}}), json!({"redactedContent": REDACTED})]
    });
    let content = (reasoning.map(|block| json!({"reasoningContent": block})))
        .chain(text.map(|text| json!({"text": text})))
        .chain(
            calls.iter().map(|(id, name, input)| json!({"toolUse": {"toolUseId": id, "name": name, "input": input}})),
        );
    json!({
        "output": {"message": {"role": "assistant", "content": content.collect::<Value>()}},
        "stopReason": stop,
        "usage": {
            "inputTokens": tokens.input,
            "outputTokens": tokens.output,
            "cacheReadInputTokens": tokens.cache_read,
            "cacheWriteInputTokens": tokens.cache_write,
            "totalTokens": tokens.input + tokens.output + tokens.cache_read + tokens.cache_write,
        },
        "metrics": {"latencyMs": 1},
    })
}

fn messages(Parts { signature, text, calls, stop, tokens }: Parts<'_>) -> Value {
    let stop = match stop {
        Stop::Complete if calls.is_empty() => "end_turn",
        // This API has no word for a malformed call: the call is simply missing.
        Stop::Complete | Stop::Malformed => "tool_use",
        Stop::Truncated => "max_tokens",
        Stop::Refusal | Stop::Guardrail => "refusal",
        Stop::ContextFull => "model_context_window_exceeded",
    };
    let reasoning = signature.into_iter().flat_map(|signature| {
        let hidden = json!({"type": "redacted_thinking", "data": REDACTED});
        [json!({"type": "thinking", "thinking": "", "signature": signature}), hidden]
    });
    let content = reasoning.chain(text.map(|text| json!({"type": "text", "text": text}))).chain(
        calls.iter().map(|(id, name, input)| json!({"type": "tool_use", "id": id, "name": name, "input": input})),
    );
    json!({
        "type": "message",
        "role": "assistant",
        "content": content.collect::<Value>(),
        "stop_reason": stop,
        "usage": {
            "input_tokens": tokens.input,
            "output_tokens": tokens.output,
            "cache_read_input_tokens": tokens.cache_read,
            "cache_creation_input_tokens": tokens.cache_write,
        },
    })
}

fn chat(Parts { text, calls, stop, tokens, .. }: Parts<'_>) -> Value {
    let call = |id: &str, name: &str, arguments: &str| json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}});
    let mut message = json!({"role": "assistant", "content": text, "refusal": null});
    if !calls.is_empty() {
        message["tool_calls"] = calls.iter().map(|(id, name, input)| call(id, name, &input.to_string())).collect();
    }
    let reason = match stop {
        Stop::Complete if calls.is_empty() => "stop",
        Stop::Complete => "tool_calls",
        Stop::Truncated | Stop::ContextFull => "length",
        Stop::Guardrail => "content_filter",
        Stop::Refusal => {
            message["refusal"] = "I cannot help with that.".into();
            "stop"
        }
        Stop::Malformed => {
            message["tool_calls"] = json!([call("call_broken", "read_file", r#"{"path": "#)]);
            "tool_calls"
        }
    };
    let prompt_tokens = tokens.input + tokens.cache_read + tokens.cache_write;
    json!({
        "object": "chat.completion",
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {
            "prompt_tokens": prompt_tokens,
            "completion_tokens": tokens.output,
            "total_tokens": prompt_tokens + tokens.output,
            "prompt_tokens_details": {"cached_tokens": tokens.cache_read},
        },
    })
}
