//! Triages past issues whose outcome is known, against the code and the other issues as they were then.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result, anyhow, ensure};
use async_trait::async_trait;
use futures::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use shadow::{
    model::{Model, ModelSpec},
    pipeline::{Finished, Pipeline, transient_store},
    remote::ItemUrl,
};
use shadow_domain::{
    Trigger,
    dossier::Task,
    finding::Evidence,
    github::CloseReason,
    markdown::url_path,
    plan::Write,
    settings::Environment,
    state::Triage,
    store::{Clock, Store},
};
use shadow_fake_github::FakeGitHub;

#[derive(clap::Args)]
pub struct Arguments {
    /// A JSON list of projects; docs/issues.md gives the shape.
    corpus: PathBuf,
    /// A project's clone.
    #[arg(long, value_name = "OWNER/NAME=DIR", required = true)]
    repo: Vec<String>,
    /// As for `shadow triage`.
    #[arg(long, value_name = "SPEC")]
    model: Option<ModelSpec>,
    /// The folder for each case's plan and the tally.
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

#[derive(Deserialize)]
struct Project {
    name: String,
    issues: Vec<PastIssue>,
    cases: Vec<Case>,
}

/// Times are seconds since the epoch.
#[derive(Deserialize)]
struct PastIssue {
    number: u64,
    title: String,
    body: String,
    opened: i64,
    closed: Option<i64>,
}

#[derive(Deserialize)]
struct Case {
    number: u64,
    commit: String,
    kind: Kind,
    /// The issues that it would be right to close it in favour of.
    #[serde(default)]
    originals: Vec<u64>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Question,
    Bug,
    Duplicate,
}

#[derive(Serialize)]
struct Graded {
    case: String,
    kind: Kind,
    action: Option<Triage>,
    candidates: Vec<u64>,
    original_offered: bool,
    wrong_closure: bool,
    citations: usize,
    false_citations: usize,
    failed: bool,
    comment: String,
}

/// The day on which an issue was opened.
struct Then(i64);

#[async_trait]
impl Clock for Then {
    fn now(&self) -> i64 {
        self.0
    }

    async fn sleep(&self, duration: Duration) {
        tokio::time::sleep(duration).await;
    }
}

pub async fn run(arguments: Arguments) -> Result<()> {
    let corpus = fs::read(&arguments.corpus).with_context(|| arguments.corpus.display().to_string())?;
    let projects: Vec<Project> = serde_json::from_slice(&corpus)?;
    let clones: BTreeMap<_, _> = arguments.repo.iter().filter_map(|pair| pair.split_once('=')).collect();
    let mut environment = Environment::of_process();
    // It posts to a fake, for which a guardrail would only add to the bill.
    environment.set("BOT_REQUIRE_GUARDRAIL", "off");
    environment.set("SHADOW_DEFAULTS", "issues: {close: [spam, duplicate, out_of_scope]}");
    let model = Model::connect(arguments.model.as_ref(), &mut environment).await?;
    ensure!(model.provider.is_some(), "triage needs --model");
    fs::create_dir_all(&arguments.out)?;

    let mut runs = Vec::new();
    for project in &projects {
        let clone = Path::new(*clones.get(&*project.name).with_context(|| format!("no --repo for {}", project.name))?);
        for case in &project.cases {
            let (model, environment, out) = (&model, environment.clone(), &arguments.out);
            runs.push(async move {
                let name = format!("{}-{}", project.name.replace('/', "-"), case.number);
                let finished = triage(project, case, clone, model, environment).await.context(name.clone())?;
                let graded = grade(&name, case, clone, &finished);
                let record = json!({"graded": graded, "plan": finished.plan});
                fs::write(out.join(format!("{name}.json")), format!("{record:#}\n"))?;
                anyhow::Ok(graded)
            });
        }
    }
    let (mut graded, mut errors) = (Vec::new(), Vec::new());
    for result in join_all(runs).await {
        match result {
            Ok(case) => graded.push(case),
            Err(error) => errors.push(format!("{error:#}")),
        }
    }
    let tally = tally(&graded);
    let record = json!({"tally": tally, "errors": errors, "cases": graded});
    fs::write(arguments.out.join("tally.json"), format!("{record:#}\n"))?;
    println!("{tally:#}");
    ensure!(errors.is_empty(), "some cases did not run: {errors:#?}");
    Ok(())
}

async fn triage(
    project: &Project,
    case: &Case,
    clone: &Path,
    model: &Model,
    mut environment: Environment,
) -> Result<Finished> {
    let issues: BTreeMap<u64, &PastIssue> = project.issues.iter().map(|issue| (issue.number, issue)).collect();
    let now = issues.get(&case.number).context("the case is not among the issues")?.opened;
    let github = FakeGitHub::start().await;
    let repo = github.add_repo_from(&project.name, clone);
    repo.set_branch("main", &case.commit);
    for number in 1..=case.number {
        // Blanks, which no search finds, stand for pull requests, so that issues keep their numbers.
        let issue = issues.get(&number);
        let (title, body) = issue.map_or(("", ""), |issue| (&issue.title, &issue.body));
        repo.open_issue("reporter", title, body);
        if issue.and_then(|issue| issue.closed).is_some_and(|closed| closed < now) {
            repo.close(number);
        }
    }
    environment.set("GITHUB_TOKEN", &github.token());
    environment.set("SHADOW_GITHUB_API_URL", &github.api_url());
    let url = format!("{}/{}/issues/{}", github.api_url(), project.name, case.number);
    let url: ItemUrl = url.parse().map_err(|why: String| anyhow!(why))?;
    let store = Store { clock: Arc::new(Then(now)), ..transient_store() };
    let ends = url.ends(url.github(&environment, &store)?, &store, &environment, model);
    let mut request = url.request(model, Trigger::IssueOpened);
    request.dry_run = true;
    Ok(Pipeline::new(store, model.provider.clone()).execute(&ends, "benchmark", &json!(request)).await?)
}

fn grade(name: &str, case: &Case, clone: &Path, Finished { dossier, plan, .. }: &Finished) -> Graded {
    let answer = plan.answer.clone().unwrap_or_default();
    let action = plan.state.as_ref().and_then(|state| state.triage);
    let candidates: Vec<u64> = match dossier.tasks.first() {
        Some(Task::Answer(enquiry)) => enquiry.candidates.iter().map(|issue| issue.number).collect(),
        _ => Vec::new(),
    };
    let comment = plan.writes.iter().find_map(|write| match write {
        Write::Comment { body, .. } => Some(body.clone()),
        _ => None,
    });
    let comment = comment.unwrap_or_default();
    let blobs = format!("]({}/blob/", dossier.subject.repo_url);
    let links: Vec<&str> = comment.split(&blobs).skip(1).filter_map(|rest| rest.split(')').next()).collect();
    let is_true = |link: &str| {
        let target = |cited: &Evidence| format!("{}/{}#L{}", case.commit, url_path(&cited.path), cited.line);
        let link = link.replace("?plain=1", "");
        answer.evidence.iter().any(|cited| target(cited) == link && stands(clone, &case.commit, cited))
    };
    let closed_rightly = plan.writes.iter().any(|write| matches!(write, Write::Close(CloseReason::Duplicate(_))))
        && answer.duplicate_of.is_some_and(|number| case.originals.contains(&number));
    Graded {
        case: name.into(),
        kind: case.kind,
        action,
        original_offered: candidates.iter().any(|number| case.originals.contains(number)),
        candidates,
        wrong_closure: action == Some(Triage::Closed) && !closed_rightly,
        citations: links.len(),
        false_citations: links.iter().filter(|link| !is_true(link)).count(),
        failed: !plan.report.failures.is_empty(),
        comment,
    }
}

/// Asks git, and shares no code with Shadow's own check of evidence.
fn stands(clone: &Path, commit: &str, cited: &Evidence) -> bool {
    let shown = Command::new("git").arg("-C").arg(clone).args(["show", &format!("{commit}:{}", cited.path)]).output();
    let text = shown.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
    let mut lines = text.lines().skip(cited.line.saturating_sub(1) as usize);
    let quote = cited.quote.trim_end_matches('…');
    !quote.trim().is_empty()
        && quote.lines().all(|quoted| lines.next().is_some_and(|line| line.contains(quoted.trim())))
}

fn tally(graded: &[Graded]) -> Value {
    let count = |wanted: &dyn Fn(&Graded) -> bool| graded.iter().filter(|case| wanted(case)).count();
    let did = |kind, action| count(&|case| case.kind == kind && case.action == Some(action) && !case.wrong_closure);
    json!({
        "cases": graded.len(),
        "failed": count(&|case| case.failed),
        "wrong_closures": count(&|case| case.wrong_closure),
        "duplicates": count(&|case| case.kind == Kind::Duplicate),
        "duplicates_with_original_offered": count(&|case| case.original_offered),
        "duplicates_closed": did(Kind::Duplicate, Triage::Closed),
        "questions": count(&|case| case.kind == Kind::Question),
        "questions_answered": did(Kind::Question, Triage::Answered),
        "bugs": count(&|case| case.kind == Kind::Bug),
        "bugs_escalated": did(Kind::Bug, Triage::Escalated),
        "citations": graded.iter().map(|case| case.citations).sum::<usize>(),
        "false_citations": graded.iter().map(|case| case.false_citations).sum::<usize>(),
    })
}
