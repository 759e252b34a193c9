//! Measures Shadow on repositories given by path. One file for each benchmark.

mod brief;
mod scale;

use clap::Parser;

#[derive(Parser)]
enum Benchmark {
    /// How much of the code that shows a bug the brief names.
    Brief(brief::Arguments),
    /// Time and memory of a review in a large repository.
    Scale(scale::Arguments),
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    match Benchmark::parse() {
        Benchmark::Brief(arguments) => brief::run(arguments).await,
        Benchmark::Scale(arguments) => scale::run(arguments).await,
    }
}
