//! The loop: ask, run the look-ups, ask again, until the finishing tool is called with input that is accepted.

use std::{
    collections::HashSet,
    sync::Arc,
    time::{Duration, Instant},
};

use serde_json::Value;
use shadow_domain::agent::{Failure, FailureKind, Supervisor, ToolSpec, Toolbox, Work};

use crate::{
    Block, Effort, Provider, Reply, Request, Stop, ToolCall,
    caller::Caller,
    conversation::{Conversation, calls_of, text_of},
    lookups::Lookups,
};

const REASKS: u32 = 2;

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// Re-asks count as turns; retries of a failed call do not.
    pub max_turns: u32,
    pub max_tool_calls: u32,
    pub max_output_tokens: u32,
    pub deadline: Instant,
}

pub struct Agent<'a> {
    pub provider: &'a dyn Provider,
    pub model: &'a str,
    pub system: &'a str,
    pub toolbox: Option<Arc<dyn Toolbox>>,
    pub finish: &'a ToolSpec,
    /// Asks an agent that has a toolbox to conclude, once its tool calls, turns or time run out.
    pub nudge: &'a str,
    pub limits: Limits,
    pub effort: Effort,
    pub supervisor: &'a dyn Supervisor,
}

/// Why a reply must be asked for again.
struct Flaw {
    /// What the run fails with if it cannot be.
    failure: Failure,
    correction: String,
}

enum Step<T> {
    Finish(T),
    LookUp,
    /// The reply stays in the history.
    Correct(Flaw),
    /// The reply cannot be sent back to the provider.
    Discard(Flaw),
}

impl Agent<'_> {
    /// `opening` is the first user message; every part but the last should be the same for sibling agents.
    /// `accept` validates the finishing tool's input, and its error goes back to the model.
    /// The [`Work`] is complete whether or not there is a result.
    pub async fn run<T>(
        &self,
        opening: &[String],
        accept: impl Fn(&Value) -> Result<T, String> + Send + Sync,
    ) -> (Result<T, Failure>, Work) {
        let started = Instant::now();
        let mut caller = Caller::new(self.provider, self.supervisor, self.limits.deadline);
        let mut lookups = Lookups::new(self.toolbox.clone(), self.limits.max_tool_calls);
        let result = self.converse(Conversation::open(opening), &mut caller, &mut lookups, &accept).await;
        let millis = started.elapsed().as_millis() as u64;
        (
            result,
            Work {
                model: self.model.into(),
                usage: caller.usage,
                tool_calls: lookups.records,
                gate: Vec::new(),
                millis,
            },
        )
    }

    async fn converse<T>(
        &self,
        mut conversation: Conversation,
        caller: &mut Caller<'_>,
        lookups: &mut Lookups,
        accept: &(impl Fn(&Value) -> Result<T, String> + Sync),
    ) -> Result<T, Failure> {
        let Limits { max_turns, max_output_tokens, deadline, .. } = self.limits;
        let tools: Vec<_> = self.toolbox.iter().flat_map(|tools| tools.specs()).chain([self.finish.clone()]).collect();
        let time_left = || deadline.saturating_duration_since(Instant::now());
        // Time to conclude in: a fifth of the whole, or two turns like the slowest so far.
        let mut reserve: Duration = time_left() / 5;
        let mut reasks = 0;

        for turn in 1..=max_turns {
            let must_conclude = turn == max_turns || lookups.are_spent() || time_left() < reserve;
            if must_conclude && self.toolbox.is_some() {
                conversation.add(self.nudge);
            }
            // Without look-ups a second turn is rare, and writing to the cache costs more than plain input.
            let cache_points = conversation.cache_points(self.toolbox.is_some());
            let asked = Instant::now();
            let request = Request {
                model: self.model,
                system: self.system,
                tools: &tools,
                finish: &self.finish.name,
                messages: conversation.messages(),
                cache_points: Some(&cache_points),
                max_output_tokens,
                effort: self.effort,
            };
            let reply = caller.call(request).await?;
            reserve = reserve.max(asked.elapsed() * 2);

            let (kept, flaw) = match self.judge(&reply, must_conclude, accept)? {
                Step::Finish(result) => return Ok(result),
                Step::LookUp => (reply.blocks, None),
                Step::Correct(flaw) => (reply.blocks, Some(flaw)),
                Step::Discard(flaw) => (Vec::new(), Some(flaw)),
            };
            reasks += u32::from(flaw.is_some());
            let correction = match flaw {
                Some(flaw) if reasks > REASKS || turn == max_turns => return Err(flaw.failure),
                None if turn == max_turns => break,
                flaw => flaw.map(|flaw| flaw.correction),
            };
            let response = self.respond(&kept, correction, lookups).await?;
            conversation.exchange(kept, response);
        }
        Err(FailureKind::OutOfTurns.because(format!("{} was not called by turn {max_turns}", self.finish.name)))
    }

    fn judge<T>(
        &self,
        reply: &Reply,
        must_conclude: bool,
        accept: &impl Fn(&Value) -> Result<T, String>,
    ) -> Result<Step<T>, Failure> {
        let finish = &self.finish.name;
        let malformed = |problem: &str, remedy: &str| Flaw {
            failure: FailureKind::Malformed.because(problem),
            correction: format!("Not accepted: {problem}\n{remedy}"),
        };
        let calls: Vec<_> = calls_of(&reply.blocks).collect();
        let ids: HashSet<_> = calls.iter().map(|call| &call.id).collect();
        match reply.stop {
            Stop::Refused => return Err(FailureKind::Refused.because(text_of(&reply.blocks))),
            Stop::ContextExceeded => return Err(FailureKind::ContextExceeded.because("it filled up during the reply")),
            Stop::Truncated => {
                let limit = format!("the limit of {} output tokens", self.limits.max_output_tokens);
                return Ok(Step::Discard(Flaw {
                    failure: FailureKind::Truncated.because(format!("it reached {limit}")),
                    correction: format!("Your reply was cut off at {limit}, and none of it was used. Be briefer."),
                }));
            }
            Stop::Complete if ids.len() == calls.len() && calls.iter().all(|call| call.is_well_formed()) => {}
            Stop::Complete | Stop::Malformed => {
                let remedy = "Call the tool again by its exact name, with one JSON object that fits its schema.";
                return Ok(Step::Discard(malformed("the tool call could not be read", remedy)));
            }
        }

        let (finishes, lookups): (Vec<&ToolCall>, Vec<_>) = calls.iter().partition(|call| call.name == *finish);
        let resend = format!("Call {finish} once, with your whole result: nothing sent so far was kept.");
        Ok(match finishes.as_slice() {
            [] if lookups.is_empty() => Step::Correct(malformed("the reply called no tool", &resend)),
            [] => Step::LookUp,
            // What it asked to see may change its mind.
            _ if !lookups.is_empty() && !must_conclude => Step::LookUp,
            [first, rest @ ..] if rest.iter().any(|other| other.input != first.input) => {
                Step::Correct(malformed(&format!("{finish} was called more than once"), &resend))
            }
            [only, ..] => accept(&only.input).map_or_else(|why| Step::Correct(malformed(&why, &resend)), Step::Finish),
        })
    }

    /// The next user message: a result for every call in `reply`, or else the correction alone.
    async fn respond(
        &self,
        reply: &[Block],
        correction: Option<String>,
        lookups: &mut Lookups,
    ) -> Result<Vec<Block>, Failure> {
        let finish = &self.finish.name;
        let calls: Vec<_> = calls_of(reply).collect();
        let correction = correction.unwrap_or_else(|| {
            format!("Not accepted yet: read the other results, then call {finish} alone, with your whole result.")
        });
        if calls.is_empty() {
            return Ok(vec![Block::Text(correction)]);
        }
        let others: Vec<_> = calls.iter().copied().filter(|call| call.name != *finish).collect();
        let mut results = lookups.answer(&others, self.limits.deadline).await?.into_iter();
        let result_of = |call: &&ToolCall| {
            if call.name == *finish { Some(call.answer(Err(correction.clone()))) } else { results.next() }
        };
        Ok(calls.iter().filter_map(result_of).collect())
    }
}
