//! One fresh Critic, and the `submit_verdict` tool that it ends with.

use serde::Deserialize;
use serde_json::{Value, json};
use shadow_agents::{
    Assignment, Role, Session,
    submission::{self, Quote, capped},
};
use shadow_domain::{
    agent::{Failure, ToolSpec, Work},
    prompts::Prompt,
    text::is_degenerate,
    verdict::Verdict,
};

use crate::evidence;

pub(crate) async fn ask(session: &Session<'_>, model: &str, opening: Vec<String>) -> (Result<Verdict, Failure>, Work) {
    let assignment = Assignment { role: Role::Critic, model, prompts: &[Prompt::CRITIC], finish: &tool(), opening };
    let (mut result, work) = session.ask(assignment, accept).await;
    if let Ok(verdict) = &mut result {
        verdict.evidence =
            verdict.evidence.iter().filter_map(|cited| evidence::verify(&session.codebase, cited)).collect();
    }
    (result, work)
}

fn tool() -> ToolSpec {
    let properties = json!({
        "verdict": {"enum": ["upheld", "overturned"]},
        "confidence": {"type": "integer"},
        "challenge": {"type": "string"},
        "evidence": submission::evidence_schema(),
        "repeats": {"type": "string"},
        "bad_suggestion": {"type": "boolean"},
        "no_objection": {"type": "boolean"},
    });
    let required = ["verdict", "confidence", "challenge", "evidence"];
    submission::tool("submit_verdict", "Ends the check with a verdict on the claim.", &required, properties)
}

#[derive(Deserialize)]
struct Submitted {
    verdict: String,
    confidence: f64,
    challenge: String,
    #[serde(default)]
    evidence: Vec<Quote>,
    repeats: Option<String>,
    #[serde(default)]
    bad_suggestion: bool,
    #[serde(default)]
    no_objection: bool,
}

fn accept(input: &Value) -> Result<Verdict, String> {
    let submitted: Submitted = submission::parse(input)?;
    let challenge = capped(submitted.challenge.trim(), 2_000);
    if challenge.is_empty() || is_degenerate(&challenge) {
        return Err("`challenge` must say what you checked.".into());
    }
    Ok(Verdict {
        upheld: match submitted.verdict.trim().to_lowercase().as_str() {
            "upheld" => true,
            "overturned" => false,
            _ => return Err("`verdict` is `upheld` or `overturned`.".into()),
        },
        confidence: submission::confidence(submitted.confidence)?,
        challenge,
        evidence: submission::evidence(submitted.evidence),
        repeats: submitted.repeats.map(|id| capped(id.trim_matches(['[', ']', ' ']), 40)).filter(|id| !id.is_empty()),
        bad_suggestion: submitted.bad_suggestion,
        no_objection: submitted.no_objection,
    })
}
