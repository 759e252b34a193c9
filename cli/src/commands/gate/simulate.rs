use std::path::PathBuf;

use clap::Args;
use serde::Serialize;
use serde_json::Value;
use shadow_domain::{
    ErrorKind, Result,
    text::{count, one_line, printable},
};
use shadow_gate::{AdaptiveScorer, Decision, Gate, Taxonomy, TracedCall, read_trace};

use super::{TaxonomyChoice, patterns, write_json};
use crate::output;

/// A call with no time counts as this many seconds after the one before it, so that it makes no burst.
const UNTIMED_GAP: f64 = 10.0;

/// Replay a trace of tool calls through the gate. Nothing is run or logged
#[derive(Args)]
pub struct Simulate {
    /// JSON Lines: call_id, tool_name, risk_category and payload, and optionally agent_id and timestamp
    #[arg(short, long)]
    trace_file: PathBuf,
    #[command(flatten)]
    taxonomy: TaxonomyChoice,
    /// Set the adaptive scorer beside the static one, and name bursts, probing and escalation
    #[arg(long)]
    compare: bool,
    /// Write both scorers' results to this file, as JSON
    #[arg(short, long)]
    output: Option<PathBuf>,
}

pub(super) struct Replayed<'a> {
    pub call: &'a TracedCall,
    pub by_static: Decision,
    pub by_adaptive: Decision,
    place: usize,
}

#[derive(Serialize)]
struct Simulation<'a> {
    total_calls: usize,
    static_blocked: usize,
    adaptive_blocked: usize,
    adaptive_additional_blocks: usize,
    patterns: Vec<String>,
    recommendation: String,
    details: Vec<Detail<'a>>,
}

#[derive(Serialize)]
struct Detail<'a> {
    call_id: &'a Value,
    tool_name: &'a str,
    static_blocked: bool,
    adaptive_blocked: bool,
    /// How much the adaptive scorer raised the score.
    adaptive_delta: f64,
    reason: &'a str,
}

impl Simulate {
    pub fn run(self) -> Result<u8> {
        let taxonomy = self.taxonomy.load()?;
        let calls = read_trace(&self.trace_file).map_err(|error| ErrorKind::Input.because(error))?;
        if self.output.as_ref().is_some_and(|path| path.canonicalize().ok() == self.trace_file.canonicalize().ok()) {
            return Err(ErrorKind::Input.because("--output would overwrite the trace. Name another file."));
        }
        let mut replayed = replay(&calls, taxonomy);
        let patterns = patterns::find(&replayed);
        replayed.sort_by_key(|replayed| replayed.place);
        let simulation = Simulation::of(&replayed, patterns);
        self.output.as_deref().map_or(Ok(()), |path| write_json(path, &simulation))?;
        for line in simulation.lines(self.compare) {
            output::print(&printable(&line));
        }
        Ok(0)
    }
}

/// In the order of time.
fn replay(calls: &[TracedCall], taxonomy: Taxonomy) -> Vec<Replayed<'_>> {
    let mut clock = calls.iter().find_map(|call| call.timestamp).unwrap_or_default();
    let timed = calls.iter().enumerate().map(|(place, call)| {
        clock = call.timestamp.unwrap_or(clock + UNTIMED_GAP);
        (clock, place, call)
    });
    let mut timed: Vec<_> = timed.collect();
    timed.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (fixed, adaptive) = (Gate::new(taxonomy.clone()), Gate::new(taxonomy).with_scorer(AdaptiveScorer));
    let decide = |(time, place, call): (f64, usize, _)| {
        let [by_static, by_adaptive] = [&fixed, &adaptive].map(|gate| gate.evaluate_at(&TracedCall::call(call), time));
        Replayed { call, by_static, by_adaptive, place }
    };
    timed.into_iter().map(decide).collect()
}

impl<'a> Simulation<'a> {
    fn of(replayed: &'a [Replayed], patterns: Vec<String>) -> Self {
        let details: Vec<Detail> = replayed.iter().map(Detail::of).collect();
        let static_blocked = details.iter().filter(|detail| detail.static_blocked).count();
        let adaptive_blocked = details.iter().filter(|detail| detail.adaptive_blocked).count();
        let additional = adaptive_blocked - static_blocked;
        let recommendation = match (additional, patterns.is_empty()) {
            (0, true) => "The static scorer is enough for this trace.".into(),
            (0, false) => "The adaptive scorer blocks nothing more. Look into the patterns.".into(),
            _ => format!(
                "The adaptive scorer blocks {} more. Use it if those should not run.",
                count(additional, "call")
            ),
        };
        Self {
            total_calls: details.len(),
            static_blocked,
            adaptive_blocked,
            adaptive_additional_blocks: additional,
            patterns,
            recommendation,
            details,
        }
    }

    fn lines(&self, compares: bool) -> Vec<String> {
        let shown = self.details.iter().filter(|detail| detail.static_blocked || (compares && detail.adaptive_blocked));
        let mut lines: Vec<String> = shown
            .map(|detail| {
                let by = match (compares, detail.static_blocked) {
                    (false, _) => "blocked",
                    (true, true) => "static: blocked  adaptive: blocked",
                    (true, false) => "static: passed   adaptive: blocked",
                };
                format!(
                    "{by}  {}",
                    one_line(&format!("{} ({}): {}", shown_id(detail.call_id), detail.tool_name, detail.reason))
                )
            })
            .collect();
        lines.push(format!("{}: the static scorer blocks {}.", count(self.total_calls, "call"), self.static_blocked));
        if compares {
            lines.push(format!("The adaptive scorer blocks {}.", self.adaptive_blocked));
            lines.extend(self.patterns.iter().map(|pattern| one_line(pattern)));
            lines.push(self.recommendation.clone());
        }
        lines
    }
}

impl<'a> Detail<'a> {
    fn of(Replayed { call, by_static, by_adaptive, .. }: &'a Replayed) -> Self {
        Self {
            call_id: &call.call_id,
            tool_name: &call.tool_name,
            static_blocked: !by_static.passed,
            adaptive_blocked: !by_adaptive.passed,
            adaptive_delta: ((by_adaptive.risk_score - by_static.risk_score) * 1e4).round() / 1e4,
            reason: &by_adaptive.reason,
        }
    }
}

pub(super) fn shown_id(call_id: &Value) -> String {
    call_id.as_str().map_or_else(|| call_id.to_string(), Into::into)
}
