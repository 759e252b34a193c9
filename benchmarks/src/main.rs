//! Measures Shadow on repositories given by path. One file for each benchmark.

mod brief;
mod checks;
mod commands;
mod finding;
mod gate;
mod generated;
mod ingress;
mod pushes;
mod scale;
mod scanner;
mod stack;
mod timing;
mod triage;

use clap::Parser;

#[derive(Parser)]
enum Benchmark {
    /// How much of the code that shows a bug the brief names.
    Brief(brief::Arguments),
    /// False alarms of the exact checks, and their catches of planted breakages.
    Checks(checks::Arguments),
    /// Time and memory of the commands that need no stack.
    Commands(commands::Arguments),
    /// The gate's mistakes on a labelled trace, and the time of a decision.
    Gate(gate::Arguments),
    /// The ingress function's own time for a webhook.
    Ingress,
    /// How much text later pushes cost, against a full review of each.
    Pushes(pushes::Arguments),
    /// Time, memory and text sent of one review, in repositories of any size.
    Scale(scale::Arguments),
    /// Time and finds of the gate's scanner, beside ShadowAudit's.
    Scanner(scanner::Arguments),
    /// Time and memory of the deployed functions and the operator's commands, on the emulator.
    Stack(stack::Arguments),
    /// Closures, answers and citations on past issues whose outcome is known.
    Triage(triage::Arguments),
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    match Benchmark::parse() {
        Benchmark::Brief(arguments) => brief::run(arguments).await,
        Benchmark::Checks(arguments) => checks::run(arguments).await,
        Benchmark::Commands(arguments) => commands::run(arguments).await,
        Benchmark::Gate(arguments) => gate::run(arguments),
        Benchmark::Ingress => ingress::run().await,
        Benchmark::Pushes(arguments) => pushes::run(arguments).await,
        Benchmark::Scale(arguments) => scale::run(arguments).await,
        Benchmark::Scanner(arguments) => scanner::run(arguments),
        Benchmark::Stack(arguments) => stack::run(arguments).await,
        Benchmark::Triage(arguments) => triage::run(arguments).await,
    }
}
