//! The driver that the CLI and these stories use must not drift from the deployed state machine.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use shadow_fake_github::Fault;

use crate::rig::*;

/// The tasks from `start` on, where nothing fails, waits or goes stale.
fn tasks(states: &Value, start: &Value) -> Vec<String> {
    let Some(name) = start.as_str() else { return Vec::new() };
    let state = &states[name];
    let (own, next) = match state["Type"].as_str() {
        Some("Task") => (vec![name.into()], &state["Next"]),
        Some("Map") => (tasks(&state["ItemProcessor"]["States"], &state["ItemProcessor"]["StartAt"]), &state["Next"]),
        Some("Choice") => (Vec::new(), &state["Choices"][0]["Next"]),
        _ => (Vec::new(), &state["Next"]),
    };
    [own, tasks(states, next)].concat()
}

/// Each step, in the order in which it first ran.
async fn steps(world: &World, number: u64) -> Vec<String> {
    let (mut pipeline, seen) = (world.pipeline(), Arc::new(Mutex::new(Vec::new())));
    let record = seen.clone();
    pipeline.observer = Box::new(move |step| {
        let (mut seen, step) = (record.lock().unwrap(), format!("{step:?}"));
        if !seen.contains(&step) {
            seen.push(step);
        }
    });
    let _ = pipeline
        .execute(&world.ends(), &format!("run-{}", world.github.writes()), &json!({"repo": REPO, "number": number}))
        .await;
    seen.lock().unwrap().clone()
}

#[tokio::test]
async fn the_driver_takes_the_state_machines_steps() {
    let machine: Value = serde_json::from_str(include_str!("../../../../statemachine/review.asl.json")).unwrap();
    let (states, world) = (&machine["States"], World::new().await);
    let number = world.buggy_pull();
    assert_eq!(steps(&world, number).await, tasks(states, &machine["StartAt"]));

    world.github.fail(Fault::status(400).on("GET", "/files"));
    let caught = tasks(states, &states["Preflight"]["Catch"][0]["Next"]);
    assert_eq!(steps(&world, number).await, [vec!["Preflight".to_string()], caught].concat());
}
