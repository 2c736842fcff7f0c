//! The command line: one file per command, each with its `Args` and a `run`.

mod energy;
mod fit;
mod identify;
mod reproduce;
mod simulate;

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};
use gait_lab::{Pass, Video};
use gait_shell::terminal;

#[derive(Parser)]
#[command(version, about)]
struct LabCli {
    #[command(subcommand)]
    command: LabCommand,
    /// Log only errors, and show no progress
    #[arg(short, long, global = true)]
    quiet: bool,
}

#[derive(Subcommand)]
enum LabCommand {
    Fit(fit::Args),
    Energy(energy::Args),
    Identify(identify::Args),
    Reproduce(reproduce::Args),
    Simulate(simulate::Args),
}

/// How a video is read.
#[derive(clap::Args)]
struct VideoArgs {
    /// Frames a second in folders of images; a video has its own rate
    #[arg(long, default_value_t = 25.0, value_parser = gait_shell::within(8.0..=240.0))]
    fps: f32,
}

impl VideoArgs {
    fn pass(&self, path: &Path) -> Result<Pass, gait_lab::Error> {
        Pass::of(&Video::open(path, self.fps)?).map_err(|fault| fault.at(path))
    }
}

/// Writes a file, making its folder.
fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, contents));
    written.with_context(|| format!("{}: cannot write", path.display()))
}

pub fn main() -> ExitCode {
    let cli = LabCli::parse();
    terminal::init(0, cli.quiet, terminal::LogForm::Terminal);
    gait_shell::exit(match cli.command {
        LabCommand::Fit(args) => fit::run(&args),
        LabCommand::Energy(args) => energy::run(&args),
        LabCommand::Identify(args) => identify::run(&args),
        LabCommand::Reproduce(args) => reproduce::run(&args),
        LabCommand::Simulate(args) => simulate::run(&args),
    })
}
