//! What a run keeps so that "why did it say that?" has an answer, beside its agents' work and its dropped findings.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{digest, dossier::Dossier, prompts::Prompt, settings::Models, suspicion, verdict::Judgement};

pub const PROSE_WITHHELD: &str = "guardrail_prose";
pub const PROSE_FLAGGED: &str = "guardrail_issue";
pub const PROSE_UNSCANNED: &str = "guardrail_unavailable";
pub const CODE_FLAGGED: &str = "guardrail_code";
pub const OUTPUT_WITHHELD: &str = "guardrail_output";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Audit {
    pub version: String,
    /// Known for release builds.
    pub commit: Option<String>,
    pub models: Models,
    pub prompts: Vec<PromptRecord>,
    /// One digest over all of `prompts`.
    pub prompts_sha256: String,
    pub knowledge_sha256: Option<String>,
    /// How often each category occurred. Never the text.
    pub security_events: BTreeMap<String, usize>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PromptRecord {
    pub name: String,
    /// Starts with `file:`, `env:` or `sm:`.
    pub source: String,
    pub sha256: String,
}

impl Audit {
    pub fn of(dossier: &Dossier, judgements: &[Judgement], commit: Option<&str>) -> Self {
        let record = |prompt: Prompt| {
            let (source, sha256) = dossier.prompts.provenance(prompt);
            PromptRecord { name: prompt.name.into(), source, sha256 }
        };
        let prompts: Vec<PromptRecord> = Prompt::ALL.map(record).into();
        let mut security_events = suspicion::categories(&dossier.prose());
        let decisions = judgements.iter().flat_map(|judgement| &judgement.work).flat_map(|work| &work.gate);
        let blocks = decisions.filter(|record| record["decision"] != "pass").map(|_| "gate_block");
        for event in judgements.iter().flat_map(|judgement| &judgement.events).map(String::as_str).chain(blocks) {
            *security_events.entry(event.into()).or_default() += 1;
        }
        Self {
            version: env!("CARGO_PKG_VERSION").into(),
            commit: commit.map(String::from),
            models: dossier.settings.models.clone(),
            prompts_sha256: digest::sha256(prompts.iter().map(|prompt| prompt.sha256.as_str()).collect::<String>()),
            prompts,
            knowledge_sha256: dossier.knowledge.as_ref().map(digest::sha256),
            security_events,
        }
    }

    /// What the summary must disclose.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        [(PROSE_WITHHELD, "The guardrail flagged"), (PROSE_UNSCANNED, "The guardrail could not check")]
            .into_iter()
            .filter(|(event, _)| self.security_events.contains_key(*event))
            .map(|(_, why)| {
                format!("{why} the description or a comment, so no model saw them. The code was reviewed as usual.")
            })
    }
}
