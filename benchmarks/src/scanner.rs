//! `shadow gate check` beside `shadowaudit check`, on one folder of Python. Needs GNU time.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::Context;
use serde_json::Value;

use crate::timing;

#[derive(clap::Args)]
pub struct Arguments {
    folder: PathBuf,
    /// The `shadowaudit` program of ShadowAudit 0.3.3
    #[arg(long)]
    shadowaudit: PathBuf,
    #[arg(long, default_value = "target/release/shadow")]
    shadow: PathBuf,
    /// The two take turns this many times, and the best time of each counts
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let programs =
        [(&arguments.shadow, &["gate", "check", "--format", "json"][..]), (&arguments.shadowaudit, &["check"])];
    let (mut best, mut outputs) = ([[f64::INFINITY; 3]; 2], [String::new(), String::new()]);
    for _ in 0..arguments.runs {
        for (index, (program, words)) in programs.iter().enumerate() {
            let (figures, output) = timed(program, words, &arguments.folder)?;
            best[index] = std::array::from_fn(|column| best[index][column].min(figures[column]));
            outputs[index] = output;
        }
    }
    let scan: Value = serde_json::from_str(&outputs[0])?;
    let tools = scan["tools"].as_array().context("no tools in the report")?;
    let ours: BTreeSet<String> =
        tools.iter().map(|tool| format!("{}:{}", tool["path"].as_str().unwrap_or_default(), tool["line"])).collect();
    let rows = outputs[1].lines().filter(|line| line.contains(" NO ") || line.contains(" YES "));
    let theirs: BTreeSet<String> = rows.filter_map(|row| row.split(' ').next_back()).map(String::from).collect();

    println!("{} files, best of {}\n              wall s   CPU s  peak MB  tools", scan["files"], arguments.runs);
    for (name, [wall, cpu, peak], tools) in [("Shadow", best[0], tools.len()), ("ShadowAudit", best[1], theirs.len())] {
        println!("{name:12} {wall:7.2} {cpu:7.2} {peak:8.0} {tools:6}");
    }
    println!("{:12} {:7.1} {:7.1}", "ratio", best[1][0] / best[0][0], best[1][1] / best[0][1]);
    println!("\nOnly Shadow finds {}. Only ShadowAudit finds:", ours.difference(&theirs).count());
    theirs.difference(&ours).for_each(|place| println!("  {place}"));
    Ok(())
}

fn timed(program: &Path, words: &[&str], folder: &Path) -> anyhow::Result<([f64; 3], String)> {
    let mut command = timing::command(program);
    command.args(words).arg(folder);
    timing::run(&mut command)
}
