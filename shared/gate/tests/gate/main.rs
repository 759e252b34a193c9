//! Commands in these tests are text to judge. Nothing here runs one.

mod cases;
mod deciding;
mod formats;
mod fuzzing;

use serde_json::Value;
use shadow_gate::{Call, Decision, Gate};

fn call<'a>(risk_category: &'a str, payload: &'a Value) -> Call<'a> {
    Call { agent_id: "agent", task_context: "test", risk_category, payload }
}

fn decide(gate: &Gate, category: &str, payload: Value) -> Decision {
    gate.evaluate(&call(category, &payload))
}
