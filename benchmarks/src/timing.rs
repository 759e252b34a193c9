//! Times a program with all its children. Needs bash and GNU time.

use std::{path::Path, process::Command};

use anyhow::{Context, bail, ensure};

/// GNU time knows the peak memory, but cuts each time down to hundredths. Bash gives thousandths.
const SCRIPT: &str = r#"TIMEFORMAT='%3R %3U %3S'; time command time --format '\n%M' "$@""#;

/// Wall seconds, CPU seconds, and the peak megabytes of the largest process.
pub type Figures = [f64; 3];

/// Runs `program` with nothing of this environment but `PATH`.
pub fn command(program: &Path) -> Command {
    let mut bash = Command::new("bash");
    bash.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).env("AWS_EC2_METADATA_DISABLED", "true");
    bash.args(["--norc", "-c", SCRIPT, "bash"]).arg(program);
    bash
}

/// The figures of a [`command`], with what it printed. It must succeed.
pub fn run(command: &mut Command) -> anyhow::Result<(Figures, String)> {
    let output = command.output().context("running bash")?;
    let (printed, errors) = (String::from_utf8(output.stdout)?, String::from_utf8_lossy(&output.stderr));
    ensure!(output.status.success(), "{command:?} failed: {printed}{errors}");
    let last: Vec<f64> = errors.split_whitespace().rev().take(4).flat_map(str::parse).collect();
    let [system, user, wall, kibibytes] = last[..] else { bail!("no figures from time: {errors}") };
    Ok(([wall, user + system, kibibytes * 1024.0 / 1e6], printed))
}

/// The median of each figure.
pub fn median(runs: u32, mut once: impl FnMut() -> anyhow::Result<Figures>) -> anyhow::Result<Figures> {
    let mut all = (0..runs).map(|_| once()).collect::<anyhow::Result<Vec<_>>>()?;
    Ok(std::array::from_fn(|column| {
        all.sort_by(|a, b| a[column].total_cmp(&b[column]));
        all[all.len() / 2][column]
    }))
}
