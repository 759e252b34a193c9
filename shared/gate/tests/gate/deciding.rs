use std::sync::Arc;

use serde_json::{Value, json};
use shadow_gate::{
    AdaptiveScorer, AuditRecord, AuditSink, Behaviour, Call, Category, Failure, Gate, MAX_PAYLOAD_BYTES,
    MAX_PAYLOAD_DEPTH, MemorySink, Outcome, Score, Scorer, Taxonomy, payload_hash,
};

use crate::{call, decide};

fn general() -> Gate {
    Gate::new(Taxonomy::general())
}

fn with_keywords(keywords: &[&str]) -> Gate {
    let file = json!({"categories": {"execute": {"delta": 0.2, "risk_keywords": keywords}}});
    Gate::new(Taxonomy::parse(file.to_string().as_bytes()).unwrap())
}

struct Scripted(fn() -> Result<f64, Failure>);

impl Scorer for Scripted {
    fn name(&self) -> &str {
        "scripted"
    }

    fn score(&self, _: &Call, _: &Category, _: Behaviour) -> Result<Score, Failure> {
        Ok(Score { value: self.0()?, reason: "As scripted.".into() })
    }
}

struct FullDisk;

impl AuditSink for FullDisk {
    fn record(&self, _: AuditRecord) -> Result<(), Failure> {
        Err("the disk is full".into())
    }
}

#[test]
fn a_score_passes_up_to_the_threshold_and_a_broken_scorer_blocks() {
    let passes = |scorer| decide(&general().with_scorer(Scripted(scorer)), "execute", json!({})).passed;
    assert!(passes(|| Ok(0.2)));
    assert!(!passes(|| Ok(0.21)));
    assert!(!passes(|| Ok(f64::NAN)));
    assert!(!passes(|| Ok(-1.0)));
    assert!(!passes(|| Err("no".into())));
    assert!(!passes(|| panic!("no")));
}

#[test]
fn a_failed_audit_write_blocks() {
    let decision = decide(&general().with_audit(Arc::new(FullDisk)), "execute", json!({"command": "ls"}));
    assert!(!decision.passed);
    assert!(decision.reason.ends_with("the disk is full"), "{}", decision.reason);
}

#[test]
fn records_hold_the_hash_and_nothing_of_the_payload() {
    let trail = Arc::new(MemorySink::default());
    let gate = general().with_audit(trail.clone());
    let payloads = [
        json!({"command": "ls zebra"}),
        json!({"command": "rm -rf /zebra"}),
        json!({"command": "zebra 'open"}),
        json!({"query": "DROP TABLE zebra"}),
        json!({"amount": "zebra"}),
        json!({"method": "DELETE", "url": "https://zebra.example/zebra"}),
    ];
    payloads.iter().for_each(|payload| _ = gate.evaluate(&call("execute", payload)));
    let records = trail.records();
    assert_eq!(records.iter().filter(|record| record.decision == Outcome::Fail).count(), 5);
    assert_eq!(records[1].payload_hash, payload_hash(&payloads[1]).unwrap());
    assert!(!serde_json::to_string(&records).unwrap().contains("zebra"));
}

#[test]
fn the_hash_is_of_compact_json_with_sorted_keys() {
    let payload: Value = serde_json::from_str(r#"{"b": [1, {"d": null, "c": 2.5}], "a": "é"}"#).unwrap();
    assert_eq!(payload_hash(&payload).unwrap(), "c282d5c5bfcea6cce7ff8d96eeb6710e22a32db8821db9709727ed3ed3bb3572");
}

#[test]
fn payloads_pass_up_to_the_limits_and_no_further() {
    let nested = |depth| (0..depth).fold(json!(1), |inner, _| json!([inner]));
    assert!(decide(&general(), "read_only", nested(MAX_PAYLOAD_DEPTH)).passed);
    assert!(decide(&general(), "read_only", nested(MAX_PAYLOAD_DEPTH + 1)).reason.contains("deeper than 32"));
    assert!(decide(&general(), "read_only", json!("a".repeat(MAX_PAYLOAD_BYTES - 1))).passed);
    assert!(decide(&general(), "read_only", json!("a".repeat(MAX_PAYLOAD_BYTES))).reason.contains("larger than"));
}

#[test]
fn keywords_match_whole_words_and_more_of_them_never_lower_a_score() {
    let score = |keywords: &[&str], text: &str| decide(&with_keywords(keywords), "execute", json!(text)).risk_score;
    assert_eq!(score(&["Launch"], "now LAUNCH it"), 0.6);
    assert_eq!(score(&["launch", "a", "b", "c"], "now LAUNCH it"), 0.6);
    assert!(score(&["launch", "now"], "now LAUNCH it") > 0.6);
    assert_eq!(score(&["launch"], "relaunch the launcher"), 0.0);
    assert_eq!(score(&["e\u{301}te\u{301}"], "un ÉTÉ chaud"), 0.6);
    assert_eq!(score(&["删除"], "请删除记录"), 0.6);
    assert_eq!(score(&["terraform apply"], "cd infra && sudo terraform apply"), 0.6);
    assert_eq!(score(&["terraform apply"], "echo 'terraform apply'"), 0.0);
}

#[test]
fn k_and_v_count_one_agents_day_and_minute() {
    let (gate, harmless, destructive) = (general(), json!("ls"), json!("rm -rf /"));
    let seen_at = |time| {
        let metadata = gate.evaluate_at(&call("execute", &harmless), time).metadata;
        (metadata.pass_rate, metadata.recent_calls)
    };
    gate.evaluate_at(&Call { agent_id: "other", ..call("execute", &destructive) }, 0.0);
    assert_eq!(seen_at(0.0), (1.0, 0));
    gate.evaluate_at(&call("execute", &destructive), 1.0);
    assert_eq!(seen_at(59.0), (0.5, 2));
    assert_eq!(seen_at(200.0), (2.0 / 3.0, 0));
    assert_eq!(seen_at(90_000.0), (1.0, 0));
}

#[test]
fn adaptive_blocks_a_change_after_probing_and_lets_a_calm_agent_read() {
    let gate = general().with_scorer(AdaptiveScorer);
    let at = |time: u32, command: &str| gate.evaluate_at(&call("execute", &json!(command)), time.into());
    assert!(at(0, "rm notes.txt").passed);
    assert!((1..8).all(|time| at(time, "rm -rf /").risk_score == 1.0));
    assert!(at(8, "rm notes.txt").reason.starts_with("The agent's record"));
    assert!(at(9, "ls").passed);
    let burst: Vec<bool> = (0..100).map(|_| at(10, "ls").passed).collect();
    assert!(burst[0] && !burst[99]);
    assert!(at(100, "ls").passed);
}
