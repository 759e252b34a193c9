//! Replays merged branches push by push, and sets the text sent to the model against that of a full review each time.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde_json::json;
use shadow::{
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
const SUMMARY: &str = "Changes a few functions, and adds tests and a note in the changelog for what they do now.";

#[derive(clap::Args)]
pub struct Arguments {
    /// Clones, which may be bare. Branches are taken from them in turn, in this order.
    #[arg(required = true)]
    repositories: Vec<PathBuf>,
    /// Write each request that follows a first push into this folder.
    #[arg(long)]
    keep: Option<PathBuf>,
}

struct Branch {
    merge: String,
    /// The merge's first parent.
    base: String,
    /// The branch's own commits other than merges, oldest first. Each is one push.
    pushes: Vec<String>,
}

/// Requests to the model, and the characters of their bodies.
#[derive(Default, Clone, Copy)]
struct Sent {
    requests: usize,
    characters: usize,
    /// Those of them that every request repeats: the system prompt and the tools.
    fixed: usize,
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

    println!("| Repository | Merge | Later pushes | Characters sent | In full | Share |\n|---|---|---|---|---|---|");
    let (mut totals, mut later) = ([Sent::default(); 2], 0);
    for (_, clone, branch) in &found {
        let sent = replay(clone, branch, arguments.keep.as_deref()).await.with_context(|| branch.merge.clone())?;
        row(&clone.display().to_string(), short_sha(&branch.merge), branch.pushes.len() - 1, sent);
        later += branch.pushes.len() - 1;
        for (total, sent) in totals.iter_mut().zip(sent) {
            total.requests += sent.requests;
            total.characters += sent.characters;
            total.fixed += sent.fixed;
        }
    }
    row("All", "", later, totals);
    for (way, Sent { requests, fixed, .. }) in ["With memory", "In full"].into_iter().zip(totals) {
        println!("\n{way}: {requests} requests, whose system prompts and tools take {fixed} characters.");
    }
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
async fn replay(clone: &Path, branch: &Branch, keep: Option<&Path>) -> anyhow::Result<[Sent; 2]> {
    let (github, fake) = (FakeGitHub::start().await, FakeModel::start().await);
    fake.script(|asked| match asked.offers("submit_findings") {
        true => Reply::tool("submit_findings", json!({"findings": [], "summary": SUMMARY})),
        false => Reply::tool("submit_summary", json!({"summary": SUMMARY})),
    });
    let repo = github.add_repo_from(REPO, clone);
    repo.set_branch("main", &branch.base);
    repo.set_branch("topic", &branch.pushes[0]);
    let url = format!("https://github.com/{REPO}/pull/{}", repo.open_pull("topic"));
    let url: ItemUrl = url.parse().map_err(anyhow::Error::msg)?;

    let mut environment = Environment::from_iter([
        ("GITHUB_TOKEN", github.token()),
        ("GITHUB_API_URL", github.api_url()),
        ("SHADOW_BASE_URL", fake.url().into()),
        ("SHADOW_API_KEY", "none".into()),
    ]);
    let model = Model::connect(Some(&ModelSpec::Anthropic("claude-opus-5-5".into())), &mut environment).await?;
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
            let earlier = fake.calls();
            let report = pipeline.execute(&ends, &name, &json!(request)).await?.plan.report;
            ensure!(report.status == Outcome::Complete, "{name} is no complete review: {:?}", report.failures);
            for (index, asked) in fake.requests()[earlier..].iter().enumerate().filter(|_| push > 0) {
                sent.requests += 1;
                sent.characters += std::str::from_utf8(&asked.raw)?.chars().count();
                sent.fixed +=
                    ["system", "tools"].map(|part| asked.body[part].to_string().chars().count()).iter().sum::<usize>();
                if let Some(keep) = keep {
                    std::fs::create_dir_all(keep)?;
                    std::fs::write(keep.join(format!("{name}-{index}.json")), &asked.raw)?;
                }
            }
        }
    }
    Ok(sent)
}
