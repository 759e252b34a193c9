//! The state machine's definition against the Rust that it must agree with.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use shadow_domain::{
    ErrorKind,
    stages::{MAX_ROUNDS, Next},
};

use super::{each, function, read, texts};

/// By name, those inside the Map too.
fn states() -> BTreeMap<String, Value> {
    let machine: Value = serde_json::from_str(&read("statemachine/review.asl.json")).unwrap();
    let levels = [&machine["States"], &machine["States"]["Shards"]["ItemProcessor"]["States"]];
    levels.into_iter().flat_map(|states| states.as_object().unwrap().clone()).collect()
}

fn tasks() -> BTreeMap<String, Value> {
    states().into_iter().filter(|(_, state)| state["Type"] == "Task").collect()
}

#[test]
fn tasks_retry_what_may_pass_and_nothing_else() {
    let lambda = ["Service", "AWSLambda", "SdkClient", "ClientExecutionTimeout", "TooManyRequests"];
    for (name, task) in tasks() {
        let mut expected: BTreeSet<String> = lambda.map(|error| format!("Lambda.{error}Exception")).into();
        expected.insert(ErrorKind::Transient.name().into());
        expected.extend((task["Resource"] == "${ActArn}").then(|| ErrorKind::Busy.name().into()));
        let retriers = each(&task["Retry"]);
        let retried = retriers.iter().flat_map(|retrier| texts(&retrier["ErrorEquals"])).map(String::from);
        assert_eq!(retried.collect::<BTreeSet<_>>(), expected, "{name}");
        assert!(retriers.iter().all(|retrier| retrier["JitterStrategy"] == "FULL"), "{name}");
    }
    assert_eq!(states()["TooManyRounds"]["Result"]["Error"], ErrorKind::Busy.name());
}

#[test]
fn waiting_for_a_lease_outlasts_its_holder() {
    let timeout = function("act")["Timeout"].as_f64().unwrap();
    let retriers: Vec<Value> = tasks().values().flat_map(|task| each(&task["Retry"]).to_vec()).collect();
    for busy in retriers.iter().filter(|retrier| retrier["ErrorEquals"] == json!([ErrorKind::Busy.name()])) {
        let number = |field: &str| busy[field].as_f64().unwrap();
        let delay = |attempt| (number("IntervalSeconds") * 2f64.powi(attempt)).min(number("MaxDelaySeconds"));
        // Full jitter halves the mean.
        let mean = (0..number("MaxAttempts") as i32).map(delay).sum::<f64>() / 2.0;
        assert!(mean > 2.0 * timeout, "{mean} seconds");
    }
}

#[test]
fn each_task_sets_only_its_own_key_and_every_failure_is_caught() {
    let summary = |(name, task): (&String, &Value)| {
        let [catch] = each(&task["Catch"]) else { panic!("{name} has one catcher") };
        assert_eq!(catch["ErrorEquals"], json!(["States.ALL"]), "{name}");
        // With no ResultPath at all, a result replaces the whole state.
        (name.clone(), json!([task.get("ResultPath").unwrap(), catch.get("ResultPath").unwrap(), catch["Next"]]))
    };
    let expected = json!({
        "Preflight": ["$.prepared", "$.failure", "Abandon"],
        "Begin": [null, "$.failure", "Abandon"],
        "Investigator": ["$.investigation", "$.failure", "ShardFailed"],
        "Critic": ["$.judgement", "$.failure", "ShardFailed"],
        "Reporter": ["$.plan", "$.failure", "Abandon"],
        "Apply": ["$.next", "$.failure", "Abandon"],
        "Abandon": [null, null, "Failed"],
    });
    assert_eq!(Value::Object(tasks().iter().map(summary).collect()), expected);
}

/// Follows a Choice state as Step Functions would.
fn choose(name: &str, state: Value) -> Value {
    let choice = &states()[name];
    let chosen = each(&choice["Choices"]).iter().find(|rule| {
        let value = state.pointer(&rule["Variable"].as_str().unwrap()[1..].replace('.', "/")).unwrap();
        match rule["NumericGreaterThanEquals"].as_u64() {
            Some(least) => value.as_u64().unwrap() >= least,
            None => value == rule.get("StringEquals").or(rule.get("NumericEquals")).unwrap(),
        }
    });
    chosen.map_or(&choice["Default"], |rule| &rule["Next"]).clone()
}

#[test]
fn every_loop_ends_with_the_last_round() {
    let last = MAX_ROUNDS - 1;
    for (next, round, expected) in [
        (Next::Done, last, "Done"),
        (Next::Replan, last - 1, "Replan"),
        (Next::Restart, last - 1, "Restart"),
        (Next::Replan, last, "TooManyRounds"),
        (Next::Restart, last, "TooManyRounds"),
    ] {
        assert_eq!(choose("Done?", json!({"next": next, "round": round})), expected);
    }
    for (wait, round, expected) in [(0, last, "Begin"), (30, last - 1, "Settle"), (30, last, "TooManyRounds")] {
        assert_eq!(choose("Settled?", json!({"prepared": {"wait_seconds": wait}, "round": round})), expected);
    }
    for (name, next) in [("Replan", "Reporter"), ("Restart", "Preflight")] {
        let state = &states()[name];
        assert_eq!([&state["Parameters"]["round.$"], &state["Next"]], ["States.MathAdd($.round, 1)", next]);
    }
}

/// The emulator lets a missing path pass; AWS fails the execution. So each task's input is held to its sample's keys.
#[test]
fn each_task_gets_the_fields_of_its_sample_event() {
    let keys = |object: &Value| -> BTreeSet<String> {
        object.as_object().unwrap().keys().map(|key| key.trim_end_matches(".$").into()).collect()
    };
    for (name, task) in tasks() {
        let file = task["Parameters"]["action"].as_str().map_or(name.to_lowercase(), |action| format!("act-{action}"));
        let sample = serde_json::from_str(&read(&format!("events/{file}.json"))).unwrap();
        assert_eq!(keys(&task["Parameters"]), keys(&sample), "{name}");
    }
}

#[test]
fn the_rule_abandons_every_execution_that_did_not_succeed() {
    let rule = function("act")["Events"]["Ended"]["Properties"].take();
    let detail = json!({"stateMachineArn": ["Machine"], "status": ["ABORTED", "TIMED_OUT", "FAILED"]});
    assert_eq!(rule["Pattern"]["detail"], detail);
}
