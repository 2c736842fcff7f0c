//! `gaitd reload`

use anyhow::{Context, Result};
use gait_store::Report;
use gaitd::daemon::control::Request;
use gaitd::daemon::gallery::GalleryRequest;

use super::door::Door;
use super::enroll;
use super::status::ask;

/// Make the running daemon read its configuration again, and wait until that is in force
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    door: Door,
    /// Apply it even if it is empty, retires most of its subjects, or cuts the log's retention
    #[arg(long)]
    yes: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let request = if args.yes { Request::Gallery(GalleryRequest::ConfirmedReload) } else { Request::Reload };
    // The daemon is asked even if the file is wrong, so that its log and its health say so.
    let answer = ask::<Report>(&args.door.config_or_running()?, &request);
    let config = args.door.config().context("nothing was reloaded")?;
    let report = answer.context("nothing was reloaded")?;
    // Under systemd this goes to the journal.
    report.log_unnamed();
    enroll::verdict(&config, &report)
}
