//! `gaitd train`.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};

use super::{output, terminal, usage};

/// Learn the fused method's prior from simulated people (for developers)
///
/// The prior is built into the program: write it to crates/gait-core/src/recognition/prior.bin and build again.
#[derive(clap::Args)]
pub struct Args {
    /// Where to write it
    file: PathBuf,
    /// How many people to simulate
    #[arg(long, default_value_t = 2000, value_parser = clap::value_parser!(u64).range(1..=100_000))]
    people: u64,
}

pub fn run(args: &Args) -> Result<()> {
    let progress = terminal::progress("Simulating", Some(args.people as usize), "people");
    let prior = gait_sim::training::train(args.people, || progress.inc(1));
    drop(progress);
    let prior =
        prior.ok_or_else(|| usage(anyhow!("{} people are too few to learn from; use 120 or more", args.people)))?;
    std::fs::write(&args.file, prior.to_bytes()).with_context(|| format!("cannot write {}", args.file.display()))?;
    output::line(format_args!("Wrote {}", args.file.display()))
}
