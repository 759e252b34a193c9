//! The command line. Exit 0: done. 1: a finding at `--fail-on`. 2: bad usage or settings. 3: the work failed.

mod demo;
mod doctor;
mod eval;
mod gate;
mod pause;
mod remove;
mod review;
mod runs;
mod schema;
mod setup;
mod triage;

use std::process::ExitCode;

use clap::{Parser, Subcommand, ValueEnum};
use shadow_domain::{ErrorKind, settings::Environment, text::printable};

const FOUND: u8 = 1;
const BAD_USAGE: u8 = 2;
const FAILED: u8 = 3;

/// Code review that reports only what survived an attempt to disprove it.
#[derive(Parser)]
#[command(name = "shadow", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Review(review::Review),
    Triage(triage::Triage),
    Demo(demo::Demo),
    Setup(setup::Setup),
    Doctor(doctor::Doctor),
    Pause(pause::Pause),
    Resume(pause::Resume),
    Runs(runs::Runs),
    Remove(remove::Remove),
    Schema(schema::Schema),
    Eval(eval::Eval),
    Gate(gate::Gate),
}

impl Cli {
    pub async fn run(self, environment: Environment) -> ExitCode {
        let result = match self.command {
            Command::Review(review) => review.run(environment).await,
            Command::Triage(triage) => triage.run(environment).await,
            Command::Demo(demo) => demo.run(environment).await,
            Command::Setup(setup) => setup.run(environment).await,
            Command::Doctor(doctor) => doctor.run(environment).await,
            Command::Pause(pause) => pause.run().await,
            Command::Resume(resume) => resume.run().await,
            Command::Runs(runs) => runs.run().await,
            Command::Remove(remove) => remove.run().await,
            Command::Eval(eval) => eval.run(environment).await,
            Command::Gate(gate) => gate.run(),
            Command::Schema(schema) => schema.run(),
        };
        ExitCode::from(result.unwrap_or_else(|error| {
            eprintln!("error: {}", printable(&error.message));
            if is_usage(error.kind) { BAD_USAGE } else { FAILED }
        }))
    }
}

fn is_usage(kind: ErrorKind) -> bool {
    matches!(kind, ErrorKind::Input | ErrorKind::Operator | ErrorKind::NotFound)
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum TextOrJson {
    #[default]
    Text,
    Json,
}
