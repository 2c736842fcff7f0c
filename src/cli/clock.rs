//! `gaitd clock`

use anyhow::{Result, ensure};
use gait_store::Store;
use gait_store::clock::DoorTime;
use gaitd::config::Config;
use gaitd::daemon::StateLock;
use gaitd::daemon::control::{Connection, Request};

use super::door::Door;
use super::output;
use super::table::{Table, local_time};

/// Show the time that the door goes by, and any doubt of this computer's date
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    door: Door,
    /// Vouch for this computer's date. Expiries are then judged by it, and passages past their retention are deleted
    #[arg(long)]
    confirm: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let config = args.door.config_or_running()?;
    let time = match Connection::request(&config.state_dir, &Request::Time { confirm: args.confirm })? {
        Some(mut daemon) => daemon.receive()?,
        None => stored_time(&config, args.confirm)?,
    };
    let mut table = Table::default();
    table.row(["computer", &local_time(jiff::Timestamp::now())]);
    table.row(["door", &local_time(time.now)]);
    table.row(["doubt", &time.doubt.map_or_else(|| "none".into(), |doubt| doubt.to_string())]);
    output::line(table)
}

fn stored_time(config: &Config, confirm: bool) -> Result<DoorTime> {
    let config = config.for_store();
    ensure!(Store::exists(&config)?, "{} has no store yet; check --config", config.state_dir.display());
    let _lock = StateLock::take(&config.state_dir)?;
    let mut store = Store::open(&config)?;
    if confirm {
        store.confirm_date()?;
    }
    Ok(store.time()?)
}
