//! Times every stage and interface through the real binary, and prints Markdown. See `docs/performance.md`.

mod api;
mod commands;
mod cores;
mod daemon;
mod data;
mod floor;
mod log;
mod population;
mod replay;
mod scale;
mod strangers;
mod table;
mod usage;
mod view;

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, bail};
use clap::Parser;

use self::data::Data;
use self::table::Report;

/// Times some work, and adds what it finds to the report.
type Part = fn(&Bench, &mut Report) -> Result<()>;

const PARTS: &[(&str, Part)] = &[
    ("stages", replay::stages),
    ("formats", replay::formats),
    ("enrol", commands::enrol),
    ("evaluate", commands::evaluate),
    ("convert", commands::convert),
    ("record", commands::record),
    ("api", api::run),
    ("view", view::run),
    ("cores", cores::run),
    ("scale", scale::run),
    ("strangers", strangers::run),
];

#[derive(Parser)]
struct Options {
    /// The parts to run [default: all]
    #[arg(value_parser = clap::builder::PossibleValuesParser::new(PARTS.iter().map(|part| part.0)))]
    parts: Vec<String>,
    /// Replay these walks, in place of simulated ones; the first stands for a usual recording
    #[arg(long, value_name = "RECORDING", num_args = 1..)]
    recordings: Vec<PathBuf>,
    /// Enrol and evaluate the first 30 people of a folder laid out as PERSON/RECORDING, in place of simulated ones
    #[arg(long, value_name = "DIR")]
    set: Option<PathBuf>,
    /// The sizes of gallery for `scale` and `strangers`
    #[arg(long, value_name = "N", num_args = 1.., default_values_t = [100, 1000])]
    #[arg(value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=100_000))]
    subjects: Vec<usize>,
    /// How many strangers walk up in `strangers`; subjects do so half as often
    #[arg(long, value_name = "N", default_value_t = 200)]
    visits: usize,
    /// Time this command too, on the same frames; docs/performance.md says how it is called
    #[arg(long, value_name = "COMMAND")]
    peer: Option<String>,
    /// Time another build of gaitd
    #[arg(long, value_name = "FILE", default_value = env!("CARGO_BIN_EXE_gaitd"))]
    program: PathBuf,
    /// Keep the simulated walks here, and use any that an earlier run has left
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

/// What every part works with.
struct Bench {
    options: Options,
    data: Data,
}

impl Bench {
    /// gaitd with these words and then these paths for its arguments.
    fn gaitd(&self, words: &str, paths: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut command = Command::new(&self.options.program);
        command.args(words.split(' ')).args(paths).env_remove("RUST_LOG");
        command
    }

    /// The same for the peer, if there is one.
    fn peer(&self, words: &str, paths: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Option<Command> {
        let mut peer = self.options.peer.as_ref()?.split_whitespace();
        let mut command = Command::new(peer.next()?);
        command.args(peer).args(words.split(' ')).args(paths);
        Some(command)
    }
}

fn main() -> Result<()> {
    if let Some(outcome) = usage::act_as_stopwatch() {
        return outcome;
    }
    let options = Options::parse();
    let bench = Bench { data: Data::new(&options)?, options };
    let (mut report, mut failed) = (Report::default(), Vec::new());
    let wanted = |name: &str| bench.options.parts.is_empty() || bench.options.parts.iter().any(|part| part == name);
    for (name, part) in PARTS.iter().filter(|(name, _)| wanted(name)) {
        let started = Instant::now();
        match part(&bench, &mut report) {
            Ok(()) => eprintln!("{name}: done in {:.0} s", started.elapsed().as_secs_f64()),
            Err(error) => failed.push(format!("{name}: {error:#}")),
        }
    }
    print!("{report}");
    if failed.is_empty() { Ok(()) } else { bail!(failed.join("\n")) }
}
