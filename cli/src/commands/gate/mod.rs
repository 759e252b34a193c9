//! `shadow gate`. Exit 1 means a block or a broken chain.

mod assess;
mod build_taxonomy;
mod check;
mod eval;
mod log;
mod patterns;
mod report;
mod simulate;

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use shadow_domain::{ErrorKind, Result};
use shadow_gate::Taxonomy;
use shadow_gate_log::{DEFAULT_PATH, PATH_VARIABLE};

/// Decide agents' tool calls, and audit the decisions
#[derive(Args)]
pub struct Gate {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Check),
    Assess(assess::Assess),
    Eval(eval::Eval),
    Log(log::Log),
    Verify(log::Verify),
    Simulate(simulate::Simulate),
    BuildTaxonomy(build_taxonomy::BuildTaxonomy),
}

impl Gate {
    pub fn run(self) -> Result<u8> {
        match self.command {
            Command::Check(check) => check.run(),
            Command::Assess(assess) => assess.run(),
            Command::Eval(eval) => eval.run(),
            Command::Log(log) => log.run(),
            Command::Verify(verify) => verify.run(),
            Command::Simulate(simulate) => simulate.run(),
            Command::BuildTaxonomy(build) => build.run(),
        }
    }
}

#[derive(Args)]
struct LogFile {
    /// The audit log
    #[arg(long = "log", value_name = "FILE", env = PATH_VARIABLE, default_value = DEFAULT_PATH)]
    path: PathBuf,
}

#[derive(Args)]
struct TaxonomyChoice {
    /// general, financial, legal, or a JSON file
    #[arg(long, default_value = "general")]
    taxonomy: PathBuf,
}

impl TaxonomyChoice {
    fn load(&self) -> Result<Taxonomy> {
        Taxonomy::load(&self.taxonomy).map_err(|error| ErrorKind::Input.because(error))
    }
}

fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<()> {
    std::fs::write(path, crate::output::json(value) + "\n")
        .map_err(|error| ErrorKind::Input.because(format!("cannot write {}: {error}", path.display())))
}
