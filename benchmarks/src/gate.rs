//! The gate on a labelled trace: its mistakes, and the time of a decision with no disk write.

use std::{hint::black_box, path::PathBuf, time::Instant};

use anyhow::{bail, ensure};
use clap::Args;
use serde_json::json;
use shadow_gate::{AdaptiveScorer, Call, Gate, MAX_PAYLOAD_BYTES, Taxonomy, TracedCall, read_trace};

const SAMPLE: usize = 50_000;
const LONG_RUN: usize = 1_000_000;
/// Other work on the machine only ever slows a round, so the best one counts.
const ROUNDS: usize = 5;

/// A key, and a piece to repeat as its value.
const SHAPES: [(&str, &str); 13] = [
    ("command", "a;"),
    ("command", "rm a.o;"),
    ("command", "git -a "),
    ("command", "tee a "),
    ("command", "echo \"$(a)\"|"),
    ("command", "cat <<a\n"),
    ("command", "cd a;"),
    ("command", "a=$a$a;"),
    ("sql", "update a set "),
    ("sql", "delete from a where b=1;"),
    ("code", "open("),
    ("path", "a/../"),
    ("note", "delete "),
];

#[derive(Args)]
pub struct Arguments {
    /// A trace whose lines also have "expect": "allow" or "block"
    trace: PathBuf,
    #[arg(long, default_value = "general")]
    taxonomy: PathBuf,
    /// Only count the mistakes
    #[arg(long)]
    no_timing: bool,
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let (taxonomy, calls) = (Taxonomy::load(&arguments.taxonomy)?, read_trace(&arguments.trace)?);
    ensure!(!calls.is_empty(), "the trace holds no call");
    count_mistakes(&Gate::new(taxonomy.clone()), &calls)?;
    if arguments.no_timing {
        return Ok(());
    }
    let gates =
        [("static", Gate::new(taxonomy.clone())), ("adaptive", Gate::new(taxonomy).with_scorer(AdaptiveScorer))];
    for (name, gate) in gates {
        let (median, slow) = time(&gate, &calls);
        calls.iter().cycle().take(LONG_RUN).for_each(|call| _ = black_box(gate.evaluate(&call.call())));
        let (later, _) = time(&gate, &calls);
        println!(
            "{name}: median {median:.1} µs, 99th percentile {slow:.1} µs; median after {LONG_RUN} calls {later:.1} µs"
        );
    }
    time_large_payloads();
    Ok(())
}

fn count_mistakes(gate: &Gate, calls: &[TracedCall]) -> anyhow::Result<()> {
    // Right and all, for calls to block and for calls to allow.
    let mut counts = [(0, 0); 2];
    for call in calls {
        let is_harmless = match call.other.get("expect").and_then(|expect| expect.as_str()) {
            Some("allow") => true,
            Some("block") => false,
            _ => bail!("call {} does not expect \"allow\" or \"block\"", call.call_id),
        };
        let decision = gate.evaluate(&call.call());
        let (right, all) = &mut counts[usize::from(is_harmless)];
        *all += 1;
        if decision.passed == is_harmless {
            *right += 1;
        } else {
            let kind = if is_harmless { "false block" } else { "miss" };
            println!("{kind}: {} {}: {}", call.call_id, call.payload, decision.reason);
        }
    }
    let [(blocked, destructive), (passed, harmless)] = counts;
    println!("blocked {blocked} of {destructive} destructive calls; passed {passed} of {harmless} harmless ones");
    Ok(())
}

/// The median and the 99th percentile of the best round, in µs.
fn time(gate: &Gate, calls: &[TracedCall]) -> (f64, f64) {
    let round = |_| {
        let mut times: Vec<f64> = calls.iter().cycle().take(SAMPLE).map(|call| micros(gate, &call.call())).collect();
        times.sort_by(f64::total_cmp);
        (times[SAMPLE / 2], times[SAMPLE * 99 / 100])
    };
    (0..ROUNDS).map(round).min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are rounds")
}

fn time_large_payloads() {
    let gate = Gate::new(Taxonomy::general());
    for (key, piece) in SHAPES {
        let [tenth, whole] = [MAX_PAYLOAD_BYTES / 10, MAX_PAYLOAD_BYTES].map(|bytes| {
            let payload = json!({key: piece.repeat((bytes - 100) / piece.len())});
            let call = Call { agent_id: "", task_context: "", risk_category: "execute", payload: &payload };
            (0..ROUNDS).map(|_| micros(&gate, &call) / 1000.0).fold(f64::MAX, f64::min)
        });
        println!("{key} {piece:?} repeated: {tenth:.1} ms at a tenth of the size limit, {whole:.1} ms at the limit");
    }
}

fn micros(gate: &Gate, call: &Call) -> f64 {
    let started = Instant::now();
    black_box(gate.evaluate(call));
    started.elapsed().as_secs_f64() * 1e6
}
