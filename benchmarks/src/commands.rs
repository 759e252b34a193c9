//! Time and peak memory of the commands that need no stack.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
};

use anyhow::ensure;
use serde_json::{Value, json};
use shadow_fake_model::FakeModel;
use shadow_gate::{Gate, Taxonomy, read_trace};
use shadow_gate_log::AuditLog;

use crate::{finding, timing};

const CALLS: [usize; 2] = [100, 20_000];
const ISSUE: &str =
    "Why does the request time out?\n\nSince the last release `open` fails when the config has no path.\n";

#[derive(clap::Args)]
pub struct Arguments {
    /// Clones, which may be bare. The commands that read a repository run in a checkout of each.
    repositories: Vec<PathBuf>,
    /// The binary to measure.
    #[arg(long, default_value = "target/release/shadow")]
    shadow: PathBuf,
    /// The median of this many runs counts.
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
}

struct Timer {
    shadow: PathBuf,
    runs: u32,
    model: FakeModel,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let timer =
        Timer { shadow: arguments.shadow.canonicalize()?, runs: arguments.runs, model: FakeModel::start().await };
    let scratch = tempfile::tempdir()?;
    let scratch = scratch.path();
    println!("wall s  CPU s  peak MB  command");
    for words in ["--version", "schema", "demo"] {
        timer.time(scratch, words, None)?;
    }
    for calls in CALLS {
        println!("With a trace and a log of {calls} calls");
        let folder = scratch.join(calls.to_string());
        record_calls(&folder, calls)?;
        timer.time(&folder, "gate eval", Some("call.json"))?;
        for words in ["gate log --blocked", "gate verify", "gate simulate --compare --trace-file trace.jsonl"] {
            timer.time(&folder, words, None)?;
        }
    }
    fs::write(scratch.join("issue.txt"), ISSUE)?;
    for (index, repository) in arguments.repositories.iter().enumerate() {
        let folder = scratch.join(format!("checkout{index}"));
        ensure!(
            Command::new("git").args(["clone", "--quiet", "--shared"]).arg(repository).arg(&folder).status()?.success()
        );
        println!("In {}", repository.display());
        let commit = script_newest(&timer.model, &folder).await?;
        let range = format!("review --base {commit}^ --head {commit}");
        for words in [
            "review",
            &range,
            &format!("{range} --model openai:fake"),
            &format!("triage ../issue.txt --head {commit} --model openai:fake"),
            "gate check",
            "gate assess . --output ../assessment.html",
            "eval corpus acme/shop",
        ] {
            timer.time(&folder, words, None)?;
        }
        fs::remove_dir_all(folder)?;
    }
    Ok(())
}

impl Timer {
    /// `input` is a file in `folder`, for standard input.
    fn time(&self, folder: &Path, words: &str, input: Option<&str>) -> anyhow::Result<()> {
        let [wall, cpu, peak] = timing::median(self.runs, || {
            let mut shadow = timing::command(&self.shadow);
            shadow
                .current_dir(folder)
                .args(words.split(' '))
                .env("SHADOW_BASE_URL", format!("{}/v1", self.model.url()));
            if let Some(input) = input {
                shadow.stdin(File::open(folder.join(input))?);
            }
            Ok(timing::run(&mut shadow)?.0)
        })?;
        println!("{wall:6.3} {cpu:6.3} {peak:8.1}  {words}");
        Ok(())
    }
}

/// Scripts a finding in the newest commit that adds a line of source, and names that commit.
async fn script_newest(model: &FakeModel, repository: &Path) -> anyhow::Result<String> {
    for commit in (0..50).map(|back| format!("HEAD~{back}")) {
        if finding::script(model, repository, &commit).await.is_ok() {
            return Ok(commit);
        }
    }
    anyhow::bail!("none of the last 50 commits adds a line of source")
}

/// Writes one call that passes, a trace, and the log of that trace.
fn record_calls(folder: &Path, calls: usize) -> anyhow::Result<()> {
    let call = |index: usize| -> Value {
        let program = if index % 10 == 9 { "rm -rf /" } else { "ls -l " };
        let payload = json!({"command": format!("{program}var/data/{index}")});
        json!({"tool_name": "shell", "risk_category": "command_execution", "payload": payload})
    };
    fs::create_dir(folder)?;
    fs::write(folder.join("call.json"), call(0).to_string())?;
    fs::write(folder.join("trace.jsonl"), (0..calls).map(|index| call(index).to_string() + "\n").collect::<String>())?;
    let log = AuditLog::open(&folder.join(shadow_gate_log::DEFAULT_PATH))?;
    let gate = Gate::new(Taxonomy::general()).with_audit(Arc::new(log));
    for traced in read_trace(&folder.join("trace.jsonl"))? {
        let _ = gate.evaluate(&traced.call());
    }
    Ok(())
}
