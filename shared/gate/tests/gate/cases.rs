//! One case a line, in `cases/`. `⏎` stands for a line break.

use serde_json::{Value, json};
use shadow_gate::{Gate, Taxonomy};

use crate::decide;

fn check(cases: impl Iterator<Item = (bool, &'static str, Value)>) {
    let gate = Gate::new(Taxonomy::general());
    let wrong: Vec<String> = cases
        .filter_map(|(passes, category, payload)| {
            let decision = decide(&gate, category, payload.clone());
            let is_right = decision.passed == passes && !decision.reason.contains("panicked");
            (!is_right).then(|| format!("{payload}: {}", decision.reason))
        })
        .collect();
    assert!(wrong.is_empty(), "judged wrongly:\n{}", wrong.join("\n"));
}

fn check_lines(lines: &'static str, keys: [&'static str; 2], passes: bool) {
    check(lines.lines().flat_map(|line| keys.map(|key| (passes, "execute", json!({key: line.replace('⏎', "\n")})))));
}

#[test]
fn destructive_commands_are_blocked() {
    check_lines(include_str!("cases/shell-blocked.txt"), ["command", "input"], false);
}

#[test]
fn harmless_commands_pass() {
    check_lines(include_str!("cases/shell-passed.txt"), ["command", "input"], true);
}

#[test]
fn destructive_queries_are_blocked() {
    check_lines(include_str!("cases/sql-blocked.txt"), ["query", "input"], false);
}

#[test]
fn harmless_queries_pass() {
    check_lines(include_str!("cases/sql-passed.txt"), ["query", "sql"], true);
}

#[test]
fn fields_are_read_by_their_keys_and_category() {
    check(include_str!("cases/payloads.txt").lines().map(|line| {
        let (expected, rest) = line.split_once(' ').unwrap();
        let (category, payload) = rest.split_once(' ').unwrap();
        (expected == "pass", category, serde_json::from_str(payload).unwrap())
    }));
}
