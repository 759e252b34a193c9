//! One model conversation a change rules on its candidates. It is not told which of them were posted.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use shadow_agents::{Session, context, submission};
use shadow_domain::{
    ErrorKind, Result,
    agent::{ToolSpec, Usage},
    change::Side,
    finding::Finding,
    prompts::Prompts,
    store::Store,
    text::{clip, envelope, show_path},
    watch::Watch,
};
use shadow_model::{Agent, Effort, Limits, Provider};

use super::{corpus::Bug, review::Candidate};

const PROMPT: &str = include_str!("judge.md");
const NUDGE: &str = "No more look-ups. Call submit_matches now, with an entry for every candidate.";
const MAX_CHANGE_CHARS: usize = 80_000;
const TIME_LIMIT: Duration = Duration::from_secs(30 * 60);

#[derive(Serialize, Deserialize)]
pub struct Judged {
    pub model: String,
    /// One for each candidate, in their order.
    pub matches: Vec<Match>,
    pub usage: Usage,
}

#[derive(Serialize, Deserialize)]
pub struct Match {
    /// Counts from 1, as `bug` does.
    candidate: usize,
    pub ruling: Ruling,
    pub bug: Option<usize>,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ruling {
    Known,
    Real,
    False,
}

pub struct Judge<'a> {
    pub provider: &'a dyn Provider,
    pub model: &'a str,
}

impl Judge<'_> {
    pub fn nothing_to_rule_on(&self) -> Judged {
        Judged { model: self.model.into(), matches: Vec::new(), usage: Usage::default() }
    }

    pub async fn rule(
        &self,
        store: &Store,
        session: &Session<'_>,
        bugs: &[Bug],
        candidates: &[Candidate],
    ) -> Result<Judged> {
        let files = session.codebase.change().files.iter().filter(|file| file.excluded.is_none());
        let change = session.codebase.brief(&files.map(|file| file.whole()).collect::<Vec<_>>());
        let known = context::join((1..).zip(bugs).map(|(number, bug)| describe_bug(number, bug)));
        let claims = (1..).zip(candidates).map(|(number, candidate)| describe_claim(number, &candidate.finding));
        let opening = context::join([
            context::untrusted("The change", "code", &clip(&change, MAX_CHANGE_CHARS)),
            context::section("The known bugs", if bugs.is_empty() { "None is known." } else { &known }),
            context::section("The candidates", &context::join(claims)),
        ]);
        let agent = Agent {
            provider: self.provider,
            model: self.model,
            system: &format!("{PROMPT}\n{}", Prompts::default().system(&[])),
            toolbox: Some(session.codebase.clone()),
            finish: &tool(),
            nudge: NUDGE,
            // Fixed, so that the settings under test cannot move the measure.
            limits: Limits {
                max_turns: 15,
                max_tool_calls: 80,
                max_output_tokens: 16_000,
                deadline: Instant::now() + TIME_LIMIT,
            },
            effort: Effort::High,
            supervisor: &Watch { store, dossier: &session.dossier, investigator: false },
        };
        let (matches, work) = agent.run(&[opening], |input| accept(input, bugs.len(), candidates.len())).await;
        let matches = matches.map_err(|failure| ErrorKind::Operator.because(format!("the judge failed: {failure}")))?;
        Ok(Judged { model: self.model.into(), matches, usage: work.usage })
    }
}

fn describe_bug(number: usize, bug: &Bug) -> String {
    let lines = bug.line_start.map(|start| format!(":{start}-{}", bug.line_end.unwrap_or(start))).unwrap_or_default();
    let text = format!("Place: {}{lines}\n{}\n{}", show_path(&bug.file), bug.description, bug.notes);
    format!("Bug {number}:\n{}", envelope("bug", &text))
}

/// Only what a dropped candidate has as well as a posted one.
fn describe_claim(number: usize, finding: &Finding) -> String {
    let Finding { path, line, side, title, failure, hypothesis, .. } = finding;
    let version = if *side == Side::Old { " (old version)" } else { "" };
    let failure = if hypothesis.starts_with(failure) { String::new() } else { format!("{failure}\n") };
    let text = format!("Place: {}:{line}{version}\nTitle: {title}\n{failure}{hypothesis}", show_path(path));
    format!("Candidate {number}:\n{}", envelope("claim", &text))
}

fn tool() -> ToolSpec {
    let entry = json!({
        "type": "object",
        "required": ["candidate", "reason", "ruling"],
        "properties": {
            "candidate": {"type": "integer"},
            "reason": {"type": "string"},
            "ruling": {"enum": ["known", "real", "false"]},
            "bug": {"type": "integer"},
        },
    });
    let properties = json!({"matches": {"type": "array", "items": entry}});
    submission::tool("submit_matches", "Ends the grading with a ruling on every candidate.", &["matches"], properties)
}

fn accept(input: &Value, bugs: usize, candidates: usize) -> Result<Vec<Match>, String> {
    #[derive(Deserialize)]
    struct Submitted {
        matches: Vec<Match>,
    }
    let Submitted { mut matches } = submission::parse(input)?;
    matches.sort_by_key(|entry| entry.candidate);
    if !matches.iter().map(|entry| entry.candidate).eq(1..=candidates) {
        return Err(format!("Give exactly one entry for each of the candidates 1 to {candidates}."));
    }
    for entry in &mut matches {
        entry.reason = submission::capped(&entry.reason, 1_000);
        entry.bug = entry.bug.filter(|_| entry.ruling == Ruling::Known);
        if entry.ruling == Ruling::Known && !entry.bug.is_some_and(|bug| (1..=bugs).contains(&bug)) {
            return Err(format!(
                "Candidate {}: `known` needs the number of one of the {bugs} known bugs.",
                entry.candidate
            ));
        }
    }
    Ok(matches)
}
