//! Replays merged branches push by push, and sets the text sent to the model against that of a full review each time.

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use anyhow::{Context, ensure};
use serde_json::json;
use shadow::{
    eval::meter::Meter,
    model::{Model, ModelSpec},
    pipeline::{Pipeline, transient_store},
    remote::ItemUrl,
};
use shadow_domain::{Trigger, report::Outcome, settings::Environment, short_sha};
use shadow_fake_github::{FakeGitHub, Repo};
use shadow_fake_model::{FakeModel, Reply};

const BRANCHES: usize = 10;
const COMMITS: std::ops::RangeInclusive<usize> = 3..=10;
const REPO: &str = "bench/replay";
/// Numbered, since equal notes would spare the Reporter its call.
const SUMMARY: &str = "Changes a few functions, and adds tests and a note in the changelog for what they do now.";

#[derive(clap::Args)]
pub struct Arguments {
    /// Clones, which may be bare. Branches are taken from them in turn, in this order.
    #[arg(required = true)]
    repositories: Vec<PathBuf>,
    /// As for `shadow review`. Without it, a fake answers at once, so no look-up or Critic is counted.
    #[arg(long, value_name = "SPEC")]
    model: Option<ModelSpec>,
    /// Replay just this one of the chosen merges.
    #[arg(long, value_name = "SHA")]
    only: Option<String>,
    /// Write each request to the fake into this folder.
    #[arg(long, conflicts_with = "model")]
    keep: Option<PathBuf>,
}

struct Branch {
    merge: String,
    /// The merge's first parent.
    base: String,
    /// The branch's own commits other than merges, oldest first. Each is one push.
    pushes: Vec<String>,
}

/// Requests to the model, and their characters.
#[derive(Default, Clone, Copy)]
struct Sent {
    requests: usize,
    characters: usize,
}

impl Sent {
    fn add(&mut self, other: Self) {
        self.requests += other.requests;
        self.characters += other.characters;
    }
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let mut found = Vec::new();
    for (order, clone) in arguments.repositories.iter().enumerate() {
        let github = FakeGitHub::start().await;
        let branches = merged_branches(&github.add_repo_from(REPO, clone));
        found.extend(branches.into_iter().enumerate().map(|(turn, branch)| ((turn, order), clone, branch)));
    }
    found.sort_by_key(|(place, ..)| *place);
    found.truncate(BRANCHES);
    ensure!(!found.is_empty(), "no merge in these repositories brings {COMMITS:?} commits");
    if let Some(only) = &arguments.only {
        found.retain(|(.., branch)| branch.merge.starts_with(only));
        ensure!(!found.is_empty(), "{only} is not among the chosen merges");
    }

    println!("| Repository | Merge | Later pushes | Characters sent | In full | Share |\n|---|---|---|---|---|---|");
    let (mut totals, mut later) = ([Sent::default(); 2], 0);
    for (_, clone, branch) in &found {
        let sent = replay(clone, branch, &arguments).await.with_context(|| branch.merge.clone())?;
        row(&clone.display().to_string(), short_sha(&branch.merge), branch.pushes.len() - 1, sent);
        later += branch.pushes.len() - 1;
        totals.iter_mut().zip(sent).for_each(|(total, sent)| total.add(sent));
    }
    row("All", "", later, totals);
    println!("\nRequests: {} with memory, {} in full.", totals[0].requests, totals[1].requests);
    Ok(())
}

fn row(repository: &str, merge: &str, pushes: usize, sent: [Sent; 2]) {
    let [new, full] = sent.map(|sent| sent.characters);
    let share = 100.0 * new as f64 / full.max(1) as f64;
    println!("| {repository} | {merge} | {pushes} | {new} | {full} | {share:.1}% |");
}

/// The newest two-parent merges on the default branch's first-parent line whose second parent brings [`COMMITS`].
fn merged_branches(repo: &Repo) -> Vec<Branch> {
    let merges = repo.git(&["rev-list", "--first-parent", "--min-parents=2", "--max-parents=2", "--parents", "main"]);
    let branch = |line: &str| {
        let [merge, base, tip] = line.split(' ').collect::<Vec<_>>()[..] else { return None };
        let commits = repo.git(&["rev-list", "--no-merges", "--topo-order", "--reverse", &format!("{base}..{tip}")]);
        let pushes: Vec<String> = commits.lines().map(String::from).collect();
        COMMITS.contains(&pushes.len()).then(|| Branch { merge: merge.into(), base: base.into(), pushes })
    };
    merges.lines().filter_map(branch).take(BRANCHES).collect()
}

/// What is sent after the first push: with memory, and by a full review of each push.
async fn replay(clone: &Path, branch: &Branch, arguments: &Arguments) -> anyhow::Result<[Sent; 2]> {
    let github = FakeGitHub::start().await;
    let repo = github.add_repo_from(REPO, clone);
    repo.set_branch("main", &branch.base);
    repo.set_branch("topic", &branch.pushes[0]);
    let url = format!("https://github.com/{REPO}/pull/{}", repo.open_pull("topic"));
    let url: ItemUrl = url.parse().map_err(anyhow::Error::msg)?;

    let (listener, model, mut environment) = Listener::connect(arguments.model.as_ref()).await?;
    environment.set("GITHUB_TOKEN", &github.token());
    environment.set("SHADOW_GITHUB_API_URL", &github.api_url());
    // The posts go to the fake.
    environment.set("BOT_REQUIRE_GUARDRAIL", "off");
    let store = transient_store();
    let ends = url.ends(url.github(&environment, &store)?, &store, &environment, &model);
    let pipeline = Pipeline::new(store, model.provider.clone());

    let mut sent = [Sent::default(); 2];
    for (push, commit) in branch.pushes.iter().enumerate() {
        repo.set_branch("topic", commit);
        for (sent, full) in sent.iter_mut().zip([false, true]).take(if push == 0 { 1 } else { 2 }) {
            let mut request = url.request(&model, Trigger::Manual);
            // A dry run leaves the memory as it is.
            (request.force, request.dry_run) = (full, full);
            let name = format!("{}-{push}-{}", short_sha(&branch.merge), if full { "full" } else { "new" });
            let earlier = listener.sizes().len();
            let report = pipeline.execute(&ends, &name, &json!(request)).await?.plan.report;
            ensure!(report.status == Outcome::Complete, "{name} is no complete review: {:?}", report.failures);
            let sizes = listener.sizes().split_off(earlier);
            eprintln!("{name}: {sizes:?} characters, {} findings", report.findings.len());
            if push > 0 {
                sent.add(Sent { requests: sizes.len(), characters: sizes.iter().sum() });
            }
            if let (Some(keep), Listener::Fake(fake)) = (&arguments.keep, &listener) {
                std::fs::create_dir_all(keep)?;
                for (index, asked) in fake.requests()[earlier..].iter().enumerate() {
                    std::fs::write(keep.join(format!("{name}-{index}.json")), &asked.raw)?;
                }
            }
        }
    }
    Ok(sent)
}

/// Hears every request to the model.
enum Listener {
    /// Answers at once, with no findings. Whole request bodies count.
    Fake(FakeModel),
    /// The text of prompts, tools and messages counts.
    Real(Arc<Meter>),
}

impl Listener {
    async fn connect(spec: Option<&ModelSpec>) -> anyhow::Result<(Self, Model, Environment)> {
        if spec.is_some() {
            let mut environment = Environment::of_process();
            let model = Model::connect(spec, &mut environment).await?;
            let meter = Arc::new(Meter::new(model.provider.context("no model")?));
            return Ok((Self::Real(meter.clone()), Model { provider: Some(meter), id: model.id }, environment));
        }
        let fake = FakeModel::start().await;
        let notes = AtomicUsize::new(0);
        fake.script(move |asked| {
            let summary = format!("{SUMMARY} ({})", notes.fetch_add(1, Ordering::Relaxed));
            match asked.offers("submit_findings") {
                true => Reply::tool("submit_findings", json!({"findings": [], "summary": summary})),
                false => Reply::tool("submit_summary", json!({"summary": summary})),
            }
        });
        let mut environment = Environment::from_iter([("SHADOW_BASE_URL", fake.url()), ("SHADOW_API_KEY", "none")]);
        let model = Model::connect(Some(&ModelSpec::Anthropic("claude-opus-5-5".into())), &mut environment).await?;
        Ok((Self::Fake(fake), model, environment))
    }

    /// The characters of each request so far.
    fn sizes(&self) -> Vec<usize> {
        match self {
            Self::Fake(fake) => {
                fake.requests().iter().map(|asked| String::from_utf8_lossy(&asked.raw).chars().count()).collect()
            }
            Self::Real(meter) => meter.calls().iter().map(|call| call.request.chars as usize).collect(),
        }
    }
}
