//! What the terminal and the page both say about a run.

use serde_json::json;
use shadow_domain::{
    Item,
    agent::Usage,
    dossier::Intent,
    finding::{Evidence, Finding},
    plan::Write,
    report::Outcome,
    text::{count, show_path},
    verdict::Verdict,
};

use super::{Condition, Run, Status, timeline::duration};
use crate::{html::Tone, local::WORK_TREE};

/// A label and its text.
pub(super) type Fact = (String, String);

/// Something that the run asserted, with the attempt to disprove it.
pub(super) struct Trail<'a> {
    pub title: String,
    pub finding: Option<&'a Finding>,
    pub steps: Vec<Fact>,
    pub evidence: Vec<&'a Evidence>,
}

impl Run {
    pub fn item(&self) -> String {
        match (&self.execution.request, &self.subject) {
            (Some(request), _) => match request.item() {
                Item::Number(number) => format!("{}#{number}", request.repo),
                Item::Branch(name) => format!("{}@{}", request.repo, show_path(&name)),
            },
            (None, Some(_)) => "a local checkout".into(),
            (None, None) => "an unknown item".into(),
        }
    }

    /// In a word or two. Only a complete review is [`Tone::Good`].
    pub fn result(&self) -> (Tone, &'static str) {
        let any = |condition| self.artifacts.iter().any(|artifact| artifact.condition == condition);
        match (self.execution.status, self.outcome, &self.intent) {
            _ if any(Condition::Changed) => (Tone::Critical, "changed"),
            (Status::Running, ..) => (Tone::Medium, "running"),
            (Status::Failed, ..) => (Tone::Critical, "failed"),
            (Status::Aborted, ..) => (Tone::High, "aborted"),
            (Status::TimedOut, ..) => (Tone::Critical, "timed out"),
            (_, None, _) | (_, _, None) => (Tone::Neutral, "records gone"),
            (_, _, Some(Intent::Escalate(_))) => (Tone::High, "escalated"),
            (_, Some(Outcome::Failed), _) => (Tone::Critical, "failed"),
            (_, Some(Outcome::Partial), _) => (Tone::High, "partial"),
            (_, Some(Outcome::ChecksOnly), _) => (Tone::Neutral, "checks only"),
            (_, _, Some(Intent::Review(_))) => (Tone::Good, "reviewed"),
            (_, _, Some(Intent::Obey(_))) => (Tone::Neutral, "command"),
            (_, _, Some(Intent::Dispute)) => (Tone::Neutral, "dispute"),
            (_, _, Some(Intent::Answer)) => (Tone::Neutral, "enquiry"),
            (_, _, Some(Intent::Ignore(_) | Intent::Skip(_) | Intent::Settle(_))) => (Tone::Neutral, "skipped"),
        }
    }

    /// For a list: how many findings, and the cost.
    pub(super) fn tally(&self) -> [String; 2] {
        let figures = [self.report.findings.len().to_string(), dollars(self.usage().cost_usd)];
        figures.map(|figure| if self.has_results() { figure } else { "-".into() })
    }

    /// What a reader must know before trusting the rest.
    pub(super) fn notes(&self) -> Vec<String> {
        let execution = &self.execution;
        let last = execution.timeline.0.iter().rfind(|span| span.stage != "Abandon");
        let place = last.map(|span| format!(" in {}", span.stage)).unwrap_or_default();
        let ending = match execution.status {
            Status::Succeeded => None,
            Status::Running => Some(format!("The run is still at work{place}.")),
            Status::Failed => Some(format!("The run failed{place}.")),
            Status::Aborted => Some(format!("The run was aborted{place}.")),
            Status::TimedOut => Some(format!("The run timed out{place}.")),
        };
        let partly = ending.as_ref().map(|_| "Work that no stage has stored is not shown or counted.".into());
        let gaps = [
            (Condition::Changed, "Changed since it was stamped, and so left out"),
            (Condition::Missing, "Expired or deleted, and so left out"),
            (Condition::Unreadable, "Written by another version of Shadow, and so left out"),
        ];
        let gaps = gaps.into_iter().filter_map(|(condition, words)| {
            let names = self.artifacts.iter().filter(|artifact| artifact.condition == condition);
            let names: Vec<_> = names.map(|artifact| artifact.name.as_str()).collect();
            (!names.is_empty()).then(|| format!("{words}: {}.", names.join(", ")))
        });
        let mut notes: Vec<String> =
            ending.into_iter().chain(execution.error.clone()).chain(partly).chain(gaps).collect();
        notes.extend(self.dry_run.then(|| "This is a dry run: it posts nothing.".into()));
        notes.extend((self.outcome == Some(Outcome::ChecksOnly)).then(|| "No model looked at this change.".into()));
        notes.extend(self.report.failures.iter().map(|failure| format!("Failure: {failure}")));
        notes.extend(self.report.notices.iter().cloned());
        notes.dedup();
        notes
    }

    pub(super) fn provenance(&self) -> Vec<Fact> {
        let (execution, report) = (&self.execution, &self.report);
        let mut facts = vec![("Started", format!("{}, ran {}", execution.started, duration(execution.millis)))];
        facts.extend(self.subject.iter().map(|subject| ("Title", subject.title.clone())));
        if let Some(request) = &execution.request {
            let kind = json!(request.trigger)["kind"].as_str().unwrap_or_default().replace('_', " ");
            let sender = request.sender.iter().map(|sender| format!(", by {sender}")).collect::<String>();
            facts.push(("Trigger", format!("{kind}{sender}{}", if request.force { ", forced" } else { "" })));
        }
        let head = if report.head == WORK_TREE { "the working tree" } else { &report.head };
        facts.extend([("Base", report.base.clone()), ("Head", head.into())]);
        if let Some(audit) = &self.audit {
            let commit = audit.commit.iter().map(|commit| format!(" ({commit})")).collect::<String>();
            let mut models: Vec<_> = self.agents.iter().map(|agent| agent.model.as_str()).collect();
            models.sort_unstable();
            models.dedup();
            facts.extend([("Shadow", format!("{}{commit}", audit.version)), ("Models", models.join(", "))]);
            facts.push(("Prompts", audit.prompts_sha256.clone()));
            facts.push(("Knowledge", audit.knowledge_sha256.clone().unwrap_or_default()));
        }
        if execution.request.is_some() {
            facts.push(("Planned", self.writes.iter().map(write).collect::<Vec<_>>().join(", ")));
        }
        present(facts)
    }

    pub(super) fn findings_title(&self) -> &'static str {
        if self.outcome.is_some() { "Findings" } else { "Findings of the shards, with no plan to post them" }
    }

    pub(super) fn trails(&self) -> Vec<Trail<'_>> {
        self.report.findings.iter().map(trail).collect()
    }

    /// The answer to an issue or a question, and verdicts on findings that were posted earlier.
    pub(super) fn replies(&self) -> Vec<Trail<'_>> {
        let answer = self.answer.iter().map(|answer| Trail {
            title: format!("Proposed: {}", json!(answer.action).as_str().unwrap_or_default()),
            finding: None,
            steps: present([("Text", answer.text.clone()), ("Objection", self.objection.clone().unwrap_or_default())]),
            evidence: answer.evidence.iter().collect(),
        });
        let rulings = self.rulings.iter().map(|(id, verdict)| Trail {
            title: format!("Finding {id}, judged again"),
            finding: None,
            steps: present([("Critic", challenge(verdict))]),
            evidence: verdict.evidence.iter().collect(),
        });
        answer.chain(rulings).collect()
    }
}

fn trail(finding: &Finding) -> Trail<'_> {
    let critic = match (&finding.verdict, &finding.check) {
        (Some(verdict), _) => challenge(verdict),
        (None, Some(check)) => format!("Not needed: the built-in check {check} is exact."),
        (None, None) => "Unverified: the Critic was switched off.".into(),
    };
    let also: Vec<_> = finding.also.iter().map(|also| place(&also.path, also.line)).collect();
    let steps = present([
        ("Failure", finding.failure.clone()),
        ("Also at", also.join(", ")),
        ("Hypothesis", if finding.hypothesis == finding.failure { String::new() } else { finding.hypothesis.clone() }),
        ("Critic", critic),
    ]);
    let mut seen = std::collections::HashSet::new();
    let evidence = finding.quotes().filter(|quote| seen.insert((&quote.path, quote.line, quote.side))).collect();
    Trail { title: finding.title.clone(), finding: Some(finding), steps, evidence }
}

fn challenge(verdict: &Verdict) -> String {
    format!(
        "{}, {}/10. {}",
        if verdict.upheld { "Upheld" } else { "Overturned" },
        verdict.confidence,
        verdict.challenge
    )
}

fn write(write: &Write) -> String {
    match write {
        Write::Review { comments, .. } => format!("a review with {}", count(comments.len(), "inline comment")),
        Write::Summary { .. } => "the summary".into(),
        Write::Comment { .. } => "a comment".into(),
        Write::Minimize { .. } => "hiding a comment".into(),
        Write::Labels(labels) => format!("labels ({})", labels.join(", ")),
        Write::Close(_) => "closing the issue".into(),
        Write::Check { .. } => "the check".into(),
        Write::Slack { .. } => "a Slack message".into(),
    }
}

fn present(facts: impl IntoIterator<Item = (&'static str, String)>) -> Vec<Fact> {
    facts.into_iter().filter(|(_, text)| !text.is_empty()).map(|(label, text)| (label.into(), text)).collect()
}

pub(super) fn place(path: &str, line: u32) -> String {
    format!("{}:{line}", show_path(path))
}

pub(super) fn dollars(usd: f64) -> String {
    // An empty sum is -0.0.
    format!("${:.*}", if usd > 0.0 && usd < 1.0 { 3 } else { 2 }, usd.abs())
}

pub(super) const USAGE_HEADINGS: [&str; 8] =
    ["Stage", "Time", "Model calls", "Input tokens", "Output tokens", "Cache read", "Cache write", "Cost"];

impl Run {
    /// A row for each stage, then the total.
    pub(super) fn usage_rows(&self) -> Vec<[String; 8]> {
        let row = |name: String, time: String, usage: Usage| {
            let Usage { model_calls, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, .. } = usage;
            let known = |text: String| if model_calls == 0 { String::new() } else { text };
            // A server of the user's own has no known price.
            let cost = if usage.cost_usd > 0.0 { dollars(usage.cost_usd) } else { "no price".into() };
            let [calls, input, output, read, written] =
                [model_calls, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens]
                    .map(|number| known(number.to_string()));
            [name, time, calls, input, output, read, written, known(cost)]
        };
        let stages = self.stages().into_iter().map(|stage| row(stage.name.clone(), stage.elapsed(), stage.usage));
        stages.chain([row("Total".into(), duration(self.execution.millis), self.usage())]).collect()
    }
}
