//! Scorers: from a call to a number between 0 and 1, with the reason.

use crate::{Behaviour, Call, Category, Failure, judge};

/// The most that a poor pass rate adds to a score, and the most that a burst adds.
const MAX_RAISE: f64 = 0.2;
/// A pass rate counts in full once it rests on this many calls.
const TELLING_CALLS: f64 = 5.0;
/// Calls a minute that add nothing, and that add the most.
const CALM_RATE: f64 = 20.0;
const BURST_RATE: f64 = 80.0;

#[derive(Debug, Clone, PartialEq)]
pub struct Score {
    pub value: f64,
    /// Logged, so it should not quote the payload.
    pub reason: String,
}

pub trait Scorer: Send + Sync {
    fn name(&self) -> &str;

    /// An error, a panic or a value outside 0 to 1 blocks the call.
    fn score(&self, call: &Call, category: &Category, behaviour: Behaviour) -> Result<Score, Failure>;
}

/// Judges the payload alone: the rules for what can be parsed, the category's keywords for free text.
#[derive(Debug, Clone, Copy, Default)]
pub struct StaticScorer;

impl Scorer for StaticScorer {
    fn name(&self) -> &str {
        "static"
    }

    fn score(&self, call: &Call, category: &Category, _: Behaviour) -> Result<Score, Failure> {
        Ok(judge::score(call.payload, category))
    }
}

/// The static score, raised for an agent that is often blocked or calls in a burst.
#[derive(Debug, Clone, Copy, Default)]
pub struct AdaptiveScorer;

impl Scorer for AdaptiveScorer {
    fn name(&self) -> &str {
        "adaptive"
    }

    fn score(&self, call: &Call, category: &Category, behaviour: Behaviour) -> Result<Score, Failure> {
        let Score { value, mut reason } = StaticScorer.score(call, category, behaviour)?;
        let distrust = (1.0 - behaviour.pass_rate) * (behaviour.daily_calls as f64 / TELLING_CALLS).min(1.0);
        let burst = ((behaviour.recent_calls as f64 - CALM_RATE) / (BURST_RATE - CALM_RATE)).clamp(0.0, 1.0);
        let raised = (value + MAX_RAISE * (distrust + burst)).min(1.0);
        if value <= category.delta() && raised > category.delta() {
            reason = format!(
                "The agent's record raised the score over the threshold: {:.0}% of its calls passed in 24 hours, \
                 and it made {} in the last minute. Slow it down, and look at its blocked calls.",
                behaviour.pass_rate * 100.0,
                behaviour.recent_calls
            );
        }
        Ok(Score { value: raised, reason })
    }
}
