//! ApplyGuardrail: it flags text that holds a phrase which the test names.

use axum::{
    Json,
    extract::{Path, State},
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};

use crate::{Api, FakeModel, Shared, response};

pub const GUARDRAIL_ID: &str = "fakeguardrail";
const MAX_CHARS: usize = 25_000;

#[derive(Debug, Clone, PartialEq)]
pub struct Scanned {
    /// `INPUT` or `OUTPUT`.
    pub source: String,
    pub text: String,
}

#[derive(Default)]
pub(crate) struct Guardrail {
    phrases: Vec<String>,
    failure: Option<u16>,
    scanned: Vec<Scanned>,
}

impl FakeModel {
    pub fn flag(&self, phrase: &str) {
        self.shared.lock().guardrail.phrases.push(phrase.into());
    }

    /// Every scan gets this status, until it is `None` again.
    pub fn fail_scans(&self, status: Option<u16>) {
        self.shared.lock().guardrail.failure = status;
    }

    pub fn scanned(&self) -> Vec<Scanned> {
        self.shared.lock().guardrail.scanned.clone()
    }
}

pub(crate) async fn apply(
    State(shared): State<Shared>,
    Path((id, version)): Path<(String, String)>,
    Json(body): Json<Value>,
) -> Response {
    let guardrail = &mut shared.lock().guardrail;
    let blocks = body["content"].as_array().into_iter().flatten();
    let text: String = blocks.filter_map(|block| block["text"]["text"].as_str()).collect();
    let source = body["source"].as_str().unwrap_or_default();
    let error = |status, message| response::error(Api::Bedrock, status, message, None);
    if id != GUARDRAIL_ID || (version != "DRAFT" && version.parse::<u32>().is_err()) {
        return error(400, "The guardrail identifier or version provided in the request does not exist.");
    }
    if text.trim().is_empty() || text.chars().count() > MAX_CHARS || !["INPUT", "OUTPUT"].contains(&source) {
        return error(400, "The content is empty or too large.");
    }
    if let Some(status) = guardrail.failure {
        return error(status, "The guardrail is out of order.");
    }
    let flagged = guardrail.phrases.iter().any(|phrase| text.contains(phrase));
    guardrail.scanned.push(Scanned { source: source.into(), text });
    let action = if flagged { "GUARDRAIL_INTERVENED" } else { "NONE" };
    Json(json!({"action": action, "outputs": [], "assessments": []})).into_response()
}
