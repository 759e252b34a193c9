//! Each agent of a run, with its stage, and its tool calls beside the gate's decisions.

use serde::{Deserialize, Serialize};
use shadow_domain::{
    agent::{ToolCallRecord, Usage, Work},
    digest,
    text::count,
};
use shadow_gate::{AuditRecord, Outcome};

use super::{artifacts::Round, timeline::duration};

/// For work that only a later stage's artifact still tells of.
const UNKNOWN_STAGE: &str = "Unknown stage";

#[derive(Serialize)]
pub struct Agent {
    /// Named as the state machine's states are.
    pub stage: &'static str,
    pub shard: Option<u32>,
    pub model: String,
    pub usage: Usage,
    pub millis: u64,
    pub tool_calls: Vec<ToolCall>,
}

#[derive(Serialize)]
pub struct ToolCall {
    #[serde(flatten)]
    pub call: ToolCallRecord,
    /// `None` when the call was refused before the gate: an unknown tool, or a spent budget.
    pub gate: Option<AuditRecord>,
}

impl Agent {
    /// Each artifact repeats the work of those that it was built from, and adds its own stage's.
    pub(super) fn all_of(round: &Round) -> Vec<Self> {
        let plans = || round.plans.iter().flatten();
        let mut agents = Vec::new();
        let mut add = |stage, shard, work: &[Work], repeated| {
            let own = work.iter().skip(repeated).filter(|work| !work.model.is_empty());
            agents.extend(own.map(|work| Self::new(stage, shard, work)));
        };
        if let Some(plan) = plans().last().filter(|_| round.shards.iter().any(|shard| !shard.whole)) {
            add(UNKNOWN_STAGE, None, &plan.work, 0);
            return agents;
        }
        let mut judged = 0;
        for shard in &round.shards {
            let hunted = shard.investigation.as_ref().map_or(&[][..], |investigation| &investigation.work);
            add("Investigator", Some(shard.index), hunted, 0);
            if let Some(judgement) = &shard.judgement {
                let stage = if shard.whole { "Critic" } else { UNKNOWN_STAGE };
                add(stage, Some(shard.index), &judgement.work, hunted.len());
                judged += judgement.work.len();
            }
        }
        plans().for_each(|plan| add("Reporter", None, &plan.work, judged));
        agents
    }

    fn new(stage: &'static str, shard: Option<u32>, work: &Work) -> Self {
        let (model, usage, millis) = (work.model.clone(), work.usage, work.millis);
        Self { stage, shard, model, usage, millis, tool_calls: with_decisions(work) }
    }

    pub(super) fn title(&self) -> String {
        self.shard.map_or(self.stage.into(), |shard| format!("{}, shard {shard}", self.stage))
    }

    pub(super) fn account(&self) -> String {
        format!("{}, {}, {}", self.model, count(self.tool_calls.len(), "tool call"), duration(self.millis))
    }
}

impl ToolCall {
    pub(super) fn decision(&self) -> String {
        match &self.gate {
            None => "refused before the gate".into(),
            Some(record) if record.decision == Outcome::Fail => format!("blocked: {}", record.reason),
            Some(_) if self.call.failed => "passed; the tool gave an error".into(),
            Some(_) => "passed".into(),
        }
    }
}

/// The calls of one turn reach the gate in any order. The payload's hash pairs them, unless the recorded input was
/// clipped or redacted; then what is left goes by the outcome and the tool's name.
fn with_decisions(work: &Work) -> Vec<ToolCall> {
    let mut records: Vec<_> = work.gate.iter().filter_map(|record| AuditRecord::deserialize(record).ok()).collect();
    let mut calls: Vec<_> = work.tool_calls.iter().map(|call| ToolCall { call: call.clone(), gate: None }).collect();
    let rules: [fn(&ToolCallRecord, &AuditRecord) -> bool; 3] = [
        |call, record| record.payload_hash == digest::sha256(&call.input),
        |call, record| !call.failed && record.decision == Outcome::Pass,
        |_, _| true,
    ];
    for fits in rules {
        for ToolCall { call, gate } in calls.iter_mut().filter(|call| call.gate.is_none()) {
            let found = records.iter().position(|record| record.task_context == call.name && fits(call, record));
            *gate = found.map(|index| records.remove(index));
        }
    }
    calls
}
