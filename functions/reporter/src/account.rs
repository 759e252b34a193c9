//! The short account of what the change does. A model words it only when there are notes to merge.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use shadow_domain::{
    agent::{ToolSpec, Work},
    dossier::{Dossier, Intent},
    prompts::Prompt,
    redact::redact,
    state::ItemState,
    text::{clip, envelope, is_degenerate},
    verdict::Judgement,
    watch::Watch,
};
use shadow_model::{Agent, Effort, Limits};

use crate::Reporter;

const MAX_ACCOUNT_CHARS: usize = 900;
const TIME_LIMIT: Duration = Duration::from_secs(45);

pub(crate) async fn word(
    reporter: &Reporter,
    dossier: &Dossier,
    state: &ItemState,
    judgements: &[Judgement],
    deadline: Option<Instant>,
) -> (Option<String>, Option<Work>) {
    let mut notes: Vec<&str> = judgements.iter().filter_map(|judgement| judgement.summary.as_deref()).collect();
    let whole = matches!(&dossier.intent, Intent::Review(scope) if scope.whole);
    if let Some((last, account)) = state.review.as_ref().and_then(|last| Some((last, last.account.as_deref()?))) {
        // Notes on a push tell of that push alone. One that only reworks the same files leaves the account true.
        if notes.is_empty() || (!whole && last.files == dossier.change.files.len()) {
            notes.clear();
        }
        if notes.is_empty() || !whole {
            notes.insert(0, account);
        }
    }
    notes.dedup();
    let joined = notes.join(" ");
    // A push's note reads well after the account so far, until the whole grows too long.
    let is_worded = notes.len() < 2 || (!whole && notes.len() == 2 && joined.chars().count() <= MAX_ACCOUNT_CHARS);
    let plain = (!notes.is_empty()).then(|| clip(&joined, MAX_ACCOUNT_CHARS));
    let needed = Duration::from_secs(dossier.settings.operator.reporter_min_seconds);
    let has_time = deadline.is_none_or(|deadline| deadline.saturating_duration_since(Instant::now()) >= needed);
    let Some(provider) = reporter.provider.as_deref().filter(|_| !is_worded && has_time) else {
        return (plain, None);
    };

    let schema = json!({"type": "object", "required": ["summary"], "properties": {"summary": {"type": "string"}}});
    let agent = Agent {
        provider,
        model: &dossier.settings.models.reporter,
        system: &dossier.prompts.system(&[Prompt::REPORTER]),
        toolbox: None,
        finish: &ToolSpec { name: "submit_summary".into(), description: "Gives the merged account.".into(), schema },
        nudge: "",
        limits: Limits {
            max_turns: 2,
            max_tool_calls: 0,
            max_output_tokens: 1_500,
            deadline: Instant::now() + TIME_LIMIT,
        },
        effort: Effort::Low,
        supervisor: &Watch { store: &reporter.store, dossier, investigator: false },
    };
    let accept = |input: &Value| {
        let summary = input["summary"].as_str().map(str::trim).filter(|text| !text.is_empty() && !is_degenerate(text));
        summary
            .map(|text| clip(&redact(text), MAX_ACCOUNT_CHARS))
            .ok_or_else(|| "`summary` must be a few sentences.".to_string())
    };
    let opening = format!("Write in the language of these notes.\n\n{}", envelope("notes", &notes.join("\n\n")));
    let (worded, work) = agent.run(&[opening], accept).await;
    (worded.ok().or(plain), Some(work))
}
