//! The `submit_findings` tool.

use serde::Deserialize;
use serde_json::{Value, json};
use shadow_agents::submission::{self, MAX_PATH_CHARS, Quote, capped};
use shadow_domain::{
    agent::ToolSpec,
    change::Side,
    finding::Finding,
    redact::redact,
    text::{clip, is_degenerate, one_line},
    verdict::Investigation,
};

const MAX_FAILURE_CHARS: usize = 500;
const MAX_SUGGESTION_BYTES: usize = 4_000;

pub(crate) fn tool() -> ToolSpec {
    let (text, number) = (json!({"type": "string"}), json!({"type": "integer"}));
    let finding = json!({
        "type": "object",
        "required": ["path", "line", "title", "severity", "confidence", "hypothesis", "evidence"],
        "properties": {
            "path": text, "line": number, "end_line": number, "side": {"enum": ["new", "old"]},
            "title": text, "failure": text, "hypothesis": text, "evidence": submission::evidence_schema(),
            "severity": {"enum": ["critical", "high", "medium", "low"]}, "confidence": number,
            "lens": text, "cwe": text, "suggestion": text,
        },
    });
    let properties = json!({"findings": {"type": "array", "items": finding}, "summary": text});
    submission::tool(
        "submit_findings",
        "Ends the hunt. An empty list says that there is no defect.",
        &["findings"],
        properties,
    )
}

#[derive(Deserialize)]
struct Submitted {
    findings: Vec<Claim>,
    summary: Option<String>,
}

#[derive(Deserialize)]
struct Claim {
    path: String,
    line: u32,
    end_line: Option<u32>,
    #[serde(default)]
    side: Side,
    title: String,
    failure: Option<String>,
    hypothesis: String,
    #[serde(default)]
    evidence: Vec<Quote>,
    severity: String,
    confidence: f64,
    lens: Option<String>,
    cwe: Option<Value>,
    suggestion: Option<String>,
}

pub(crate) fn accept(input: &Value) -> Result<Investigation, String> {
    let Submitted { findings, summary } = submission::parse(input)?;
    let summary = summary
        .map(|summary| capped(summary.trim(), 600))
        .filter(|summary| !summary.is_empty() && !is_degenerate(summary));
    let findings: Vec<Finding> = findings.into_iter().map(finding).collect::<Result<_, _>>()?;
    // The critic stage would drop them all, and a model that is stuck in a loop would pass for one that found nothing.
    if !findings.is_empty() && findings.iter().all(Finding::is_degenerate) {
        return Err("The findings repeat a few words over and over. Write them again, briefly.".into());
    }
    Ok(Investigation { findings, summary, ..Investigation::default() })
}

fn finding(claim: Claim) -> Result<Finding, String> {
    if claim.title.trim().is_empty() || claim.hypothesis.trim().is_empty() {
        return Err("Each finding needs a `title` and a `hypothesis`.".into());
    }
    let hypothesis = capped(claim.hypothesis.trim(), 2_500);
    let failure = claim.failure.filter(|failure| !failure.trim().is_empty());
    let cwe = claim.cwe.map(|cwe| {
        cwe.to_string()
            .chars()
            .skip_while(|c| !c.is_ascii_digit())
            .take_while(char::is_ascii_digit)
            .take(5)
            .collect::<String>()
    });
    Ok(Finding {
        path: capped(&claim.path, MAX_PATH_CHARS),
        line: claim.line,
        end_line: claim.end_line.filter(|end| *end > claim.line),
        side: claim.side,
        severity: claim.severity.parse()?,
        confidence: submission::confidence(claim.confidence)?,
        title: capped(&one_line(&claim.title), 150),
        failure: failure
            .map_or_else(|| first_sentences(&hypothesis), |failure| capped(failure.trim(), MAX_FAILURE_CHARS)),
        hypothesis,
        evidence: submission::evidence(claim.evidence),
        lens: claim.lens.map(|lens| capped(&lens.trim().to_lowercase(), 40)),
        cwe: cwe.filter(|number| !number.is_empty()).map(|number| format!("CWE-{number}")),
        // A suggestion is exact or absent. An empty one is far more often a blank field than a wish to delete.
        suggestion: claim
            .suggestion
            .filter(|text| !text.trim().is_empty() && text.len() <= MAX_SUGGESTION_BYTES && redact(text) == *text),
        ..Finding::default()
    })
}

fn first_sentences(text: &str) -> String {
    let end = text.match_indices(". ").nth(1).map_or(text.len(), |(index, _)| index + 1);
    clip(&text[..end], MAX_FAILURE_CHARS)
}
