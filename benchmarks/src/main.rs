//! Measures Shadow on repositories given by path. One file for each benchmark.

mod brief;
mod checks;
mod gate;
mod pushes;
mod scale;
mod scanner;
mod triage;

use clap::Parser;

#[derive(Parser)]
enum Benchmark {
    /// How much of the code that shows a bug the brief names.
    Brief(brief::Arguments),
    /// False alarms of the exact checks, and their catches of planted breakages.
    Checks(checks::Arguments),
    /// The gate's mistakes on a labelled trace, and the time of a decision.
    Gate(gate::Arguments),
    /// How much text later pushes cost, against a full review of each.
    Pushes(pushes::Arguments),
    /// Time and memory of a review in a large repository.
    Scale(scale::Arguments),
    /// Time and finds of the gate's scanner, beside ShadowAudit's.
    Scanner(scanner::Arguments),
    /// Closures, answers and citations on past issues whose outcome is known.
    Triage(triage::Arguments),
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    match Benchmark::parse() {
        Benchmark::Brief(arguments) => brief::run(arguments).await,
        Benchmark::Checks(arguments) => checks::run(arguments).await,
        Benchmark::Gate(arguments) => gate::run(arguments),
        Benchmark::Pushes(arguments) => pushes::run(arguments).await,
        Benchmark::Scale(arguments) => scale::run(arguments).await,
        Benchmark::Scanner(arguments) => scanner::run(arguments),
        Benchmark::Triage(arguments) => triage::run(arguments).await,
    }
}
