//! The functions beside this binary, deployed to the emulator between the fake GitHub and the fake model.

use std::{collections::BTreeMap, time::Instant};

use anyhow::ensure;
use shadow_fake_github::Repo;
use shadow_stack_tests::{Stack, Usage};

use crate::{finding, generated};

const WARM_RUNS: usize = 10;
const FUNCTIONS: [&str; 7] = ["Ingress", "Preflight", "Investigator", "Critic", "Reporter", "Act", "Upkeep"];

#[derive(clap::Args)]
pub struct Arguments {
    /// The size of the large repository. The small one has 1.
    #[arg(long, default_value_t = 200)]
    megabytes: usize,
}

pub async fn run(Arguments { megabytes }: Arguments) -> anyhow::Result<()> {
    let (stack, scratch) = (Stack::deploy(&[]).await, tempfile::tempdir()?);
    println!("For each function: the CPU ms of a run, and the peak MB so far.");
    println!("| Run | Wall s | {} |", FUNCTIONS.join(" | "));
    let rounds = [
        (1, [("cold", 1), ("warm, base cached", WARM_RUNS)]),
        (megabytes, [("warm, from the archive", 1), ("warm, base cached", 1)]),
    ];
    let mut last = String::new();
    for (index, (megabytes, rounds)) in rounds.into_iter().enumerate() {
        let folder = scratch.path().join(index.to_string());
        generated::repository(&folder, megabytes * 1_000_000)?;
        finding::script(&stack.model, &folder, "HEAD").await?;
        let repo = stack.github.add_repo_from(&format!("acme/size{index}"), &folder);
        repo.set_branch("topic", "main");
        repo.set_branch("main", "topic^");
        for (name, runs) in rounds {
            let (before, mut seconds) = (stack.usage(), 0.0);
            for _ in 0..runs {
                let started = Instant::now();
                last = review(&stack, &repo).await?;
                seconds += started.elapsed().as_secs_f64();
                stack.invoke_upkeep().await;
            }
            println!(
                "| {megabytes} MB, {name} | {:.1} | {} |",
                seconds / runs as f64,
                cells(&before, &stack.usage(), runs)
            );
        }
    }
    println!("\nwall s  command");
    let (show, verify) = (format!("runs show {last}"), format!("runs verify {last}"));
    for words in ["doctor", "pause", "resume", "runs list", &show, &verify, "remove --yes"] {
        let started = Instant::now();
        let said = stack.shadow(words).await;
        // The doctor finds faults, since `shadow setup` has not run here.
        ensure!(said.code == 0 || words == "doctor" && said.text.contains("FAIL  webhook"), "{words}: {}", said.text);
        println!("{:6.2}  {words}", started.elapsed().as_secs_f64());
    }
    Ok(())
}

/// From a new pull request's webhook to its posted finding. Returns the run's name.
async fn review(stack: &Stack, repo: &Repo) -> anyhow::Result<String> {
    let number = repo.open_pull("topic");
    let ended = stack.send(&repo.pull_event(number, "opened")).await.succeeded().await;
    let comments = repo.review_comments(number);
    ensure!(comments.iter().any(|comment| comment.body.contains(finding::TITLE)), "the finding was not posted");
    repo.close(number);
    Ok(ended.name.unwrap_or_default())
}

fn cells(before: &BTreeMap<String, Usage>, after: &BTreeMap<String, Usage>, runs: usize) -> String {
    let cell = |function: &str| {
        let [before, after] = [before, after].map(|usage| usage.get(function).copied().unwrap_or_default());
        format!("{:.0}, {:.0}", (after.cpu_milliseconds - before.cpu_milliseconds) / runs as f64, after.peak_megabytes)
    };
    FUNCTIONS.map(cell).join(" | ")
}
