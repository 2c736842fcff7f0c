//! The command line: one file per command, each with its `Args` and a `run`.

mod audit;
mod backup;
mod capture;
mod check;
mod clock;
mod completions;
mod console;
mod convert;
mod demo;
mod doctor;
mod door;
mod enroll;
mod evaluate;
mod gallery;
mod inspect;
mod key;
mod manual;
mod outputs;
mod passages;
mod record;
mod reload;
mod repair;
mod replay;
mod restore;
mod run;
mod secret;
mod signals;
mod simulate;
mod site;
mod status;
mod subject;
mod token;
mod train;

use std::process::ExitCode;

use clap::{ArgAction, Parser, Subcommand};
use gait_shell::{output, table, terminal, usage};

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Subcommands,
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
enum Subcommands {
    Demo(demo::Args),
    Run(run::Args),
    Status(status::Args),
    Reload(reload::Args),
    Clock(clock::Args),
    Console(console::Args),
    Token(token::Args),
    Record(record::Args),
    Doctor(doctor::Args),
    Outputs(outputs::Args),
    Enroll(enroll::Args),
    Subject(subject::Args),
    Site(site::Args),
    Passages(passages::Args),
    Audit(audit::Args),
    Backup(backup::Args),
    Restore(restore::Args),
    Key(key::Args),
    Check(check::Args),
    Repair(repair::Args),
    Replay(replay::Args),
    Evaluate(evaluate::Args),
    Inspect(inspect::Args),
    Convert(convert::Args),
    Simulate(simulate::Args),
    Train(train::Args),
    Completions(completions::Args),
    #[command(hide = true)]
    Manual(manual::Args),
    #[command(hide = true)]
    Capture(capture::Args),
}

impl Subcommands {
    fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Demo(args) => demo::run(&args),
            Self::Run(args) => run::run(&args),
            Self::Status(args) => status::run(&args),
            Self::Reload(args) => reload::run(&args),
            Self::Clock(args) => clock::run(&args),
            Self::Console(args) => console::run(&args),
            Self::Token(args) => token::run(&args),
            Self::Record(args) => record::run(&args),
            Self::Outputs(args) => outputs::run(&args),
            Self::Doctor(args) => doctor::run(&args),
            Self::Enroll(args) => enroll::run(&args),
            Self::Subject(args) => subject::run(&args),
            Self::Site(args) => site::run(&args),
            Self::Passages(args) => passages::run(&args),
            Self::Audit(args) => audit::run(&args),
            Self::Backup(args) => backup::run(&args),
            Self::Restore(args) => restore::run(&args),
            Self::Key(args) => key::run(&args),
            Self::Check(args) => check::run(&args),
            Self::Repair(args) => repair::run(&args),
            Self::Replay(args) => replay::run(&args),
            Self::Evaluate(args) => evaluate::run(&args),
            Self::Inspect(args) => inspect::run(&args),
            Self::Convert(args) => convert::run(&args),
            Self::Simulate(args) => simulate::run(&args),
            Self::Train(args) => train::run(&args),
            Self::Completions(args) => completions::run(&args),
            Self::Manual(args) => manual::run(&args),
            Self::Capture(args) => capture::run(&args),
        }
    }
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    terminal::init(cli.verbose, cli.quiet, cli.log);
    gait_shell::exit(cli.command.run())
}
