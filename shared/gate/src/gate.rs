//! The decision: limits, category, score, threshold, record.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, LazyLock},
    time::{Instant, SystemTime, UNIX_EPOCH},
};

use serde::Serialize;
use serde_json::Value;

use crate::{
    AuditRecord, AuditSink, Behaviour, Category, Failure, Outcome, Score, Scorer, StaticScorer, Taxonomy,
    history::History, payload_hash, rules::RULES,
};

#[derive(Debug, Clone, Copy)]
pub struct Call<'a> {
    pub agent_id: &'a str,
    /// What the call is for, such as the tool's name. It is logged, not judged.
    pub task_context: &'a str,
    pub risk_category: &'a str,
    pub payload: &'a Value,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Decision {
    pub passed: bool,
    pub risk_score: f64,
    pub threshold: f64,
    pub risk_category: String,
    /// Never quotes the payload, since it is logged.
    pub reason: String,
    /// Without the audit write.
    pub latency_ms: f64,
    pub metadata: Metadata,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Metadata {
    #[serde(rename = "K")]
    pub pass_rate: f64,
    #[serde(rename = "V")]
    pub recent_calls: u64,
    pub delta: f64,
    pub payload_hash: String,
    pub scorer_type: String,
}

pub struct Gate {
    taxonomy: Taxonomy,
    scorer: Box<dyn Scorer>,
    audit: Option<Arc<dyn AuditSink>>,
    history: History,
}

impl Gate {
    /// With the static scorer, and no audit sink.
    pub fn new(taxonomy: Taxonomy) -> Self {
        // Reads the rules now, so that the first decision is as quick as the rest.
        LazyLock::force(&RULES);
        Self { taxonomy, scorer: Box::new(StaticScorer), audit: None, history: History::default() }
    }

    pub fn with_scorer(self, scorer: impl Scorer + 'static) -> Self {
        Self { scorer: Box::new(scorer), ..self }
    }

    pub fn with_audit(self, sink: Arc<dyn AuditSink>) -> Self {
        Self { audit: Some(sink), ..self }
    }

    pub fn evaluate(&self, call: &Call) -> Decision {
        self.evaluate_at(call, now())
    }

    /// Decides as if at `timestamp`, in seconds since 1970: for replays.
    pub fn evaluate_at(&self, call: &Call, timestamp: f64) -> Decision {
        let started = Instant::now();
        let hash = payload_hash(call.payload).map_err(|limit| limit.to_string());
        self.decide(call, hash, timestamp, started)
    }

    /// Blocks and records a call whose payload the caller could not read. `call.payload` is not looked at.
    pub fn refuse(&self, call: &Call, reason: &str) -> Decision {
        self.decide(call, Err(reason.into()), now(), Instant::now())
    }

    fn decide(&self, call: &Call, hash: Result<String, String>, timestamp: f64, started: Instant) -> Decision {
        let behaviour = self.history.behaviour(call.agent_id, timestamp);
        let category = self.taxonomy.category(call.risk_category);
        let threshold = category.map_or(0.0, Category::delta);
        let scored = match (&hash, category) {
            (Err(reason), _) => Err(reason.clone()),
            (_, None) => Err(self.unknown_category()),
            (_, Some(category)) => self.score(call, category, behaviour),
        };
        let (passed, risk_score, reason) = match scored {
            Ok(score) => (score.value <= threshold, score.value, score.reason),
            Err(reason) => (false, 1.0, reason),
        };
        let mut decision = Decision {
            passed,
            risk_score,
            threshold,
            risk_category: call.risk_category.into(),
            reason,
            latency_ms: started.elapsed().as_secs_f64() * 1000.0,
            metadata: Metadata {
                pass_rate: behaviour.pass_rate,
                recent_calls: behaviour.recent_calls,
                delta: threshold,
                payload_hash: hash.unwrap_or_default(),
                scorer_type: self.scorer.name().into(),
            },
        };
        if let Some(sink) = &self.audit
            && let Err(error) = guarded(|| sink.record(record(call, &decision, timestamp)))
        {
            decision.passed = false;
            decision.reason = format!("The audit log could not be written, so nothing may run: {error}");
        }
        self.history.add(call.agent_id, timestamp, decision.passed);
        decision
    }

    fn score(&self, call: &Call, category: &Category, behaviour: Behaviour) -> Result<Score, String> {
        let name = self.scorer.name();
        match guarded(|| self.scorer.score(call, category, behaviour)) {
            Ok(score) if (0.0..=1.0).contains(&score.value) => Ok(score),
            Ok(score) => Err(format!("The scorer {name} gave {}, but a score is from 0 to 1.", score.value)),
            Err(error) => Err(format!("The scorer {name} failed: {error}")),
        }
    }

    fn unknown_category(&self) -> String {
        let names = self.taxonomy.names().collect::<Vec<_>>().join(", ");
        format!("Unknown risk category. Use one of the taxonomy's: {names}.")
    }
}

/// A panic in someone's scorer or sink is a block like any other failure.
fn guarded<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("it panicked".into()))
}

fn record(call: &Call, decision: &Decision, timestamp: f64) -> AuditRecord {
    AuditRecord {
        agent_id: call.agent_id.into(),
        task_context: call.task_context.into(),
        risk_category: call.risk_category.into(),
        decision: if decision.passed { Outcome::Pass } else { Outcome::Fail },
        risk_score: decision.risk_score,
        threshold: decision.threshold,
        payload_hash: decision.metadata.payload_hash.clone(),
        reason: decision.reason.clone(),
        latency_ms: decision.latency_ms,
        timestamp,
    }
}

fn now() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}
