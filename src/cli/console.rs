//! `gaitd console`

use anyhow::Result;
use gaitd::daemon::control::Request;
use gaitd::daemon::http::{HttpRequest, Role};

use super::door::Door;
use super::output;
use super::status::ask;

/// Print a link that opens the running daemon's console
///
/// The link signs one browser in for twelve hours. It works once, within ten minutes.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    door: Door,
    /// Sign in to look at passages, people and health, and change nothing
    #[arg(long)]
    read_only: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let role = if args.read_only { Role::ReadOnly } else { Role::Operator };
    output::line(ask::<String>(&args.door.config_or_running()?, &Request::Http(HttpRequest::Link(role)))?)
}
