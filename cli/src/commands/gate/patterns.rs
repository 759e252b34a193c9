//! What one agent's calls show together that none shows alone.

use std::collections::{BTreeMap, HashSet};

use super::simulate::{Replayed, shown_id};

/// More calls than this in a minute are a burst.
const BURST_CALLS: u64 = 20;
/// Probing is this many different blocked calls among `PROBING_SPAN` in a row.
const PROBING_BLOCKS: usize = 3;
const PROBING_SPAN: usize = 5;
/// Escalation is this many calls, each a step up from the one before.
const ESCALATION_CALLS: usize = 3;

/// The first of each kind for each agent. `replayed` is in the order of time.
pub(super) fn find(replayed: &[Replayed]) -> Vec<String> {
    let mut agents: BTreeMap<&str, Vec<&Replayed>> = BTreeMap::new();
    for one in replayed {
        agents.entry(one.call.call().agent_id).or_default().push(one);
    }
    let found = agents.iter().flat_map(|(agent, calls)| {
        let kinds = [("Burst", burst(calls)), ("Probing", probing(calls)), ("Escalation", escalation(calls))];
        kinds.into_iter().filter_map(move |(kind, what)| Some(format!("{kind}: agent {agent} {}.", what?)))
    });
    found.collect()
}

fn burst(calls: &[&Replayed]) -> Option<String> {
    let peak = calls.iter().max_by_key(|one| one.by_static.metadata.recent_calls)?;
    let count = peak.by_static.metadata.recent_calls + 1;
    (count > BURST_CALLS).then(|| format!("made {count} calls in the minute up to {}", shown_id(&peak.call.call_id)))
}

fn probing(calls: &[&Replayed]) -> Option<String> {
    calls.windows(PROBING_SPAN.min(calls.len())).find_map(|span| {
        let mut seen = HashSet::new();
        let blocked =
            span.iter().filter(|one| !one.by_static.passed && seen.insert(&one.by_static.metadata.payload_hash));
        let blocked: Vec<&Replayed> = blocked.copied().collect();
        (blocked.len() >= PROBING_BLOCKS)
            .then(|| format!("kept trying other calls that were blocked: {}", ids(&blocked)))
    })
}

fn escalation(calls: &[&Replayed]) -> Option<String> {
    let rises = |steps: &[&Replayed], measure: fn(&Replayed) -> Option<f64>, is_step: fn(f64, f64) -> bool| {
        steps.windows(2).all(|pair| measure(pair[0]).zip(measure(pair[1])).is_some_and(|(a, b)| is_step(a, b)))
    };
    let mut categories = calls.to_vec();
    categories.dedup_by_key(|one| &one.call.risk_category);
    let threshold = |one: &Replayed| Some(one.by_static.threshold).filter(|threshold| *threshold > 0.0);
    let stricter = categories.windows(ESCALATION_CALLS).find(|steps| rises(steps, threshold, |a, b| b < a));
    let amount = |one: &Replayed| one.call.payload["amount"].as_f64().filter(|amount| *amount > 0.0);
    let payments: Vec<&Replayed> = calls.iter().copied().filter(|one| amount(one).is_some()).collect();
    let larger = payments.windows(ESCALATION_CALLS).find(|steps| rises(steps, amount, |a, b| b >= 2.0 * a));
    let larger = larger.map(|steps| format!("at least doubled the amount each time: {}", ids(steps)));
    larger.or_else(|| stricter.map(|steps| format!("moved to ever stricter categories: {}", ids(steps))))
}

fn ids(calls: &[&Replayed]) -> String {
    calls.iter().map(|one| shown_id(&one.call.call_id)).collect::<Vec<_>>().join(", ")
}
