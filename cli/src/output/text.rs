//! Findings as a compiler shows its diagnostics.

use annotate_snippets::{AnnotationKind, Level, Origin, Patch, Renderer, Snippet};
use shadow_domain::{
    change::Side,
    finding::{Finding, Severity},
    report::{Outcome, Report},
    short_sha,
    text::{clip, count, one_line, printable, show_path},
};

const WIDTH: usize = 100;
const MAX_SNIPPET_LINES: usize = 12;
/// The JSON format lists them all.
const MAX_LISTED_FILES: usize = 50;

/// `source` gives the redacted text of a finding's file.
pub(super) fn render(report: &Report, source: impl Fn(&Finding) -> Option<String>, styled: bool) -> String {
    let renderer = if styled { Renderer::styled() } else { Renderer::plain() };
    let mut blocks: Vec<String> =
        report.findings.iter().map(|finding| diagnostic(&renderer, finding, source(finding))).collect();

    let dropped = report.dropped.iter().map(|dropped| {
        let reason = wrap(&clip(&one_line(&dropped.reason), 600), "\n    ");
        format!("  {}:{} {}\n    {reason}", show_path(&dropped.path), dropped.line, dropped.title)
    });
    let left_out: Vec<_> = report.files.iter().filter(|file| !file.reviewed).collect();
    let listed = left_out
        .iter()
        .take(MAX_LISTED_FILES)
        .map(|file| format!("  {}: {}", show_path(&file.path), file.reason.as_deref().unwrap_or("")));
    let more = (left_out.len() > MAX_LISTED_FILES)
        .then(|| format!("  and {} more; --format json lists them", left_out.len() - MAX_LISTED_FILES));
    let mut failures: Vec<String> = report.failures.iter().map(|failure| format!("error: {failure}")).collect();
    failures.dedup();
    let lists = [
        ("Dropped:\n", dropped.collect::<Vec<_>>()),
        ("Not reviewed:\n", listed.chain(more).collect()),
        (
            "",
            report.notices.iter().map(|notice| format!("note: {}", wrap(notice, "\n      "))).chain(failures).collect(),
        ),
        ("", report.summary.iter().map(|summary| wrap(summary, "\n")).chain([tally(report)]).collect()),
    ];
    let lists = lists.into_iter().filter(|(_, lines)| !lines.is_empty());
    blocks.extend(lists.map(|(title, lines)| printable(&format!("{title}{}", lines.join("\n"))).into_owned()));
    blocks.join("\n\n")
}

fn diagnostic(renderer: &Renderer, finding: &Finding, source: Option<String>) -> String {
    let level = match finding.severity {
        Severity::Critical | Severity::High => Level::ERROR,
        Severity::Medium => Level::WARNING,
        Severity::Low => Level::INFO,
    };
    let mut title = level.with_name(finding.severity.name()).primary_title(printable(&finding.title));
    if let Some(id) = finding.check.as_ref().or(finding.cwe.as_ref()) {
        title = title.id(id);
    }
    let path = show_path(&finding.path) + if finding.side == Side::Old { " (before the change)" } else { "" };
    let source = source.unwrap_or_default();
    let first = (finding.line as usize).saturating_sub(1);
    let lines = source.lines().skip(first).take(finding.lines().count().min(MAX_SNIPPET_LINES));
    let code = lines.map(|line| printable(&clip(line, 400)).into_owned()).collect::<Vec<_>>().join("\n");
    let group = if code.trim().is_empty() {
        title.element(Origin::path(path).line(finding.line as usize))
    } else {
        let span = code.len() - code.trim_start().len()..code.trim_end().len();
        title.element(
            Snippet::source(&code)
                .path(path)
                .line_start(finding.line as usize)
                .annotation(AnnotationKind::Primary.span(span)),
        )
    };

    let mut notes = vec![("failure", wrap(&finding.failure, "\n"))];
    notes.extend(finding.also.iter().map(|place| ("also", format!("{}:{}", show_path(&place.path), place.line))));
    if !finding.hypothesis.is_empty() && finding.hypothesis != finding.failure {
        notes.push(("hypothesis", wrap(&finding.hypothesis, "\n")));
    }
    match (&finding.verdict, &finding.check) {
        (Some(verdict), _) => {
            notes.push(("critic", wrap(&format!("upheld, {}/10. {}", verdict.confidence, verdict.challenge), "\n")))
        }
        (None, None) => notes.push(("critic", "unverified, since VERIFY is off".into())),
        (None, Some(_)) => {}
    }
    let elsewhere =
        finding.evidence.iter().filter(|quote| !finding.overlaps(&quote.path, quote.side, &(quote.line..=quote.line)));
    notes.extend(elsewhere.map(|quote| {
        ("evidence", format!("{}:{}: {}", show_path(&quote.path), quote.line, clip(&one_line(&quote.quote), 80)))
    }));
    // A patch against lines that were cut short would mislead.
    let shown_whole = code.lines().eq(source.lines().skip(first).take(finding.lines().count()));
    let (patch, plain) =
        if shown_whole { (finding.suggestion.as_ref(), None) } else { (None, finding.suggestion.clone()) };
    notes.extend(plain.map(|suggestion| ("suggestion", suggestion)));
    let fix = patch.map(|suggestion| {
        let snippet = Snippet::source(&code).line_start(finding.line as usize);
        Level::HELP
            .secondary_title("a possible fix")
            .element(snippet.patch(Patch::new(0..code.len(), printable(suggestion))))
    });
    let notes =
        notes.into_iter().map(|(name, text)| Level::NOTE.with_name(name).message(printable(&text).into_owned()));
    renderer.render(&[group.elements(notes)].into_iter().chain(fix).collect::<Vec<_>>())
}

fn tally(report: &Report) -> String {
    let verdict = match (report.status, report.findings.len()) {
        (Outcome::Failed, _) => "The review FAILED".into(),
        (Outcome::Partial, findings) => format!("The review is INCOMPLETE, with {} so far", count(findings, "finding")),
        (Outcome::ChecksOnly, findings) => format!("{} from the built-in checks", count(findings, "finding")),
        (Outcome::Complete, findings) => count(findings, "finding"),
    };
    let reviewed = report.files.iter().filter(|file| file.reviewed).count();
    let base = if report.base.is_empty() { "the start" } else { short_sha(&report.base) };
    let head = if report.head == crate::local::WORK_TREE { "the working tree" } else { short_sha(&report.head) };
    let usage = report.usage;
    let cost = match usage.model_calls {
        0 => String::new(),
        // A server of the user's own has no known price.
        calls if usage.cost_usd == 0.0 => format!(" {}.", count(calls as usize, "model call")),
        calls => format!(" {}, ${:.3}.", count(calls as usize, "model call"), usage.cost_usd),
    };
    format!(
        "{verdict}. Covered {reviewed} of {}, from {base} to {head}.{cost}",
        count(report.files.len(), "changed file")
    )
}

/// Breaks prose between words, keeping its own line ends.
pub(crate) fn wrap(text: &str, line_end: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for paragraph in text.lines() {
        let mut line = String::new();
        for word in paragraph.split(' ') {
            if !line.is_empty() && line.chars().count() + word.chars().count() > WIDTH {
                lines.push(std::mem::take(&mut line).trim_end().into());
            }
            line.extend([word, " "]);
        }
        lines.push(line.trim_end().into());
    }
    lines.join(line_end)
}
