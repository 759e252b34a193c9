//! What each agent did lately, as counts in buckets, so that a look-up costs the same after any number of calls.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Mutex, PoisonError},
};

const MIN_AGENTS_BEFORE_SWEEP: usize = 1024;

/// An agent's calls before the one being decided.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Behaviour {
    /// K: the share of its calls that passed in 24 hours; 1 with no calls.
    pub pass_rate: f64,
    /// V: its calls in 60 seconds.
    pub recent_calls: u64,
    /// How many calls `pass_rate` rests on.
    pub daily_calls: u64,
}

impl Default for Behaviour {
    fn default() -> Self {
        Self { pass_rate: 1.0, recent_calls: 0, daily_calls: 0 }
    }
}

#[derive(Default)]
pub(crate) struct History(Mutex<Agents>);

#[derive(Default)]
struct Agents {
    by_id: HashMap<String, Agent>,
    sweep_at: usize,
}

#[derive(Default)]
struct Agent {
    minute: Window<1, 60>,
    day: Window<300, 288>,
    passes: Window<300, 288>,
}

impl History {
    pub fn behaviour(&self, agent_id: &str, now: f64) -> Behaviour {
        let mut agents = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(agent) = agents.by_id.get_mut(agent_id) else { return Behaviour::default() };
        let daily_calls = agent.day.total(now);
        let pass_rate = if daily_calls == 0 { 1.0 } else { agent.passes.total(now) as f64 / daily_calls as f64 };
        Behaviour { pass_rate, recent_calls: agent.minute.total(now), daily_calls }
    }

    pub fn add(&self, agent_id: &str, now: f64, passed: bool) {
        let mut agents = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if agents.by_id.len() >= agents.sweep_at {
            agents.by_id.retain(|_, agent| agent.day.total(now) > 0);
            agents.sweep_at = (agents.by_id.len() * 2).max(MIN_AGENTS_BEFORE_SWEEP);
        }
        let agent = agents.by_id.entry(agent_id.into()).or_default();
        agent.minute.add(now, 1);
        agent.day.add(now, 1);
        agent.passes.add(now, passed.into());
    }
}

/// A sum over the last `BUCKETS` spans of `SECONDS` each.
#[derive(Default)]
struct Window<const SECONDS: i64, const BUCKETS: i64> {
    counts: VecDeque<(i64, u64)>,
    sum: u64,
}

impl<const SECONDS: i64, const BUCKETS: i64> Window<SECONDS, BUCKETS> {
    fn total(&mut self, now: f64) -> u64 {
        let expired = (now as i64 / SECONDS).saturating_sub(BUCKETS);
        while let Some((_, count)) = self.counts.pop_front_if(|(bucket, _)| *bucket <= expired) {
            self.sum -= count;
        }
        self.sum
    }

    fn add(&mut self, now: f64, count: u64) {
        let bucket = now as i64 / SECONDS;
        self.sum = self.total(now) + count;
        match self.counts.back_mut() {
            // A clock that stepped back counts toward the newest bucket.
            Some((newest, sum)) if *newest >= bucket => *sum += count,
            _ => self.counts.push_back((bucket, count)),
        }
    }
}
