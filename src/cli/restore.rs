//! `gaitd restore`: bringing back what a backup holds.

use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context, Result};
use gait_store::{Actor, Error, Membership, Passphrase, Restoration, Store};
use gaitd::config::Config;
use gaitd::daemon::control::{Access, send_file};
use gaitd::daemon::gallery::{GalleryRequest, Query};
use gaitd::daemon::{DaemonError, StateLock};

use super::backup::PassphraseArgs;
use super::door::Door;
use super::table::Table;
use super::{gallery, output, usage};

/// Add from a backup whatever the store lacks; no one erased or disabled since comes back
#[derive(clap::Args)]
pub struct Args {
    /// A file made by `gaitd backup`
    file: PathBuf,
    #[command(flatten)]
    passphrase: PassphraseArgs,
    #[command(flatten)]
    door: Door,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let (config, failed) = (args.door.config()?, || format!("cannot restore {}", args.file.display()));
    let file = gait_source::input::open(&args.file).with_context(failed).map_err(usage)?;
    let restoration = restore(&config, &args.passphrase.read(false)?, file).with_context(failed)?;
    let membership: Option<Membership> = gallery::ask(&config, Query::Membership)?;
    if membership.is_some_and(|membership| membership.key.is_none()) {
        tracing::warn!(
            "the backup is of a site's door, so no one is admitted until `gaitd site join` or `gaitd site leave`"
        );
    }
    if args.json {
        return output::json(&restoration);
    }
    let Restoration { restored, kept, erased, disabled, conflicting, damaged, passages } = restoration;
    output::line(format!("Restored {} subjects and {passages} passages.", restored.len()))?;
    let mut table = Table::default();
    let groups = [
        ("restored", restored),
        ("here already", kept),
        ("erased, so left out", erased),
        ("disabled, as the backup records an erasure of the id", disabled),
        ("enrolled anew here, so perhaps someone else: disabled if the backup bars the id", conflicting),
    ];
    for (heading, ids) in groups.iter().filter(|(_, ids)| !ids.is_empty()) {
        table.row([heading, ids.join(", ").as_str()]);
    }
    if damaged > 0 {
        table.row(["damaged in the backup", &format!("{damaged} rows; run `gaitd check`")]);
    }
    table.row([
        "not in a backup",
        "the config and the API's tokens; on a new computer, give clients those of `gaitd token`",
    ]);
    output::line(table)
}

fn restore(config: &Config, passphrase: &Passphrase, file: File) -> Result<Restoration> {
    Ok(match Access::reach(config, GalleryRequest::Restore(passphrase.clone())) {
        Ok(Access::Daemon(mut daemon)) => send_file(&mut daemon, file).and_then(|()| daemon.receive())?,
        Ok(Access::Direct(mut store)) => store.restore(Actor::Command, passphrase, file)?,
        Err(DaemonError::Gallery(Error::StoreGone { .. })) => {
            let _lock = StateLock::take(&config.state_dir)?;
            Store::recreate(&config.for_store(), Actor::Command, passphrase, file)?
        }
        Err(error) => return Err(error.into()),
    })
}
