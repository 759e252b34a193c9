//! What a script answers.

use std::time::Duration;

use serde_json::Value;

#[derive(Debug, Clone)]
pub struct Reply {
    pub(crate) outcome: Outcome,
    pub(crate) delay: Duration,
    pub(crate) usage: Option<Tokens>,
    pub(crate) retry_after: Option<u64>,
    pub(crate) lost: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tokens {
    /// Without the cached tokens.
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
}

#[derive(Debug, Clone)]
pub(crate) enum Outcome {
    Answer(Answer),
    Error { status: u16, message: String },
}

#[derive(Debug, Clone)]
pub(crate) struct Answer {
    pub text: Option<String>,
    pub calls: Vec<(String, Value)>,
    pub stop: Stop,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Stop {
    Complete,
    Truncated,
    Refusal,
    Guardrail,
    Malformed,
    ContextFull,
}

impl Reply {
    pub fn tool(name: &str, input: Value) -> Self {
        Self::tools([(name, input)])
    }

    pub fn tools<'a>(calls: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        let calls = calls.into_iter().map(|(name, input)| (name.into(), input)).collect();
        Self::new(Outcome::Answer(Answer { text: None, calls, stop: Stop::Complete }))
    }

    pub fn text(text: &str) -> Self {
        Self::tools([]).saying(text)
    }

    pub fn refusal() -> Self {
        Self::tools([]).edit(|answer| answer.stop = Stop::Refusal)
    }

    pub fn guardrail() -> Self {
        Self::text("Blocked by a guardrail.").edit(|answer| answer.stop = Stop::Guardrail)
    }

    /// Prose that reached the output limit. See [`Reply::cut_off`] for a tool call that did.
    pub fn truncated() -> Self {
        Self::text("Looking at the change, the first").cut_off()
    }

    /// A tool call that the provider could not parse.
    pub fn malformed() -> Self {
        Self::tools([]).edit(|answer| answer.stop = Stop::Malformed)
    }

    pub fn context_full() -> Self {
        Self::tools([]).edit(|answer| answer.stop = Stop::ContextFull)
    }

    pub fn http_error(status: u16) -> Self {
        Self::http_error_saying(status, "a scripted error")
    }

    pub fn http_error_saying(status: u16, message: &str) -> Self {
        Self::new(Outcome::Error { status, message: message.into() })
    }

    /// Text before the tool calls.
    pub fn saying(self, text: &str) -> Self {
        self.edit(|answer| answer.text = Some(text.into()))
    }

    /// Keeps the content, and reports that it reached the output limit.
    pub fn cut_off(self) -> Self {
        self.edit(|answer| answer.stop = Stop::Truncated)
    }

    /// Waits without holding up other requests.
    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// In place of the estimate, which is four bytes a token.
    pub fn usage(self, tokens: Tokens) -> Self {
        Self { usage: Some(tokens), ..self }
    }

    /// An error's `Retry-After` header. Zero spares a test the client's backoff.
    pub fn retry_after(self, seconds: u64) -> Self {
        Self { retry_after: Some(seconds), ..self }
    }

    /// The answer is billed, and the connection closes before it is sent.
    pub fn lost(self) -> Self {
        Self { lost: true, ..self }
    }

    fn new(outcome: Outcome) -> Self {
        Self { outcome, delay: Duration::ZERO, usage: None, retry_after: None, lost: false }
    }

    fn edit(mut self, edit: impl FnOnce(&mut Answer)) -> Self {
        match &mut self.outcome {
            Outcome::Answer(answer) => edit(answer),
            Outcome::Error { .. } => panic!("an HTTP error has no content"),
        }
        self
    }
}

impl Answer {
    pub fn tokens(&self) -> u64 {
        let calls: usize = self.calls.iter().map(|(name, input)| name.len() + input.to_string().len()).sum();
        (calls + self.text.as_ref().map_or(0, String::len)) as u64 / 4 + 1
    }
}
