//! Measures Shadow on repositories given by path. One file for each benchmark.
//!
//! A change comes from `Checkout::open(dir, Some(base), Some(head))?.material(&Settings::default()).await?`.

use clap::Parser;

#[derive(Parser)]
enum Benchmark {}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    match Benchmark::try_parse()? {}
}
