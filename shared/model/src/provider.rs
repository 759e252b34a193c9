//! What the loop asks of a provider: one call, tried once.

use std::time::Duration;

use shadow_domain::{
    agent::{Failure, FailureKind, ToolSpec},
    settings::Operator,
};

use crate::{Block, Message, Price, Tokens};

#[async_trait::async_trait]
pub trait Provider: Send + Sync {
    /// Makes one attempt, with no time limit of its own once connected.
    async fn complete(&self, request: &Request<'_>) -> Result<Reply, CallError>;

    fn price(&self, model: &str) -> Price;

    /// Whether a guardrail objects to a text. Only Bedrock has guardrails.
    async fn flags(&self, _scan: &Scan<'_>) -> Result<bool, Failure> {
        Ok(false)
    }
}

pub struct Scan<'a> {
    pub guardrail: &'a str,
    pub version: &'a str,
    pub text: &'a str,
    /// Whether Shadow is about to post the text, rather than read it.
    pub outgoing: bool,
}

impl<'a> Scan<'a> {
    /// `None` where no guardrail is set.
    pub fn of(operator: &'a Operator, text: &'a str, outgoing: bool) -> Option<Self> {
        let (guardrail, version) = (&operator.guardrail_id, &operator.guardrail_version);
        (!guardrail.is_empty()).then_some(Self { guardrail, version, text, outgoing })
    }
}

/// How hard a model should think. A model that has no such setting is sent none.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    Low,
    Medium,
    High,
}

impl Effort {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    pub model: &'a str,
    pub system: &'a str,
    pub tools: &'a [ToolSpec],
    /// The name of the tool that ends the conversation.
    pub finish: &'a str,
    pub messages: &'a [Message],
    /// The blocks that a cache point follows, as (message, block); the system prompt gets one too. `None`: no caching.
    pub cache_points: Option<&'a [(usize, usize)]>,
    pub max_output_tokens: u32,
    pub effort: Effort,
}

impl Request<'_> {
    pub fn caches_after(&self, message: usize, block: usize) -> bool {
        self.cache_points.is_some_and(|points| points.contains(&(message, block)))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Reply {
    pub blocks: Vec<Block>,
    pub stop: Stop,
    pub tokens: Tokens,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    #[default]
    Complete,
    Truncated,
    /// By the model, a content filter or a guardrail.
    Refused,
    /// Also any reason that we do not know: such a reply may be incomplete.
    Malformed,
    ContextExceeded,
}

#[derive(Debug, Clone, PartialEq)]
pub enum CallError {
    /// Worth another attempt.
    Transient {
        detail: String,
        retry_after: Option<Duration>,
    },
    /// The request went out and no answer came. Worth another attempt, and the provider may bill both.
    Unanswered(String),
    /// Worth another attempt without cache points.
    CacheRefused(String),
    Fatal(Failure),
}

/// No provider has a status for it, so each one's words are matched.
const CONTEXT_PHRASES: [&str; 5] = ["is too long", "context length", "context window", "context size", "context limit"];

impl CallError {
    pub(crate) fn transient(detail: String) -> Self {
        Self::Transient { detail, retry_after: None }
    }

    pub(crate) fn rejected(detail: impl std::fmt::Display) -> Self {
        Self::Fatal(FailureKind::Rejected.because(detail))
    }

    /// `advice` tells the operator what to check. It goes first, since a long detail is clipped.
    pub(crate) fn from_status(status: u16, message: &str, retry_after: Option<&str>, advice: &str) -> Self {
        let detail = format!("HTTP {status}: {message}");
        let message = message.to_lowercase();
        if matches!(status, 408 | 424 | 429 | 500..) {
            let retry_after = retry_after.and_then(|seconds| seconds.parse().ok()).map(Duration::from_secs);
            Self::Transient { detail, retry_after }
        } else if status == 413 || CONTEXT_PHRASES.iter().any(|phrase| message.contains(phrase)) {
            Self::Fatal(FailureKind::ContextExceeded.because(detail))
        } else if ["cache", "caching"].iter().any(|word| message.contains(word)) {
            Self::CacheRefused(detail)
        } else {
            Self::rejected(format!("{advice} ({detail})"))
        }
    }
}
