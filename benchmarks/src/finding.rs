//! A fake model's script: it answers at once with one finding, and upholds it.

use std::path::Path;

use anyhow::Context;
use serde_json::json;
use shadow::local::Checkout;
use shadow_domain::{change::Side, settings::Settings};
use shadow_fake_model::{FakeModel, Reply};

pub const TITLE: &str = "The result is wrong for an ordinary input";

/// The finding stands on the first long line that `commit` adds to a source file, and has a suggestion to check.
pub async fn script(model: &FakeModel, repository: &Path, commit: &str) -> anyhow::Result<()> {
    let checkout = Checkout::open(repository, Some(&format!("{commit}^")), Some(commit))?;
    let material = checkout.material(&Settings::default()).await?;
    let sources = material.change.files.iter().filter(|file| shadow_code::Language::of(&file.path).is_some());
    let added = sources.filter(|file| file.excluded.is_none()).find_map(|file| {
        let text = material.snapshot.version_text(file, Side::New);
        let (line, quote) =
            (1..).zip(text.lines()).find(|(line, text)| file.touches(Side::New, *line) && text.trim().len() > 20)?;
        Some((file.path.clone(), line, quote.to_string()))
    });
    let (path, line, quote) = added.context("the commit adds no line of source")?;
    let evidence = json!([{"path": path, "line": line, "quote": quote}]);
    let finding = json!({
        "path": path, "line": line, "title": TITLE, "severity": "high", "confidence": 9, "evidence": evidence,
        "hypothesis": "Every caller reaches this line, and none of them expects what it now gives.",
        "suggestion": format!("\n{quote}"),
    });
    let challenge = "Looked for a caller that rules the input out, and found none.";
    let verdict = json!({"verdict": "upheld", "confidence": 9, "challenge": challenge, "evidence": evidence});
    let summary = "Changes a few functions.";
    model.script(move |asked| match (asked.offers("submit_findings"), asked.offers("submit_verdict")) {
        (true, _) => Reply::tool("submit_findings", json!({"findings": [finding], "summary": summary})),
        (_, true) => Reply::tool("submit_verdict", verdict.clone()),
        _ if asked.offers("submit_answer") => {
            Reply::tool("submit_answer", json!({"action": "respond", "text": "This line does.", "evidence": evidence}))
        }
        _ => Reply::tool("submit_summary", json!({"summary": summary})),
    });
    Ok(())
}
