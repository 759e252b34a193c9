//! When each stage was at work, and what it used.

use std::ops::Range;

use serde::Serialize;
use shadow_domain::agent::Usage;

use super::Run;

#[derive(Clone, Serialize)]
pub struct Span {
    pub stage: String,
    /// Since the run started.
    #[serde(flatten)]
    pub millis: Range<u64>,
}

#[derive(Default, Serialize)]
pub struct Timeline(pub Vec<Span>);

#[derive(Default)]
pub(super) struct Stage {
    pub name: String,
    /// In order, with overlapping shards merged. Empty when only its agents tell of it.
    pub busy: Vec<Range<u64>>,
    pub usage: Usage,
    /// Added up over its agents, which may have run at once.
    pub agent_millis: u64,
}

impl Stage {
    pub fn elapsed(&self) -> String {
        if self.busy.is_empty() {
            return format!("{} in agents", duration(self.agent_millis));
        }
        duration(self.busy.iter().map(|span| span.end - span.start).sum())
    }
}

impl Run {
    /// In the order in which they started.
    pub(super) fn stages(&self) -> Vec<Stage> {
        let mut spans = self.execution.timeline.0.clone();
        spans.sort_by_key(|span| span.millis.start);
        let mut stages = Vec::new();
        for Span { stage, millis } in spans {
            let busy = &mut named(&mut stages, &stage).busy;
            match busy.last_mut().filter(|last| millis.start <= last.end) {
                Some(last) => last.end = last.end.max(millis.end),
                None => busy.push(millis),
            }
        }
        for agent in &self.agents {
            let stage = named(&mut stages, agent.stage);
            stage.usage += agent.usage;
            stage.agent_millis += agent.millis;
        }
        stages
    }
}

fn named<'a>(stages: &'a mut Vec<Stage>, name: &str) -> &'a mut Stage {
    let index = stages.iter().position(|stage| stage.name == name).unwrap_or(stages.len());
    if index == stages.len() {
        stages.push(Stage { name: name.into(), ..Stage::default() });
    }
    &mut stages[index]
}

pub(super) fn duration(millis: u64) -> String {
    match millis {
        0..1_000 => format!("{millis} ms"),
        1_000..60_000 => format!("{:.1} s", millis as f64 / 1000.0),
        _ => format!("{} min {} s", millis / 60_000, millis % 60_000 / 1000),
    }
}
