//! Runs on a terminal.

use console::{Alignment, measure_text_width, pad_str};
use shadow_domain::{
    redact::redact,
    text::{one_line, printable},
};

use super::{
    Run,
    timeline::duration,
    words::{Trail, USAGE_HEADINGS, place},
};
use crate::output::wrap;

const LONGEST_BAR: usize = 30;

pub fn list(runs: &[Run]) -> String {
    let rows = runs.iter().map(|run| {
        let [findings, cost] = run.tally();
        [
            run.execution.started.clone(),
            run.item(),
            format!("{}{}", run.result().1, if run.dry_run { " (dry run)" } else { "" }),
            findings,
            cost,
            duration(run.execution.millis),
            run.execution.name.clone(),
        ]
    });
    let headings = ["Started", "Item", "Result", "Findings", "Cost", "Time", "Name"].map(String::from);
    columns([headings].into_iter().chain(rows)).join("\n")
}

pub fn show(run: &Run) -> String {
    let audit = run.audit.as_ref();
    let prompts = audit.iter().flat_map(|audit| &audit.prompts);
    let prompts = prompts.map(|prompt| [prompt.name.clone(), prompt.sha256.clone(), prompt.source.clone()]);
    let events = audit.iter().flat_map(|audit| &audit.security_events);
    let events = events.map(|(name, times)| [name.clone(), times.to_string(), "#".repeat(LONGEST_BAR.min(*times))]);
    let dropped = run.report.dropped.iter().flat_map(|dropped| {
        [format!("{} {}", place(&dropped.path, dropped.line), one_line(&dropped.title)), prose(&dropped.reason)]
    });
    let agents = run.agents.iter().flat_map(|agent| {
        let calls = agent
            .tool_calls
            .iter()
            .map(|tool| one_line(&format!("{} {} -> {}", tool.call.name, tool.call.input, tool.decision())));
        [one_line(&format!("{}: {}", agent.title(), agent.account()))]
            .into_iter()
            .chain(calls.map(|call| indent(&call)))
    });
    let left_out = run.report.files.iter().filter(|file| !file.reviewed);
    let left_out = left_out.map(|file| [file.path.clone(), file.reason.clone().unwrap_or_default()]);
    let usage = [USAGE_HEADINGS.map(String::from)].into_iter().chain(run.usage_rows());
    // "None" is said only where the records could have held some.
    let or_none = |lines: Vec<String>, known: bool| if lines.is_empty() && known { vec!["none".into()] } else { lines };
    let planned = run.outcome.is_some();

    let title = format!("{} on {}: {}", run.execution.name, run.item(), run.result().1);
    let sections = [
        ("Notes", run.notes().iter().map(|note| wrap(note, "\n  ")).collect()),
        ("Provenance", columns(run.provenance().into_iter().map(Into::into))),
        ("Prompts", columns(prompts)),
        ("Security events", or_none(columns(events), audit.is_some())),
        (run.findings_title(), or_none(run.trails().iter().flat_map(trail).collect(), planned)),
        ("Answers and rulings", run.replies().iter().flat_map(trail).collect()),
        ("Dropped", or_none(dropped.collect(), planned)),
        ("Not reviewed", columns(left_out)),
        ("Agents, and the gate's decision on each tool call", agents.collect()),
        ("Time and cost", columns(usage)),
    ];
    let sections = sections.into_iter().filter(|(_, lines): &(_, Vec<String>)| !lines.is_empty());
    let blocks = sections.map(|(title, lines)| format!("{title}\n{}", indent(&lines.join("\n"))));
    printable(&redact(&[title].into_iter().chain(blocks).collect::<Vec<_>>().join("\n\n"))).into_owned()
}

fn trail(trail: &Trail) -> Vec<String> {
    let lead = trail.finding.map(|finding| format!("{} {} ", finding.severity, place(&finding.path, finding.line)));
    let steps = trail.steps.iter().map(|(label, text)| format!("{label}: {text}"));
    let quotes =
        trail.evidence.iter().map(|quote| format!("Evidence: {} {}", place(&quote.path, quote.line), quote.quote));
    let suggestion = trail.finding.and_then(|finding| finding.suggestion.as_ref());
    let details = steps.chain(quotes).chain(suggestion.map(|code| format!("Suggestion:\n{code}")));
    [lead.unwrap_or_default() + &one_line(&trail.title)].into_iter().chain(details.map(|text| prose(&text))).collect()
}

/// Later lines hang deeper, so that text from outside cannot pass for a label or a heading.
fn prose(text: &str) -> String {
    indent(&wrap(text, "\n  "))
}

fn indent(text: &str) -> String {
    format!("  {}", text.replace('\n', "\n  "))
}

/// Aligned, with each cell on one line.
pub fn columns<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> Vec<String> {
    let clean = |cell: String| one_line(&printable(&redact(&cell)));
    let rows: Vec<[String; N]> = rows.into_iter().map(|row| row.map(clean)).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| pad_str(cell, width, Alignment::Left, None));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_string()
    };
    rows.iter().map(line).collect()
}
