//! A small bug, and what a model says about it.

use serde_json::{Value, json};
use shadow_fake_model::{Asked, Reply, Tokens};

use super::World;

pub const CART_PATH: &str = "shop/cart.py";
pub const CART: &str = "\
def total(items):
    return sum(item.price for item in items)


def average(items):
    if not items:
        return 0
    return total(items) / len(items)
";
/// Line 8 is wrong.
pub const BUGGY_CART: &str = "\
def total(items):
    return sum(item.price for item in items)


def average(items):
    if not items:
        return 0
    return total(items) / (len(items) - 1)
";

/// A finding as the Investigator submits it, whose wording differs with `title`.
pub fn claim(path: &str, line: u32, quote: &str, title: &str) -> Value {
    json!({
        "path": path, "line": line, "title": title, "severity": "medium", "confidence": 7,
        "hypothesis": format!("{title}: that is the hypothesis."),
        "evidence": [{"path": path, "line": line, "quote": quote}],
    })
}

pub fn cart_bug() -> Value {
    let finding = claim(CART_PATH, 8, "return total(items) / (len(items) - 1)", "The average divides by one too few");
    with(
        finding,
        json!({"failure": "A cart with one item raises `ZeroDivisionError`.", "suggestion": "    return total(items) / len(items)"}),
    )
}

/// `value` with `fields` added or replaced.
pub fn with(mut value: Value, fields: Value) -> Value {
    value.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    value
}

pub fn findings(claims: &[Value]) -> Reply {
    Reply::tool("submit_findings", json!({"findings": claims, "summary": "Changes how carts are averaged."}))
}

/// `verdict` is `upheld` or `overturned`.
pub fn verdict(verdict: &str, confidence: u8) -> Value {
    json!({
        "verdict": verdict, "confidence": confidence, "challenge": "Looked for a guard that rules this out.",
        "evidence": [{"path": CART_PATH, "line": 6, "quote": "if not items:"}],
    })
}

pub fn rules(verdict: Value) -> Reply {
    Reply::tool("submit_verdict", verdict)
}

impl World {
    /// Every Investigator submits these, and every Critic upholds.
    pub fn finds(&self, claims: impl IntoIterator<Item = Value>) {
        let claims: Vec<Value> = claims.into_iter().collect();
        self.agents(move |_| findings(&claims), |_| rules(verdict("upheld", 9)));
    }

    pub fn agents(
        &self,
        investigator: impl Fn(&Asked) -> Reply + Send + Sync + 'static,
        critic: impl Fn(&Asked) -> Reply + Send + Sync + 'static,
    ) {
        self.model.script(move |asked| match asked {
            _ if asked.offers("submit_verdict") => critic(asked),
            _ if asked.offers("submit_summary") => {
                Reply::tool("submit_summary", json!({"summary": "Reworks the shop."}))
            }
            _ => investigator(asked),
        });
    }

    /// By the fake's own books, at the default model's prices.
    pub fn billed_usd(&self) -> f64 {
        let cost =
            |tokens: &Tokens| tokens.cache_write as f64 * 5.5 + tokens.output as f64 * 22.0 + tokens.input as f64 * 4.4;
        self.model.billed().iter().map(cost).sum::<f64>() / 1e6
    }

    /// The requests so far of the agents that finish with `tool`.
    pub fn asked(&self, tool: &str) -> Vec<Asked> {
        self.model.requests().into_iter().filter(|asked| asked.offers(tool)).collect()
    }
}
