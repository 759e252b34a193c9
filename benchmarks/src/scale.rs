//! Time, peak memory and text sent of a whole `shadow review`, with a model that answers at once.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use serde_json::Value;
use shadow_fake_model::FakeModel;

use crate::{finding, generated, timing};

#[derive(clap::Args)]
pub struct Arguments {
    /// The binary to measure.
    #[arg(long, default_value = "target/release/shadow")]
    shadow: PathBuf,
    /// Sizes of the generated repositories.
    #[arg(long, value_delimiter = ',', default_value = "20,200")]
    megabytes: Vec<usize>,
    /// Review a commit of each of these repositories instead.
    #[arg(long)]
    repo: Vec<PathBuf>,
    #[arg(long, default_value = "HEAD")]
    commit: String,
    /// The median of this many runs counts.
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let scratch = tempfile::tempdir()?;
    let mut repositories = arguments.repo.clone();
    for megabytes in arguments.megabytes.iter().filter(|_| arguments.repo.is_empty()) {
        let folder = scratch.path().join(format!("{megabytes}MB"));
        generated::repository(&folder, megabytes * 1_000_000)?;
        repositories.push(folder);
    }
    println!("wall s  CPU s  peak MB  model calls  characters sent  repository");
    for repository in &repositories {
        let model = FakeModel::start().await;
        finding::script(&model, repository, &arguments.commit).await?;
        let [wall, cpu, peak] = timing::median(arguments.runs, || review(&arguments, repository, model.url()))?;
        let sent: usize =
            model.requests().iter().map(|asked| String::from_utf8_lossy(&asked.raw).chars().count()).sum();
        let [calls, sent] = [model.calls(), sent].map(|total| total / arguments.runs as usize);
        println!("{wall:6.3} {cpu:6.3} {peak:8.1} {calls:12} {sent:16}  {}", repository.display());
    }
    Ok(())
}

fn review(arguments: &Arguments, repository: &Path, model: &str) -> anyhow::Result<timing::Figures> {
    let mut shadow = timing::command(&arguments.shadow);
    shadow.env("SHADOW_BASE_URL", format!("{model}/v1")).arg("review").arg("--repo").arg(repository);
    shadow.args(["--base", &format!("{}^", arguments.commit), "--head", &arguments.commit]);
    let (figures, printed) = timing::run(shadow.args(["--model", "openai:fake", "--format", "json"]))?;
    let report: Value = serde_json::from_str(&printed)?;
    let is_upheld = report["findings"].as_array().into_iter().flatten().any(|found| found["title"] == finding::TITLE);
    ensure!(report["status"] == "complete" && is_upheld, "the review lacks the finding: {report}");
    Ok(figures)
}
