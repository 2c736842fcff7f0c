//! `gaitd reload`

use anyhow::{Context, Result};
use gaitd::daemon::control::Request;
use gaitd::gallery::Report;

use super::door::Door;
use super::enroll;
use super::status::ask;

/// Make the running daemon read its configuration again, and wait until that is in force
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    door: Door,
}

pub fn run(args: &Args) -> Result<()> {
    let config = args.door.config()?;
    let report: Report = ask(&config, &Request::Reload).context("nothing was reloaded")?;
    // Under systemd this goes to the journal.
    report.log_unnamed();
    enroll::verdict(&config, &report)
}
