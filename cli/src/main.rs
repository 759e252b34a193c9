use std::process::ExitCode;

use clap::Parser;
use shadow::commands::Cli;
use shadow_domain::settings::Environment;

#[tokio::main]
async fn main() -> ExitCode {
    Cli::parse().run(Environment::of_process()).await
}
