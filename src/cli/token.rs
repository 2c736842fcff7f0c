//! `gaitd token`

use anyhow::Result;
use gaitd::daemon::control::Request;
use gaitd::daemon::http::{HttpRequest, Role};

use super::door::Door;
use super::output;
use super::status::ask;

/// Print one of the running daemon's API tokens
#[derive(clap::Args)]
pub struct Args {
    /// What the token allows
    #[arg(value_enum, default_value = "operator")]
    role: Role,
    #[command(flatten)]
    door: Door,
    /// Replace it first, which shuts out whoever has the old one and signs out that role's browsers
    #[arg(long)]
    rotate: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let request = if args.rotate { HttpRequest::Rotate(args.role) } else { HttpRequest::Token(args.role) };
    output::line(ask::<String>(&args.door.config_or_running()?, &Request::Http(request))?)
}
