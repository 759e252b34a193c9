use std::{collections::BTreeMap, fmt::Display, num::NonZeroUsize, path::PathBuf};

use clap::{Args, Subcommand};
use serde::Serialize;
use shadow_domain::{
    ErrorKind, Result,
    settings::{Environment, Settings},
    text::printable,
};

use super::{FAILED, FOUND, TextOrJson};
use crate::{
    eval::{
        compare::{Comparison, Tolerances},
        corpus::{self, Case, repository_name},
        estimate::Assumptions,
        history, results,
        runner::Runner,
        score::Score,
    },
    model::{Model, ModelSpec},
    output,
};

/// Measure reviews against changes whose bugs are known
#[derive(Args)]
pub struct Eval {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(Run),
    /// Report on a run again, with no model
    Report {
        /// The run's folder
        run: PathBuf,
        #[command(flatten)]
        reporting: Reporting,
    },
    /// Compare two runs of the same cases. Exits 1 on a regression
    Compare {
        baseline: PathBuf,
        candidate: PathBuf,
        #[command(flatten)]
        reporting: Reporting,
        #[command(flatten)]
        tolerances: Tolerances,
    },
    Corpus(Corpus),
}

/// Review a corpus and have a model judge the findings. Run it again to resume
#[derive(Args)]
struct Run {
    /// A JSON file of cases
    corpus: PathBuf,
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A folder that holds each repository as owner/name or owner+name/repo
    #[arg(long, value_name = "DIR")]
    repos: Option<PathBuf>,
    /// Where one repository is; may be repeated
    #[arg(long, value_name = "OWNER/NAME=PATH", value_parser = named_path)]
    repo: Vec<(String, PathBuf)>,
    /// Only the cases of this split, such as tune or test
    #[arg(long, value_name = "NAME")]
    split: Option<String>,
    /// Review each change as a later push to a pull request: with the shorter prompt and brief
    #[arg(long)]
    as_push: bool,
    /// How many cases run at once
    #[arg(long, value_name = "N", default_value = "4")]
    jobs: NonZeroUsize,
    /// bedrock, bedrock:ID, anthropic:ID or openai:ID [default: SHADOW_MODEL]
    #[arg(long, value_name = "SPEC")]
    model: Option<ModelSpec>,
    /// The model that judges [default: the one that reviews]
    #[arg(long, value_name = "SPEC")]
    judge: Option<ModelSpec>,
    #[command(flatten)]
    reporting: Reporting,
}

/// Print a corpus made from a repository's fixes that name the commit or pull request they mend
#[derive(Args)]
struct Corpus {
    /// What the corpus calls the repository
    #[arg(value_name = "OWNER/NAME", value_parser = repository_name)]
    name: String,
    /// The repository, which may be bare
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// Search the history of this revision
    #[arg(long, value_name = "REV", default_value = "HEAD")]
    head: String,
    /// Leave out changes of fewer added and removed lines
    #[arg(long, value_name = "N", default_value_t = 1)]
    min_lines: u32,
    /// Leave out changes of more
    #[arg(long, value_name = "N", default_value_t = 2_000)]
    max_lines: u32,
}

#[derive(Args)]
struct Reporting {
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
    #[command(flatten)]
    assumptions: Assumptions,
}

impl Eval {
    pub async fn run(self, environment: Environment) -> Result<u8> {
        match self.command {
            Command::Run(run) => run.run(environment).await,
            Command::Report { run, reporting } => Ok(reporting.report(&results::Run::load(&run)?)),
            Command::Compare { baseline, candidate, reporting, tolerances } => {
                let (baseline, candidate) = (results::Run::load(&baseline)?, results::Run::load(&candidate)?);
                let comparison = Comparison::of(&baseline, &candidate, &reporting.assumptions, &tolerances)?;
                reporting.print(&comparison);
                Ok(if comparison.regressions.is_empty() { 0 } else { FOUND })
            }
            Command::Corpus(Corpus { name, repo, head, min_lines, max_lines }) => {
                let corpus = history::build(&repo, &name, &head, min_lines..=max_lines)?;
                output::print(&output::json(&corpus));
                eprintln!("Found {}.", shadow_domain::text::count(corpus.cases.len(), "change"));
                Ok(0)
            }
        }
    }
}

impl Run {
    async fn run(self, mut environment: Environment) -> Result<u8> {
        let cases = corpus::load(&self.corpus, self.split.as_deref())?;
        let repositories = self.repositories(&cases)?;
        let model = Model::connect(self.model.as_ref(), &mut environment).await?;
        // Each model has its own: connecting learns the region, and may waive the guardrail.
        let mut judge_environment = environment.clone();
        let mut judge = match &self.judge {
            Some(spec) => Model::connect(Some(spec), &mut judge_environment).await?,
            None => model.clone(),
        };
        judge.id.get_or_insert(Settings::load(&judge_environment, None)?.settings.models.investigator);
        let runner = Runner::new(environment, model, judge, repositories, self.as_push).await?;
        runner.run(cases, &self.out, self.jobs.get()).await?;
        Ok(self.reporting.report(&results::Run::load(&self.out)?))
    }

    fn repositories(&self, cases: &[Case]) -> Result<BTreeMap<String, PathBuf>> {
        let locate = |name: &String| {
            let given = self.repo.iter().rfind(|(given, _)| given == name).map(|(_, path)| path.clone());
            let mut held =
                self.repos.iter().flat_map(|dir| [dir.join(name), dir.join(name.replace('/', "+")).join("repo")]);
            let missing =
                || format!("no clone of {name} was found; give --repo {name}=PATH, or --repos DIR that holds {name}");
            let path = given.or_else(|| held.find(|path| path.is_dir()));
            Ok((name.clone(), path.ok_or_else(|| ErrorKind::Input.because(missing()))?))
        };
        cases.iter().map(|case| locate(&case.repo)).collect()
    }
}

impl Reporting {
    fn report(&self, run: &results::Run) -> u8 {
        let score = Score::of(run, &self.assumptions);
        self.print(&score);
        if score.unfinished.is_empty() { 0 } else { FAILED }
    }

    fn print(&self, figures: &(impl Serialize + Display)) {
        output::print(&match self.format {
            TextOrJson::Text => printable(figures.to_string().trim_end()).into_owned(),
            TextOrJson::Json => output::json(figures),
        });
    }
}

fn named_path(text: &str) -> Result<(String, PathBuf), String> {
    let (name, path) = text.split_once('=').ok_or("give it as owner/name=PATH")?;
    Ok((repository_name(name)?, path.into()))
}
