//! `gaitd repair`: being done with the damage that `gaitd check` finds.

use anyhow::{Result, ensure};
use gaitd::daemon::gallery::{Order, Query};

use super::door::Door;
use super::{gallery, output};

/// Rebuild what the store can, and delete its rows that cannot be read
///
/// Run `gaitd restore` first if there is a backup, since that brings such rows back.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    door: Door,
}

pub fn run(args: &Args) -> Result<()> {
    let config = args.door.config()?;
    let deleted: Vec<String> = gallery::order(&config, Order::Repair)?;
    deleted.iter().try_for_each(output::line)?;
    let left: Vec<String> = gallery::ask(&config, Query::Check)?;
    ensure!(left.is_empty(), "not all is mended: {}. Restore those people, or erase and enrol them", left.join("; "));
    output::line("The store is sound.")
}
