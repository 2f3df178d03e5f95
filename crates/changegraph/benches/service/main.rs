//! Measures the service from outside, over loopback. docs/performance.md has the method.

mod commands;
mod flood;
mod history;
mod http;
mod import;
mod ingest;
mod payloads;
mod reads;
mod repository;
mod service;
mod storm;
mod table;
mod wrk;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use service::Postgres;
use table::Table;

#[derive(Parser)]
struct Options {
    /// Which to run [default: all]
    parts: Vec<Part>,
    /// How many deliveries `ingest` sends in each round
    #[arg(long, default_value_t = 40_000)]
    deliveries: usize,
    /// The size of the large history. It has a tenth as many deploys
    #[arg(long, default_value_t = 100_000)]
    commits: usize,
    /// The time between its commits
    #[arg(long, default_value_t = 300)]
    seconds_apart: i64,
    /// A clone of a real repository, for `storm`. May be repeated
    #[arg(long = "clone", value_name = "DIR", required_if_eq("parts", "storm"))]
    clones: Vec<PathBuf>,
    /// Work in this folder, and leave the databases and logs there
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Ingest,
    History,
    Flood,
    Storm,
    Import,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<ExitCode> {
    let options = Options::parse();
    // The system's folder for temporary files may be in memory, where fsync costs nothing.
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let postgres = Postgres::start(options.keep.as_deref().unwrap_or(scratch.path()))?;
    let is_wanted = |part| options.parts.is_empty() || options.parts.contains(&part);

    let mut table = Table::begin();
    if is_wanted(Part::Ingest) {
        ingest::run(&postgres, options.deliveries, &mut table).await?;
    }
    if is_wanted(Part::History) {
        history::run(&postgres, options.commits, options.seconds_apart, &mut table).await?;
    }
    if is_wanted(Part::Flood) {
        flood::run(&postgres, options.seconds_apart, &mut table).await?;
    }
    for clone in options.clones.iter().filter(|_| is_wanted(Part::Storm)) {
        storm::run(&postgres, clone, &mut table).await?;
    }
    if is_wanted(Part::Import) {
        import::run(&postgres, &mut table).await?;
    }
    Ok(table.exit_code())
}
