//! `gaitd reload`

use anyhow::{Context, Result};
use gaitd::daemon::control::Request;

use super::door::Door;
use super::status::ask;

/// Make the running daemon read its configuration again, and wait until that is in force
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    door: Door,
}

pub fn run(args: &Args) -> Result<()> {
    ask(&args.door.config()?, &Request::Reload).context("nothing was reloaded")
}
