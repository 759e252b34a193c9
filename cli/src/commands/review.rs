use std::{path::PathBuf, sync::Arc};

use clap::Args;
use serde_json::json;
use shadow_domain::{
    ErrorKind, Result, Trigger,
    dossier::{Dossier, Escalation, Intent, Subject},
    finding::Severity,
    github::Connector,
    messages::Voice,
    settings::{Environment, Settings, SettingsFile},
    store::Store,
};

use super::{FAILED, FOUND, is_usage};
use crate::{
    audit::{Recorder, page},
    html,
    local::Checkout,
    model::{Model, ModelSpec},
    output::{self, Format, Progress},
    pipeline::{Finished, Pipeline, transient_store},
    remote::{ItemUrl, execution_name},
    summary_table::SummaryTable,
};

/// Review a change: by default the work in progress against the default branch, or else the last commit
#[derive(Args)]
pub struct Review {
    /// The repository, which may be bare
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// Compare with this revision's merge base [default: the default branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Review this revision [default: the working tree]
    #[arg(long, value_name = "REV")]
    head: Option<String>,
    /// bedrock, bedrock:ID, anthropic:ID or openai:ID [default: SHADOW_MODEL, else only the built-in checks run]
    #[arg(long, value_name = "SPEC")]
    model: Option<ModelSpec>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also write the run's timeline and trails as one HTML page
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Exit 1 on a finding at or above this: critical, high, medium or low
    #[arg(long, value_name = "SEVERITY")]
    fail_on: Option<Severity>,
    /// What to look for, such as `security` alone or `correctness,performance`
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    lenses: Vec<String>,
    /// Review a pull request on GitHub, with GITHUB_TOKEN
    #[arg(long, value_name = "URL", conflicts_with_all = ["repo", "head"])]
    pr: Option<ItemUrl>,
    /// Post the review on the pull request
    #[arg(long, requires = "pr")]
    post: bool,
    /// Review again what an earlier --post has reviewed
    #[arg(long, requires = "post")]
    full: bool,
    /// Skip the pull request where the deployed bot would: drafts, and those that the settings leave out
    #[arg(long, requires = "pr")]
    if_chosen: bool,
}

impl Review {
    pub async fn run(self, mut environment: Environment) -> Result<u8> {
        let model = Model::connect(self.model.as_ref(), &mut environment).await?;
        if !self.lenses.is_empty() {
            environment.set("SHADOW_LENSES", &self.lenses.join(","));
        }
        let recorder = Recorder::start();
        let reviewed = match &self.pr {
            Some(url) => self.pull_request(url, &environment, &model, &recorder).await,
            None => self.checkout(&environment, &model, &recorder).await,
        };
        let (pipeline, finished) = reviewed.inspect_err(|error| {
            if !is_usage(error.kind) {
                output::print(&output::failure(self.format, error));
                // An earlier page must not stand in for this run. The review's own error decides the exit code.
                if let Some(Err(unsaved)) =
                    self.report.as_ref().map(|path| html::save(path, &page::render(&recorder.failed(error))))
                {
                    eprintln!("error: {unsaved}");
                }
            }
        })?;
        if let Intent::Escalate(Escalation::BrokenSettings(why)) = &finished.dossier.intent {
            return Err(ErrorKind::Input.because(why));
        }
        output::print(&output::render(self.format, &pipeline, &finished, &environment).await?);
        let report = &finished.plan.report;
        if matches!(self.format, Format::Markdown | Format::Sarif) {
            report
                .failures
                .iter()
                .for_each(|failure| eprintln!("error: {}", shadow_domain::text::printable(&failure.to_string())));
        }
        if let Some(path) = &self.report {
            html::save(path, &page::render(&recorder.finished(&pipeline, &finished).await?))?;
        }
        // The process is about to end, which frees the syntax trees far sooner than dropping them would.
        std::mem::forget(pipeline);
        let found = self.fail_on.is_some_and(|level| report.findings.iter().any(|finding| finding.severity >= level));
        Ok(if report.status.is_failure() { FAILED } else { u8::from(found) * FOUND })
    }

    async fn checkout(
        &self,
        environment: &Environment,
        model: &Model,
        recorder: &Recorder,
    ) -> Result<(Pipeline, Finished)> {
        let mut pipeline = Pipeline::new(transient_store(), model.provider.clone());
        let _progress = Progress::follow(&mut pipeline);
        recorder.follow(&mut pipeline);
        let checkout = Checkout::open(&self.repo, self.base.as_deref(), self.head.as_deref())?;
        let dossier: Dossier = checkout.review(pipeline.store(), environment, model).await?;
        self.check_lenses(&dossier.settings)?;
        let finished = pipeline.examine(&dossier).await?;
        Ok((pipeline, finished))
    }

    async fn pull_request(
        &self,
        url: &ItemUrl,
        environment: &Environment,
        model: &Model,
        recorder: &Recorder,
    ) -> Result<(Pipeline, Finished)> {
        let mut store = transient_store();
        let github = url.github(environment, &store)?;
        let operator = Settings::load(environment, None)?.settings.operator;
        if self.post && model.provider.is_some() && operator.require_guardrail && operator.guardrail_id.is_empty() {
            return Err(
                ErrorKind::Input.because("posting from Bedrock needs GUARDRAIL_ID, or BOT_REQUIRE_GUARDRAIL=off")
            );
        }
        self.prepare(url, &*github, environment, &mut store).await?;
        let mut pipeline = Pipeline::new(store.clone(), model.provider.clone());
        let _progress = Progress::follow(&mut pipeline);
        recorder.follow(&mut pipeline);
        let trigger = if self.if_chosen { Trigger::PullReady { head: String::new() } } else { Trigger::Manual };
        let mut request = url.request(model, trigger);
        (request.base, request.dry_run, request.force) = (self.base.clone(), !self.post, self.full);
        let finished = pipeline
            .execute(&url.ends(github, &store, environment, model), &execution_name(&store), &json!(request))
            .await?;
        Ok((pipeline, finished))
    }

    /// Refuses what is plainly a mistake before anything is spent, and for a posting run finds the earlier state.
    async fn prepare(
        &self,
        url: &ItemUrl,
        github: &dyn Connector,
        environment: &Environment,
        store: &mut Store,
    ) -> Result<()> {
        let github = github.writer(&url.repo).await?;
        if !github.issue(url.number).await?.is_pull {
            return Err(ErrorKind::Input.because("that is an issue; use `shadow triage` for it"));
        }
        let trusted = github.commit(&github.repository().await?.default_branch).await?;
        let settings =
            Settings::load_or_fall_back(environment, SettingsFile::fetch(&*github, &trusted).await?.as_ref())?
                .0
                .settings;
        self.check_lenses(&settings)?;
        if self.post {
            let marker = Voice { settings: &settings, subject: &Subject::default(), head: "" }.marker("summary");
            store.table =
                Arc::new(SummaryTable::open(store.table.clone(), github, &url.repo, url.number, marker).await?);
        }
        Ok(())
    }

    fn check_lenses(&self, settings: &Settings) -> Result<()> {
        match self.lenses.iter().find(|lens| !settings.review.lenses.iter().any(|on| on == lens.trim())) {
            Some(lens) => Err(ErrorKind::Input.because(format!(
                "the lens {lens:?} is unknown or switched off; the built-in ones are {}",
                shadow_domain::settings::LENSES.join(", ")
            ))),
            None => Ok(()),
        }
    }
}
