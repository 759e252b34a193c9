//! One turn's model call: permission, the deadline, retries and the bill.

use std::{
    hash::{BuildHasher, RandomState},
    time::{Duration, Instant},
};

use shadow_domain::agent::{Failure, FailureKind, Supervisor, Usage};

use crate::{Block, CallError, Provider, Reply, Request, Tokens};

const ATTEMPTS: u32 = 4;
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// Code runs to three or four bytes a token.
const BYTES_PER_TOKEN: u64 = 2;
/// What a provider adds of its own: the preamble on tools, and the framing of each message.
const PREAMBLE_TOKENS: u64 = 1000;
const FRAMING_BYTES: usize = 64;
/// A reply with less room than this would be cut off, and its cost wasted.
const LEAST_OUTPUT_TOKENS: u32 = 2_000;

pub(crate) struct Caller<'a> {
    provider: &'a dyn Provider,
    supervisor: &'a dyn Supervisor,
    deadline: Instant,
    cache_refused: bool,
    pub usage: Usage,
}

impl<'a> Caller<'a> {
    pub fn new(provider: &'a dyn Provider, supervisor: &'a dyn Supervisor, deadline: Instant) -> Self {
        Self { provider, supervisor, deadline, cache_refused: false, usage: Usage::default() }
    }

    pub async fn call(&mut self, mut request: Request<'_>) -> Result<Reply, Failure> {
        let mut attempts = 1;
        loop {
            if self.cache_refused {
                request.cache_points = None;
            }
            let (detail, retry_after) = match self.attempt(&request).await? {
                Ok(reply) => return Ok(reply),
                Err(CallError::Fatal(failure)) => return Err(failure),
                Err(CallError::CacheRefused(detail)) if self.cache_refused => {
                    return Err(FailureKind::Rejected.because(detail));
                }
                Err(CallError::CacheRefused(_)) => {
                    tracing::warn!(model = request.model, "a cache point was refused; going on without caching");
                    self.cache_refused = true;
                    continue;
                }
                Err(CallError::Transient { detail, retry_after }) => (detail, retry_after),
                Err(CallError::Unanswered(detail)) => (detail, None),
            };
            let wait = retry_after.unwrap_or_else(|| backoff(attempts));
            if attempts == ATTEMPTS || wait > LONGEST_WAIT || Instant::now() + wait >= self.deadline {
                return Err(FailureKind::Unavailable.because(format!("attempt {attempts}: {detail}")));
            }
            tokio::time::sleep(wait).await;
            attempts += 1;
        }
    }

    /// The outer error is ours (no time, no permission), the inner one the provider's.
    async fn attempt(&mut self, request: &Request<'_>) -> Result<Result<Reply, CallError>, Failure> {
        if Instant::now() >= self.deadline {
            return Err(FailureKind::Deadline.because("no time was left to ask the model"));
        }
        let price = self.provider.price(request.model);
        let input = most_input(request);
        let cost = |output: u32| price.cost_usd(Tokens { output: output.into(), ..input });
        let (least, most) = (request.max_output_tokens.min(LEAST_OUTPUT_TOKENS), request.max_output_tokens);
        let permit =
            tokio::time::timeout_at(self.deadline.into(), self.supervisor.permit(cost(least), cost(most))).await;
        let permit = permit.map_err(|_| FailureKind::Deadline.because("other calls held the run's money"))??;
        // Near a cap, the reply may be only as long as the money lasts.
        let share = if permit.usd >= cost(most) { 1.0 } else { (permit.usd - cost(0)) / (cost(most) - cost(0)) };
        let request = &Request { max_output_tokens: ((f64::from(most) * share) as u32).clamp(least, most), ..*request };
        let Ok(outcome) = tokio::time::timeout_at(self.deadline.into(), self.provider.complete(request)).await else {
            // The provider may still bill a call that we hung up on, and will not say how much.
            let worst_case = permit.usd;
            self.supervisor.settle(permit, worst_case).await;
            return Err(FailureKind::Deadline.because("the model had not answered"));
        };
        let used = outcome.as_ref().map_or_else(|_| Usage::default(), |reply| price.usage(reply.tokens));
        self.usage += used;
        // The same holds for an answer that was lost, or that cannot be read.
        let unknown = matches!(
            outcome,
            Err(CallError::Unanswered(_) | CallError::Fatal(Failure { kind: FailureKind::Malformed, .. }))
        );
        let cost_usd = if unknown { permit.usd } else { used.cost_usd };
        self.supervisor.settle(permit, cost_usd).await;
        Ok(outcome)
    }
}

/// Doubles each time, less up to half at random, so that agents throttled together do not return together.
fn backoff(attempts: u32) -> Duration {
    let jitter = (RandomState::new().hash_one(attempts) % 500) as f64 / 1000.0;
    (FIRST_BACKOFF * 2u32.pow(attempts - 1)).mul_f64(1.0 - jitter)
}

/// All input counts as written to the cache, which is the dearest kind.
fn most_input(request: &Request<'_>) -> Tokens {
    let tools =
        request.tools.iter().map(|tool| tool.name.len() + tool.description.len() + tool.schema.to_string().len());
    let blocks = request.messages.iter().flat_map(|message| &message.blocks).map(|block| match block {
        Block::Text(text) | Block::ToolResult { text, .. } => text.len(),
        // The signature holds the whole reasoning, of which the text may be only a summary.
        Block::Reasoning { text, signature } => text.len() + signature.as_ref().map_or(0, String::len),
        Block::RedactedReasoning(data) => data.len(),
        Block::ToolCall(call) => call.name.len() + call.input.to_string().len(),
    });
    let bytes = request.system.len() + tools.chain(blocks).map(|bytes| bytes + FRAMING_BYTES).sum::<usize>();
    Tokens { cache_write: bytes as u64 / BYTES_PER_TOKEN + PREAMBLE_TOKENS, ..Tokens::default() }
}
