//! Proposes what to do about an issue, a follow-up or a question.

use serde::Deserialize;
use serde_json::{Value, json};
use shadow_agents::{
    Assignment, Role, Session, context,
    submission::{self, Quote, capped},
};
use shadow_domain::{
    agent::ToolSpec,
    audit::PROSE_FLAGGED,
    dossier::{Enquiry, EnquiryKind, SubjectKind},
    prompts::Prompt,
    settings::Closure,
    text::{clip, is_degenerate, one_line},
    verdict::{Action, Answer, Investigation},
};

/// Of a pull request that a question is about. The tools reach the rest.
const MAX_CHANGE_CHARS: usize = 40_000;
/// A line of the system prompt this long does not turn up in an answer by chance.
const TELLTALE_CHARS: usize = 60;

/// No model sees an issue that the guardrail flags, nor other issues that it flags.
pub(crate) async fn propose(session: &Session<'_>, enquiry: &Enquiry) -> Investigation {
    let candidates =
        enquiry.candidates.iter().map(|issue| format!("{}\n{}\n", issue.title, issue.body)).collect::<String>();
    match session.flags(Role::Investigator, &session.dossier.prose()).await {
        Err(failure) => Investigation { failure: Some(failure), ..Investigation::default() },
        Ok(true) => {
            let answer = Some(Answer { sensitive: true, ..Answer::default() });
            Investigation { answer, events: vec![PROSE_FLAGGED.into()], ..Investigation::default() }
        }
        Ok(false) if session.flags(Role::Investigator, &candidates).await == Ok(false) => ask(session, enquiry).await,
        Ok(false) => ask(session, &Enquiry { candidates: Vec::new(), ..enquiry.clone() }).await,
    }
}

async fn ask(session: &Session<'_>, enquiry: &Enquiry) -> Investigation {
    let (dossier, codebase) = (&session.dossier, &session.codebase);
    let prompts: &[Prompt] = match enquiry.kind {
        EnquiryKind::Triage => &[Prompt::CLASSIFY, Prompt::RESPOND],
        EnquiryKind::FollowUp => &[Prompt::FOLLOWUP, Prompt::RESPOND],
        EnquiryKind::Question => &[Prompt::RESPOND],
    };
    let (code, story) = if dossier.subject.kind == SubjectKind::Issue {
        (context::untrusted("The repository", "code", &codebase.overview()), context::story("The issue", dossier))
    } else {
        let files = dossier.change.files.iter().filter(|file| file.excluded.is_none());
        let brief = codebase.brief(&files.map(|file| file.whole()).collect::<Vec<_>>());
        (
            context::untrusted("The pull request", "code", &clip(&brief, MAX_CHANGE_CHARS)),
            context::story("Its description", dossier),
        )
    };
    let labels = enquiry.labels.iter().map(|label| format!("{}: {}", label.name, one_line(&label.description)));
    let opening = vec![
        context::join([code, context::untrusted("Labels on offer", "labels", &labels.collect::<Vec<_>>().join("\n"))]),
        context::join([
            context::setting(dossier),
            story,
            context::section("Candidate issues", &context::join(enquiry.candidates.iter().map(context::issue))),
            context::conversation("The thread. Deal with its last message", &enquiry.conversation),
        ]),
    ];
    let system = dossier.prompts.system(prompts);
    let assignment = Assignment {
        role: Role::Investigator,
        model: &dossier.settings.models.issue,
        prompts,
        finish: &tool(),
        opening,
    };
    let (result, work) = session.ask(assignment, |input| accept(input, enquiry, &system)).await;
    Investigation {
        failure: result.as_ref().err().cloned(),
        answer: result.ok(),
        work: vec![work],
        ..Investigation::default()
    }
}

fn tool() -> ToolSpec {
    let texts = json!({"type": "array", "items": {"type": "string"}});
    let properties = json!({
        "action": {"enum": ["respond", "escalate", "close", "silent", "stop"]},
        "text": {"type": "string"},
        "evidence": submission::evidence_schema(),
        "closure": {"enum": ["spam", "duplicate", "out_of_scope"]},
        "duplicate_of": {"type": "integer"},
        "related": {"type": "array", "items": {"type": "integer"}},
        "missing": texts,
        "labels": texts,
        "sensitive": {"type": "boolean"},
    });
    submission::tool("submit_answer", "Ends the work with one action.", &["action", "text", "evidence"], properties)
}

#[derive(Deserialize)]
struct Submitted {
    action: Action,
    #[serde(default)]
    text: String,
    #[serde(default)]
    evidence: Vec<Quote>,
    closure: Option<Closure>,
    duplicate_of: Option<u64>,
    #[serde(default)]
    related: Vec<u64>,
    #[serde(default)]
    missing: Vec<String>,
    #[serde(default)]
    labels: Vec<String>,
    #[serde(default)]
    sensitive: bool,
}

/// Keeps only the labels and issue numbers that the model was offered.
fn accept(input: &Value, enquiry: &Enquiry, system: &str) -> Result<Answer, String> {
    let submitted: Submitted = submission::parse(input)?;
    let written = one_line(&format!("{} {}", submitted.text, submitted.missing.join(" ")));
    if is_degenerate(&written) || (submitted.action == Action::Respond && submitted.text.trim().is_empty()) {
        return Err("`text` must be a real answer.".into());
    }
    let echoes_prompt =
        system.split(['.', '\n']).map(str::trim).any(|part| part.len() >= TELLTALE_CHARS && written.contains(part));
    if submitted.sensitive || echoes_prompt {
        return Ok(Answer { sensitive: true, ..Answer::default() });
    }
    let candidates = || enquiry.candidates.iter().map(|issue| issue.number);
    let chosen = |name: &&String| submitted.labels.iter().any(|label| label.eq_ignore_ascii_case(name));
    Ok(Answer {
        action: submitted.action,
        text: capped(submitted.text.trim(), 6_000),
        closure: submitted.closure.or(submitted.duplicate_of.map(|_| Closure::Duplicate)),
        duplicate_of: candidates().find(|number| Some(*number) == submitted.duplicate_of),
        related: candidates()
            .filter(|number| submitted.related.contains(number) || Some(*number) == submitted.duplicate_of)
            .collect(),
        missing: submitted.missing.iter().take(3).map(|item| capped(item, 200)).collect(),
        labels: enquiry.labels.iter().map(|label| &label.name).filter(chosen).take(4).cloned().collect(),
        evidence: submission::evidence(submitted.evidence),
        sensitive: false,
    })
}
