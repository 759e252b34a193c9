//! `shadow runs`: the audit trail of a deployed stack.

mod machine;
mod verify;

use std::path::PathBuf;

use clap::{ArgGroup, Args, Subcommand, value_parser};
use serde_json::{Value, json};
use shadow_domain::{Item, Repo, Request, Result, clock, digest, state::RepoMemory, to_json};

use super::TextOrJson;
use crate::{
    audit::{Run, page, repository, text},
    html,
    output::{self, print},
    stack::StackName,
};
use machine::Machine;

/// List, explain, verify and repeat a stack's runs
#[derive(Args)]
pub struct Runs {
    #[command(flatten)]
    stack: StackName,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    List(List),
    /// Show a run's provenance, findings, dropped findings, tool calls, tokens, cost and timings
    Show {
        name: String,
        #[arg(long, value_enum, default_value_t)]
        format: TextOrJson,
    },
    /// Check what a run stored against the stamps in its execution. Exit 1: something is changed or missing
    Verify {
        name: String,
    },
    Rerun(Rerun),
    Report(Report),
}

/// List runs, the newest first
#[derive(Args)]
struct List {
    #[arg(long, value_name = "OWNER/NAME")]
    repo: Option<Repo>,
    /// Only this pull request or issue
    #[arg(long, requires = "repo", conflicts_with = "branch")]
    number: Option<u64>,
    /// Only reviews of this branch
    #[arg(long, requires = "repo")]
    branch: Option<String>,
    #[command(flatten)]
    period: Period,
    /// List at most this many
    #[arg(long, default_value_t = 20, value_parser = value_parser!(u32).range(1..))]
    limit: u32,
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
}

/// Start a new run with the same input
#[derive(Args)]
struct Rerun {
    name: String,
    /// Review again what is remembered as reviewed
    #[arg(long)]
    force: bool,
    /// Run, models included, but post nothing
    #[arg(long)]
    dry_run: bool,
}

/// Write one self-contained HTML page, on a run or on a repository
#[derive(Args)]
#[command(group(ArgGroup::new("subject").required(true).args(["name", "repo"])))]
struct Report {
    /// A run: its timeline and trails
    #[arg(conflicts_with = "days")]
    name: Option<String>,
    /// A repository: its spend, overturn rate and track record
    #[arg(long, value_name = "OWNER/NAME")]
    repo: Option<Repo>,
    #[command(flatten)]
    period: Period,
    #[arg(short, long, value_name = "FILE", default_value = "shadow-report.html")]
    output: PathBuf,
}

#[derive(Args)]
struct Period {
    /// Look back over this many UTC days, today included
    #[arg(long, default_value_t = 30, value_parser = value_parser!(i64).range(1..=90))]
    days: i64,
}

impl Period {
    fn start(&self, now: i64) -> i64 {
        clock::next_day(now) - self.days * clock::DAY_SECONDS
    }
}

impl Runs {
    pub async fn run(self) -> Result<u8> {
        let machine = Machine::of(self.stack.open().await?)?;
        match self.command {
            Command::List(list) => list.run(&machine).await?,
            Command::Show { name, format: TextOrJson::Text } => print(&text::show(&machine.run(&name).await?)),
            Command::Show { name, format: TextOrJson::Json } => print(&output::json(&machine.run(&name).await?)),
            Command::Verify { name } => return verify::run(&machine, &name).await,
            Command::Rerun(rerun) => rerun.run(&machine).await?,
            Command::Report(report) => report.run(&machine).await?,
        }
        Ok(0)
    }
}

impl List {
    async fn run(self, machine: &Machine) -> Result<()> {
        let item = self.number.map(Item::Number).or(self.branch.map(Item::Branch));
        let wanted =
            |request: Option<Request>| self.repo.as_ref().is_none_or(|repo| is_about(request, repo, item.as_ref()));
        let since = self.period.start(machine.store.clock.now());
        let runs = machine.runs(since, self.limit as usize, wanted).await?;
        print(&match self.format {
            TextOrJson::Json => output::json(&runs.iter().map(entry).collect::<Vec<_>>()),
            TextOrJson::Text if runs.is_empty() => format!("No runs since {}.", clock::day(since)),
            TextOrJson::Text => text::list(&runs),
        });
        Ok(())
    }
}

fn is_about(request: Option<Request>, repo: &Repo, item: Option<&Item>) -> bool {
    request.is_some_and(|request| request.repo.key() == repo.key() && item.is_none_or(|item| *item == request.item()))
}

fn entry(run: &Run) -> Value {
    let execution = &run.execution;
    let known = |value: Value| run.has_results().then_some(value);
    json!({
        "name": execution.name, "started": execution.started, "millis": execution.millis, "status": execution.status,
        "result": run.result().1, "request": execution.request, "dry_run": run.dry_run,
        "findings": known(json!(run.report.findings.len())), "dropped": known(json!(run.report.dropped.len())),
        "usage": known(json!(run.usage())),
    })
}

impl Rerun {
    async fn run(self, machine: &Machine) -> Result<()> {
        let mut request = machine::request(&machine.describe(&self.name).await?)?;
        request.force |= self.force;
        request.dry_run |= self.dry_run;
        let unique = digest::short(&[&self.name, &jiff::Timestamp::now().to_string()]);
        let name = format!("rerun-{}-{unique}", request.item().key());
        machine.start(&name, to_json(&request)).await?;
        print(&name);
        eprintln!("Started. `{}` tells how it goes.", machine.stack.command(&format!("runs show {name}")));
        Ok(())
    }
}

impl Report {
    async fn run(self, machine: &Machine) -> Result<()> {
        let page = match &self.repo {
            None => page::render(&machine.run(&self.name.unwrap_or_default()).await?),
            Some(repo) => {
                let now = machine.store.clock.now();
                let since = self.period.start(now);
                let runs = machine.runs(since, usize::MAX, |request| is_about(request, repo, None)).await?;
                let (memory, _) = machine.store.read::<RepoMemory>(&RepoMemory::key(repo)).await?;
                repository::render(repo, &runs, memory.record, since, now)
            }
        };
        html::save(&self.output, &page)
    }
}
