//! The command line: one file per command, each with its `Args` and a `run`.

mod capture;
mod completions;
mod convert;
mod doctor;
mod door;
mod enroll;
mod inspect;
mod manual;
mod record;
mod reload;
mod replay;
mod run;
mod simulate;
mod status;

use std::process::ExitCode;

use clap::{ArgAction, Parser, Subcommand};
use gaitd::shell::{self, output, table, terminal, usage};

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Log more; twice for everything
    #[arg(short, long, global = true, action = ArgAction::Count, help_heading = "Logging")]
    verbose: u8,
    /// Log only errors, and show no progress
    #[arg(short, long, global = true, conflicts_with = "verbose", help_heading = "Logging")]
    quiet: bool,
    /// Where logs go, and in what form
    #[arg(long, global = true, value_name = "FORM", default_value = "terminal", help_heading = "Logging")]
    log: terminal::LogForm,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Args),
    Status(status::Args),
    Reload(reload::Args),
    Record(record::Args),
    Doctor(doctor::Args),
    Enroll(enroll::Args),
    Replay(replay::Args),
    Inspect(inspect::Args),
    Convert(convert::Args),
    Simulate(simulate::Args),
    Completions(completions::Args),
    #[command(hide = true)]
    Manual(manual::Args),
    #[command(hide = true)]
    Capture(capture::Args),
}

impl Command {
    fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Run(args) => run::run(&args),
            Self::Status(args) => status::run(&args),
            Self::Reload(args) => reload::run(&args),
            Self::Record(args) => record::run(&args),
            Self::Doctor(args) => doctor::run(&args),
            Self::Enroll(args) => enroll::run(&args),
            Self::Replay(args) => replay::run(&args),
            Self::Inspect(args) => inspect::run(&args),
            Self::Convert(args) => convert::run(&args),
            Self::Simulate(args) => simulate::run(&args),
            Self::Completions(args) => completions::run(&args),
            Self::Manual(args) => manual::run(&args),
            Self::Capture(args) => capture::run(&args),
        }
    }
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    terminal::init(cli.verbose, cli.quiet, cli.log);
    shell::exit(cli.command.run())
}
