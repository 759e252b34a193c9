//! Amazon Bedrock's Converse API.

use std::time::Duration;

use aws_config::SdkConfig;
use aws_sdk_bedrockruntime::{
    Client,
    config::{self, StalledStreamProtectionConfig, http::HttpRequest, retry::RetryConfig, timeout::TimeoutConfig},
    error::{BuildError, ProvideErrorMetadata, SdkError},
    operation::converse::{ConverseError, ConverseOutput, builders::ConverseFluentBuilder},
    types::{self as wire, ContentBlock, ReasoningContentBlock, StopReason, SystemContentBlock},
};
use serde_json::{Value, json};
use shadow_domain::{
    agent::{Failure, ToolSpec},
    with_causes,
};

use super::{document, guardrail};
use crate::{Block, CallError, Price, Provider, Reply, Request, Role, Scan, Stop, Tokens, ToolCall, catalog};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Bedrock {
    client: Client,
}

impl Bedrock {
    /// Retries and time limits in `config` are dropped: the loop has its own, and a model can think for minutes.
    pub fn new(config: &SdkConfig) -> Self {
        let timeouts = TimeoutConfig::disabled().into_builder().connect_timeout(CONNECT_TIMEOUT).build();
        let config = config::Builder::from(config)
            .retry_config(RetryConfig::disabled())
            .timeout_config(timeouts)
            .stalled_stream_protection(StalledStreamProtectionConfig::disabled());
        Self { client: Client::from_conf(config.build()) }
    }

    fn converse(&self, request: &Request<'_>) -> Result<ConverseFluentBuilder, BuildError> {
        let cache_point = wire::CachePointBlock::builder().r#type(wire::CachePointType::Default).build()?;
        let max_tokens = request.max_output_tokens.try_into().unwrap_or(i32::MAX);
        let tools = request.tools.iter().map(tool).collect::<Result<_, _>>()?;
        let mut call = (self.client.converse().model_id(request.model))
            .inference_config(wire::InferenceConfiguration::builder().max_tokens(max_tokens).build())
            .tool_config(wire::ToolConfiguration::builder().set_tools(Some(tools)).build()?);
        if !request.system.trim().is_empty() {
            call = call.system(SystemContentBlock::Text(request.system.into()));
            if request.cache_points.is_some() {
                call = call.system(SystemContentBlock::CachePoint(cache_point.clone()));
            }
        }
        for (index, message) in request.messages.iter().enumerate() {
            let mut sent = wire::Message::builder().role(match message.role {
                Role::User => wire::ConversationRole::User,
                Role::Assistant => wire::ConversationRole::Assistant,
            });
            for (position, block) in message.blocks.iter().enumerate() {
                sent = sent.content(write_block(block)?);
                if request.caches_after(index, position) {
                    sent = sent.content(ContentBlock::CachePoint(cache_point.clone()));
                }
            }
            call = call.messages(sent.build()?);
        }
        if catalog::is_adaptive(request.model) {
            call = call
                .additional_model_request_fields(document::from_json(&json!({"thinking": {"type": "adaptive"}})))
                .output_config(wire::OutputConfig::builder().effort(request.effort.name()).build());
        }
        Ok(call)
    }
}

#[async_trait::async_trait]
impl Provider for Bedrock {
    async fn complete(&self, request: &Request<'_>) -> Result<Reply, CallError> {
        if self.client.config().region().is_none() {
            return Err(CallError::rejected("no AWS region is set: set AWS_REGION, for example to us-east-1"));
        }
        let call = self.converse(request).map_err(CallError::rejected)?;
        let output = call.customize().map_request(sort_keys).send().await;
        output.map(read_reply).map_err(|error| read_error(&error, request.model))
    }

    fn price(&self, model: &str) -> Price {
        Price::on_bedrock(model)
    }

    async fn flags(&self, scan: &Scan<'_>) -> Result<bool, Failure> {
        guardrail::flags(&self.client, scan).await
    }
}

/// The SDK writes a document's keys in hash order, and the cache needs the same bytes from every turn, agent and
/// process. This runs before signing.
fn sort_keys(mut request: HttpRequest) -> Result<HttpRequest, serde_json::Error> {
    let mut body: Value = serde_json::from_slice(request.body().bytes().unwrap_or_default())?;
    body.sort_all_objects();
    let body = body.to_string();
    request.headers_mut().insert("content-length", body.len().to_string());
    *request.body_mut() = body.into();
    Ok(request)
}

fn tool(spec: &ToolSpec) -> Result<wire::Tool, BuildError> {
    let schema = wire::ToolInputSchema::Json(document::from_json(&spec.schema));
    let spec = wire::ToolSpecification::builder().name(&spec.name).description(&spec.description).input_schema(schema);
    Ok(wire::Tool::ToolSpec(spec.build()?))
}

fn write_block(block: &Block) -> Result<ContentBlock, BuildError> {
    Ok(match block {
        Block::Text(text) => ContentBlock::Text(text.clone()),
        Block::Reasoning { text, signature } => {
            let reasoning = wire::ReasoningTextBlock::builder().text(text).set_signature(signature.clone());
            ContentBlock::ReasoningContent(ReasoningContentBlock::ReasoningText(reasoning.build()?))
        }
        Block::RedactedReasoning(data) => {
            ContentBlock::ReasoningContent(ReasoningContentBlock::RedactedContent(data.clone().into()))
        }
        Block::ToolCall(ToolCall { id, name, input }) => {
            let call = wire::ToolUseBlock::builder().tool_use_id(id).name(name).input(document::from_json(input));
            ContentBlock::ToolUse(call.build()?)
        }
        Block::ToolResult { id, text, failed } => {
            let result = wire::ToolResultBlock::builder()
                .tool_use_id(id)
                .content(wire::ToolResultContentBlock::Text(text.clone()))
                .set_status(failed.then_some(wire::ToolResultStatus::Error));
            ContentBlock::ToolResult(result.build()?)
        }
    })
}

fn read_reply(output: ConverseOutput) -> Reply {
    let count = |tokens: i32| u64::try_from(tokens).unwrap_or(0);
    let tokens = output.usage.map_or_else(Tokens::default, |usage| Tokens {
        input: count(usage.input_tokens),
        output: count(usage.output_tokens),
        cache_read: usage.cache_read_input_tokens.map_or(0, count),
        cache_write: usage.cache_write_input_tokens.map_or(0, count),
    });
    let stop = match output.stop_reason {
        StopReason::EndTurn | StopReason::ToolUse | StopReason::StopSequence => Stop::Complete,
        StopReason::MaxTokens => Stop::Truncated,
        StopReason::ContentFiltered | StopReason::GuardrailIntervened => Stop::Refused,
        StopReason::ModelContextWindowExceeded => Stop::ContextExceeded,
        _ => Stop::Malformed,
    };
    let blocks = match output.output {
        Some(wire::ConverseOutput::Message(message)) => message.content.into_iter().filter_map(read_block).collect(),
        _ => Vec::new(),
    };
    Reply { blocks, stop, tokens }
}

/// Other kinds answer features that we never ask for.
fn read_block(block: ContentBlock) -> Option<Block> {
    Some(match block {
        ContentBlock::Text(text) => Block::Text(text),
        ContentBlock::ReasoningContent(ReasoningContentBlock::ReasoningText(reasoning)) => {
            Block::Reasoning { text: reasoning.text, signature: reasoning.signature }
        }
        ContentBlock::ReasoningContent(ReasoningContentBlock::RedactedContent(data)) => {
            Block::RedactedReasoning(data.into_inner())
        }
        ContentBlock::ToolUse(call) => {
            Block::ToolCall(ToolCall { id: call.tool_use_id, name: call.name, input: document::to_json(call.input) })
        }
        _ => return None,
    })
}

fn read_error(error: &SdkError<ConverseError>, model: &str) -> CallError {
    let causes = with_causes(error);
    if let Some(response) = error.raw_response().filter(|response| !response.status().is_success()) {
        let status = response.status().as_u16();
        let advice = match status {
            401 | 403 => format!("check the AWS credentials, their bedrock:InvokeModel right, and access to {model}"),
            _ => format!("check that {model} is a model or inference profile of this region, and takes tools"),
        };
        let retry_after = response.headers().get("retry-after");
        return CallError::from_status(status, error.message().unwrap_or(&causes), retry_after, &advice);
    }
    // The SDK reports missing credentials as one more failure to send.
    if ["credential", "identity", "auth scheme"].iter().any(|word| causes.to_lowercase().contains(word)) {
        let advice = "no usable AWS credentials: set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
        return CallError::rejected(format!("{advice} ({causes})"));
    }
    match error {
        SdkError::ConstructionFailure(_) => CallError::rejected(causes),
        // The SDK has no kind for a connection that was never made.
        SdkError::DispatchFailure(_) if causes.contains("(Connect)") => CallError::transient(causes),
        _ => CallError::Unanswered(causes),
    }
}
