//! A review's report, in each format.

mod progress;
mod sarif;
mod text;

use std::io::{IsTerminal, Write};

use clap::ValueEnum;
use shadow_domain::{
    Error, Result,
    agent::FailureKind,
    change::Change,
    report::{Outcome, Report},
    settings::Environment,
    text::is_bidi_control,
};

pub use progress::Progress;
pub(crate) use text::wrap;

use crate::{
    local::WORK_TREE,
    pipeline::{Finished, Pipeline},
};

pub const HOW_TO_ADD_A_MODEL: &str = "No model looked at this change: only the built-in checks ran.\n\
    Add one with --model bedrock, --model anthropic:ID or --model openai:ID.";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Markdown,
    Sarif,
}

pub async fn render(
    format: Format,
    pipeline: &Pipeline,
    finished: &Finished,
    environment: &Environment,
) -> Result<String> {
    let Finished { dossier, plan, reference, .. } = finished;
    let mut report = plan.report.clone();
    let no_model = (report.status == Outcome::ChecksOnly).then(|| HOW_TO_ADD_A_MODEL.to_string());
    report.notices.extend(no_model.clone());
    Ok(match format {
        Format::Json => json(&report),
        Format::Sarif => json(&sarif::log(&report, &dossier.change)),
        Format::Markdown => {
            let Some(mut state) = plan.state.clone() else { return Ok(report.notices.join("\n\n")) };
            state.findings.iter_mut().for_each(|tracked| tracked.inline = false);
            state.review.iter_mut().for_each(|review| review.notices.extend(no_model.clone()));
            if report.head == WORK_TREE {
                state.review.iter_mut().for_each(|review| review.head = "the working tree".into());
            }
            dossier.voice().report(&state)
        }
        Format::Text => {
            let quotes_code = dossier.snapshot.is_some() && !report.findings.is_empty();
            let session = if quotes_code { Some(pipeline.workbench.open(reference, None).await?) } else { None };
            let styled = std::io::stdout().is_terminal() && environment.get("NO_COLOR").is_none();
            text::render(
                &report,
                |finding| {
                    session.as_ref().map(|session| {
                        session.codebase.snapshot().text_in(&dossier.change, &finding.path, finding.side)
                    })
                },
                styled,
            )
        }
    })
}

/// The report of a review that ended before it had a plan.
pub fn failure(format: Format, error: &Error) -> String {
    let report =
        Report { status: Outcome::Failed, failures: vec![FailureKind::Stage.because(error)], ..Report::default() };
    match format {
        Format::Json => json(&report),
        Format::Sarif => json(&sarif::log(&report, &Change::default())),
        Format::Text | Format::Markdown => "The review FAILED.".into(),
    }
}

pub fn json(value: &impl serde::Serialize) -> String {
    let json = serde_json::to_string_pretty(value).expect("Shadow's own types have only text keys");
    // JSON may hold these as they are, and a terminal would act on them.
    let acts = |c: char| ('\u{7f}'..='\u{9f}').contains(&c) || is_bidi_control(c);
    json.chars().map(|c| if acts(c) { format!("\\u{:04x}", c as u32) } else { c.into() }).collect()
}

/// A reader that has gone away, as `head` does, is no error.
pub fn print(text: &str) {
    let _ = writeln!(std::io::stdout().lock(), "{text}");
}
