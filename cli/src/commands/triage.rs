use std::{
    fmt::Display,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use clap::Args;
use serde_json::json;
use shadow_domain::{
    ErrorKind, Result, Trigger,
    dossier::{Enquiry, Escalation, Intent, Subject, Task},
    github::{CloseReason, Issue},
    plan::{Plan, Write},
    settings::Environment,
    state::Triage as Outcome,
    text::{decode, printable},
};

use super::{FAILED, TextOrJson};
use crate::{
    local::Checkout,
    model::{Model, ModelSpec},
    output::{self, Progress},
    pipeline::{Finished, Pipeline, transient_store},
    remote::{ItemUrl, execution_name},
};

const MAX_FILE_BYTES: u64 = 1 << 20;

/// Triage an issue and print the plan. Nothing is posted
#[derive(Args)]
pub struct Triage {
    /// The issue's URL, or a text file whose first line is the title
    issue: String,
    /// For a file: the repository to answer from
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// For a file: answer from this revision [default: HEAD]
    #[arg(long, value_name = "REV")]
    head: Option<String>,
    /// bedrock, bedrock:ID, anthropic:ID or openai:ID [default: SHADOW_MODEL]
    #[arg(long, value_name = "SPEC")]
    model: Option<ModelSpec>,
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
}

impl Triage {
    pub async fn run(self, mut environment: Environment) -> Result<u8> {
        let model = Model::connect(self.model.as_ref(), &mut environment).await?;
        if model.provider.is_none() {
            return Err(
                ErrorKind::Input.because("triage needs a model: add --model bedrock, anthropic:ID or openai:ID")
            );
        }
        let mut pipeline = Pipeline::new(transient_store(), model.provider.clone());
        let progress = Progress::follow(&mut pipeline);
        let Finished { plan, dossier, .. } = if self.issue.contains("://") {
            let url: ItemUrl = self.issue.parse().map_err(|why| ErrorKind::Input.because(why))?;
            on_github(&url, &pipeline, &environment, &model).await?
        } else {
            self.in_file(Path::new(&self.issue), &pipeline, &environment, &model).await?
        };
        drop(progress);
        if let Intent::Escalate(Escalation::BrokenSettings(why)) = dossier.intent {
            return Err(ErrorKind::Input.because(why));
        }
        output::print(&match self.format {
            TextOrJson::Text => printable(&describe(&plan)).into_owned(),
            TextOrJson::Json => output::json(&json!({
                "action": action(&plan), "answer": plan.answer, "objection": plan.objection, "writes": plan.writes,
                "failures": plan.report.failures, "notices": plan.report.notices, "usage": plan.report.usage,
            })),
        });
        Ok(if plan.report.failures.is_empty() { 0 } else { FAILED })
    }

    async fn in_file(
        &self,
        file: &Path,
        pipeline: &Pipeline,
        environment: &Environment,
        model: &Model,
    ) -> Result<Finished> {
        let issue = read_issue(file)?;
        let head = self.head.as_deref().or(Some("HEAD"));
        let checkout = Checkout::open(&self.repo, head, head)?;
        let mut dossier = checkout.dossier(pipeline.store(), environment, model).await?;
        dossier.subject = Subject::of(&issue, String::new());
        match shadow_preflight::screen(&mut dossier.subject) {
            Some(escalation) => dossier.intent = Intent::Escalate(escalation),
            None => {
                checkout.material(&dossier.settings).await?.attach(pipeline.store(), &mut dossier).await?;
                dossier.tasks.push(Task::Answer(Enquiry::default()));
            }
        }
        pipeline.examine(&dossier).await
    }
}

/// The first line that has any text is the title.
fn read_issue(file: &Path) -> Result<Issue> {
    let refuse = |why: &dyn Display| ErrorKind::Input.because(format!("{}: {why}", file.display()));
    let mut bytes = Vec::new();
    File::open(file)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| refuse(&error))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(refuse(&"an issue's file may hold 1 MiB at most"));
    }
    let text = decode(&bytes).replace("\r\n", "\n").replace('\r', "\n");
    if text.contains('\0') {
        return Err(refuse(&"the file is not text; save it as UTF-8"));
    }
    let (title, body) = text.trim().split_once('\n').unwrap_or((text.trim(), ""));
    if title.is_empty() {
        return Err(refuse(&"the file is empty"));
    }
    Ok(Issue {
        title: title.strip_prefix("# ").unwrap_or(title).trim().into(),
        body: body.trim().into(),
        open: true,
        html_url: file.display().to_string(),
        ..Issue::default()
    })
}

async fn on_github(url: &ItemUrl, pipeline: &Pipeline, environment: &Environment, model: &Model) -> Result<Finished> {
    let github = url.github(environment, pipeline.store())?;
    if github.reader(&url.repo).await?.issue(url.number).await?.is_pull {
        return Err(ErrorKind::Input.because("that is a pull request; use `shadow review --pr` for it"));
    }
    let mut request = url.request(model, Trigger::Manual);
    request.dry_run = true;
    let ends = url.ends(github, pipeline.store(), environment, model);
    pipeline.execute(&ends, &execution_name(pipeline.store()), &json!(request)).await
}

fn action(plan: &Plan) -> &'static str {
    match plan.state.as_ref().and_then(|state| state.triage) {
        Some(Outcome::Answered) => "RESPOND",
        Some(Outcome::Escalated) => "ESCALATE",
        Some(Outcome::Closed) => "CLOSE",
        None => "NOTHING",
    }
}

fn describe(plan: &Plan) -> String {
    let write = |write: &Write| match write {
        Write::Comment { body, .. } => {
            Some(format!("Comment:\n{}", body.lines().skip(1).map(|line| format!("  {line}\n")).collect::<String>()))
        }
        Write::Labels(labels) => Some(format!("Add labels: {}", labels.join(", "))),
        Write::Close(CloseReason::NotPlanned) => Some("Close as not planned".into()),
        Write::Close(CloseReason::Duplicate(_)) => Some("Close as a duplicate".into()),
        Write::Slack { text, .. } => Some(format!("Slack, if it is set up: {text}")),
        Write::Review { .. } | Write::Summary { .. } | Write::Minimize { .. } | Write::Check { .. } => None,
    };
    let mut lines = vec![format!("{} (a plan: nothing was posted)\n", action(plan))];
    lines.extend(plan.writes.iter().filter_map(write));
    lines
        .extend(plan.objection.iter().map(|objection| format!("note: the proposed answer was set aside: {objection}")));
    lines.extend(plan.report.notices.iter().map(|notice| format!("note: {notice}")));
    lines.extend(plan.report.failures.iter().map(|failure| format!("error: {failure}")));
    lines.join("\n")
}
