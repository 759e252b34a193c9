//! One run as a page.

use shadow_domain::{
    finding::Severity,
    text::{count, show_path},
};
use shadow_gate::Outcome;

use super::{
    Agent, Condition, Run,
    agents::ToolCall,
    timeline::duration,
    words::{Fact, Trail, USAGE_HEADINGS, dollars, place},
};
use crate::html::{self, Bar, Html, Lane, Tone, badge, html, section, table};

pub fn render(run: &Run) -> String {
    let parts = [
        Some(verdict(run)),
        run.has_results().then(|| figures(run)),
        Some(section("Timeline", timeline(run))),
        trails(run.findings_title(), &run.trails()),
        trails("Answers and rulings", &run.replies()),
        dropped(run),
        not_reviewed(run),
        (!run.agents.is_empty())
            .then(|| section("Agents and their tool calls", run.agents.iter().map(agent).collect())),
        cost(run),
        security(run),
        Some(section("Provenance", provenance(run))),
    ];
    let subtitle = html!("<code>{}</code> · {}", run.execution.name.as_str(), run.execution.started.as_str());
    html::page(&format!("Run on {}", run.item()), subtitle, parts.into_iter().flatten().collect())
}

fn verdict(run: &Run) -> Html {
    let (tone, result) = run.result();
    let notes: Html = run.notes().into_iter().map(|note| html!(r#"<p class="note">{}</p>"#, note)).collect();
    let (result, summary) =
        (result[..1].to_uppercase() + &result[1..], run.report.summary.as_deref().unwrap_or_default());
    html!(r#"<div class="verdict {}"><strong>{}.</strong> {}{}</div>"#, tone, result, prose(summary), notes)
}

fn figures(run: &Run) -> Html {
    let (report, reviewed) = (&run.report, run.report.files.iter().filter(|file| file.reviewed).count());
    let figures = [
        Some((report.findings.len().to_string(), "Findings")),
        Some((report.dropped.len().to_string(), "Dropped")),
        (!report.files.is_empty()).then(|| (format!("{reviewed} of {}", report.files.len()), "Files reviewed")),
        (run.usage().cost_usd > 0.0).then(|| (dollars(run.usage().cost_usd), "Cost")),
        Some((duration(run.execution.millis), "Time")),
    ];
    html::figures(&figures.into_iter().flatten().collect::<Vec<_>>())
}

fn timeline(run: &Run) -> Html {
    let lanes = run.stages().into_iter().filter(|stage| !stage.busy.is_empty()).map(|stage| Lane {
        tone: stage_tone(&stage.name),
        caption: stage.elapsed(),
        label: stage.name,
        spans: stage.busy,
    });
    html::timeline(&lanes.collect::<Vec<_>>())
}

pub(super) fn stage_tone(stage: &str) -> Tone {
    match stage {
        "Investigator" => Tone::Medium,
        "Critic" => Tone::Good,
        "Abandon" => Tone::Critical,
        _ => Tone::Neutral,
    }
}

fn trails(title: &str, trails: &[Trail]) -> Option<Html> {
    (!trails.is_empty()).then(|| section(title, trails.iter().map(trail).collect()))
}

fn trail(trail: &Trail) -> Html {
    let quoted = |place: String, code: &str| html!(r#"<code class="muted">{}</code><pre>{}</pre>"#, place, code);
    let steps = trail.steps.iter().map(|(label, text)| (label.as_str(), prose(text)));
    let quotes = trail.evidence.iter().map(|quote| quoted(place(&quote.path, quote.line), &quote.quote));
    let evidence = (!trail.evidence.is_empty()).then(|| ("Evidence", quotes.collect()));
    let suggestion = trail.finding.and_then(|finding| finding.suggestion.as_deref());
    let suggestion = suggestion.map(|code| ("Suggestion", html!("<pre>{}</pre>", code)));
    let severity = trail.finding.map(|finding| {
        let tone = match finding.severity {
            Severity::Critical => Tone::Critical,
            Severity::High => Tone::High,
            Severity::Medium => Tone::Medium,
            Severity::Low => Tone::Neutral,
        };
        badge(tone, finding.severity.name())
    });
    let at = trail.finding.map(|finding| html!(r#"<code class="muted">{}</code>"#, place(&finding.path, finding.line)));
    let facts = html::facts(steps.chain(evidence).chain(suggestion));
    html!("<article><h3>{} {}</h3>{}{}</article>\n", severity, prose(&trail.title), at, facts)
}

fn dropped(run: &Run) -> Option<Html> {
    let items = run.report.dropped.iter().map(|dropped| {
        html!(
            "<article><h3>{} {}</h3><code class=\"muted\">{}</code>{}</article>\n",
            badge(Tone::Neutral, "dropped"),
            prose(&dropped.title),
            place(&dropped.path, dropped.line),
            html::facts([("Reason", prose(&dropped.reason))]),
        )
    });
    (!run.report.dropped.is_empty()).then(|| section("Dropped", items.collect()))
}

fn not_reviewed(run: &Run) -> Option<Html> {
    let files: Vec<_> = run.report.files.iter().filter(|file| !file.reviewed).collect();
    let rows = files.iter().map(|file| [code(&show_path(&file.path)), file.reason.clone().unwrap_or_default().into()]);
    let list = folded(&count(files.len(), "file"), table(["File", "Reason"], rows));
    (!files.is_empty()).then(|| section("Not reviewed", list))
}

fn agent(agent: &Agent) -> Html {
    let row = |tool: &ToolCall| {
        let tone = match &tool.gate {
            Some(record) if record.decision == Outcome::Fail => Tone::Critical,
            Some(_) if !tool.call.failed => Tone::Good,
            _ => Tone::Medium,
        };
        let call = html!("<code><b>{}</b> {}</code>", tool.call.name.as_str(), tool.call.input.as_str());
        [call, html!(r#"<span class="toned {}">{}</span>"#, tone, tool.decision())]
    };
    let calls = (!agent.tool_calls.is_empty()).then(|| table(["Call", "Gate"], agent.tool_calls.iter().map(row)));
    html!("<article><h3>{}</h3><p class=\"muted\">{}</p>{}</article>\n", agent.title(), agent.account(), calls)
}

fn cost(run: &Run) -> Option<Html> {
    let rows = run.usage_rows().into_iter().filter(|[_, _, calls, ..]| !calls.is_empty());
    let table = table(USAGE_HEADINGS, rows.map(|row| row.map(Html::from)));
    (run.usage().model_calls > 0).then(|| section("Tokens and cost", table))
}

fn security(run: &Run) -> Option<Html> {
    let events = run.audit.as_ref()?.security_events.iter().map(|(name, times)| Bar {
        label: name.replace('_', " "),
        parts: vec![(Tone::High, *times as f64)],
        caption: count(*times, "time"),
    });
    let bars: Vec<_> = events.collect();
    Some(section("Security events", if bars.is_empty() { html!("<p>None.</p>") } else { html::bar_chart(&bars) }))
}

fn provenance(run: &Run) -> Html {
    let facts: Vec<Fact> = run.provenance();
    let prompts = run.audit.as_ref().map(|audit| {
        let rows = audit.prompts.iter().map(|prompt| {
            [
                html!(r#"{}<span class="muted">{}</span>"#, prompt.name.as_str(), prompt.source.as_str()),
                code(&prompt.sha256),
            ]
        });
        folded(&count(audit.prompts.len(), "prompt"), table(["Prompt", "SHA-256"], rows))
    });
    let rows = run.artifacts.iter().map(|artifact| {
        let tone = if artifact.condition == Condition::Intact { Tone::Good } else { Tone::Critical };
        [html!("{} {}", badge(tone, artifact.condition.name()), artifact.name.as_str()), code(&artifact.stamp)]
    });
    let artifacts = folded(&count(run.artifacts.len(), "stamped artifact"), table(["Artifact", "Stamp"], rows));
    let facts = html::facts(facts.iter().map(|(label, text)| (label.as_str(), text.as_str().into())));
    html!("{}{}{}", facts, prompts, (!run.artifacts.is_empty()).then_some(artifacts))
}

pub(super) fn folded(summary: &str, body: Html) -> Html {
    html!("<details><summary>{}</summary>{}</details>", summary, body)
}

pub(super) fn code(text: &str) -> Html {
    html!("<code>{}</code>", text)
}

/// Models put names in backticks. Nothing else of their Markdown is rendered.
fn prose(text: &str) -> Html {
    if text.contains("``") || text.matches('`').count() % 2 == 1 {
        return text.into();
    }
    text.split('`').enumerate().map(|(index, part)| if index % 2 == 1 { code(part) } else { part.into() }).collect()
}
