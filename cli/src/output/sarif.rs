//! SARIF 2.1.0, as GitHub's code scanning takes it.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use shadow_domain::{
    change::{Change, Side},
    finding::{Finding, Place, Severity},
    markdown::url_path,
    report::Report,
};

pub(super) fn log(report: &Report, change: &Change) -> Value {
    let rules: BTreeSet<&str> = report.findings.iter().map(rule).collect();
    let rules: Vec<Value> = rules.iter().map(|id| json!({"id": id, "shortDescription": {"text": id}})).collect();
    let note = |level: &str, text: String| json!({"level": level, "message": {"text": text}});
    let left_out = report.files.iter().filter(|file| !file.reviewed);
    let notes: Vec<Value> = (report.failures.iter().map(|failure| note("error", failure.to_string())))
        .chain(report.notices.iter().map(|notice| note("note", notice.clone())))
        .chain(left_out.map(|file| {
            note("note", format!("{} was not reviewed: {}", file.path, file.reason.as_deref().unwrap_or("")))
        }))
        .collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "Shadow", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": !report.status.is_failure(), "toolExecutionNotifications": notes}],
            "results": report.findings.iter().map(|finding| result(finding, change)).collect::<Vec<_>>(),
        }],
    })
}

fn rule(finding: &Finding) -> &str {
    finding.check.as_ref().or(finding.cwe.as_ref()).or(finding.lens.as_ref()).map_or("review", String::as_str)
}

fn result(finding: &Finding, change: &Change) -> Value {
    let level = match finding.severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low => "note",
    };
    // Brackets would make a link.
    let text = format!("{}\n\n{}", finding.title, finding.failure)
        .replace('\\', "\\\\")
        .replace('[', "\\[")
        .replace(']', "\\]");
    json!({
        "ruleId": rule(finding),
        "level": level,
        "message": {"text": text},
        "locations": [location(&finding.place(), *finding.lines().end(), change)],
        "relatedLocations": finding.also.iter().map(|place| location(place, place.line, change)).collect::<Vec<_>>(),
        "partialFingerprints": {"shadow/v1": finding.identity()},
        "properties": {"severity": finding.severity},
    })
}

/// SARIF knows only the head, so removed code is shown where it was taken out.
fn location(place: &Place, end: u32, change: &Change) -> Value {
    let removed_at = change.file(&place.path).filter(|_| place.side == Side::Old).map(|file| {
        let edit = file.edits.iter().find(|edit| edit.old.end > place.line);
        edit.map_or(file.lines, |edit| edit.new.start.min(file.lines)).max(1)
    });
    let (start, end) = removed_at.map_or((place.line, end), |line| (line, line));
    json!({"physicalLocation": {"artifactLocation": {"uri": url_path(&place.path)}, "region": {"startLine": start, "endLine": end}}})
}
