//! `gaitd status`

use anyhow::{Context, Result};
use gaitd::config::Config;
use gaitd::daemon::Status;
use gaitd::daemon::control::{Connection, Request};
use serde::de::DeserializeOwned;

use super::door::Door;
use super::output;
use super::table::Table;

/// Show how the running daemon is doing
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    door: Door,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let status: Status = ask(&args.door.config_or_running()?, &Request::Status)?;
    if args.json {
        return output::json(&status);
    }
    let mut table = Table::default();
    table.row(["door", &status.door]);
    table.row(["source", if status.live { "Kinect" } else { "replay" }]);
    table.row(["since", &format!("{:.0}", status.started)]);
    table.row(["now", &status.summary()]);
    table.row(["frames", &format!("{} used, {} dropped", status.frames, status.dropped_frames)]);
    table.row(["outages", &status.sensor_losses.to_string()]);
    if let Some(site) = &status.site {
        table.row(["site", &site.to_string()]);
    }
    for output in &status.outputs {
        table.row([format!("output {}", output.name), output.to_string()]);
    }
    for problem in &status.problems {
        let gravity = if problem.failure { "FAILING" } else { "warning" };
        table.row([gravity, &format!("{}; {}", problem.detail, problem.remedy)]);
    }
    output::line(table)
}

/// Makes a request that has one answer, and that only a running daemon can give.
pub fn ask<T: DeserializeOwned>(config: &Config, request: &Request) -> Result<T> {
    let daemon = Connection::request(&config.state_dir, request)?;
    let absent = || format!("no daemon is running on {}; start one with `gaitd run`", config.state_dir.display());
    Ok(daemon.with_context(absent)?.receive()?)
}
