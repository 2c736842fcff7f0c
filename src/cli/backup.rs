//! `gaitd backup`: the whole store in one file, under a passphrase.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use gait_store::{Actor, Passphrase};
use gaitd::daemon::control::{Access, receive_file};
use gaitd::daemon::gallery::GalleryRequest;
use tempfile::NamedTempFile;

use super::door::Door;
use super::{gallery, output, secret, usage};

/// Write the gallery, the log and the audit trail to a file sealed with a passphrase
#[derive(clap::Args)]
pub struct Args {
    /// The file to make
    file: PathBuf,
    #[command(flatten)]
    passphrase: PassphraseArgs,
    #[command(flatten)]
    door: Door,
}

#[derive(clap::Args)]
pub struct PassphraseArgs {
    /// Take the passphrase from this file's first line, and not from the terminal or standard input
    #[arg(long, value_name = "FILE")]
    passphrase_file: Option<PathBuf>,
}

impl PassphraseArgs {
    /// One that is typed is asked for `twice` when a slip would go unnoticed.
    pub fn read(&self, twice: bool) -> Result<Passphrase> {
        secret::read(self.passphrase_file.as_deref(), "passphrase", twice)?.try_into().map_err(usage)
    }
}

pub fn run(args: &Args) -> Result<()> {
    let (config, name) = (args.door.config_or_running()?, args.file.display());
    if args.file.exists() {
        return Err(usage(anyhow!("{name} already exists, and is never overwritten; choose another name")));
    }
    let unwritten = || format!("cannot write {name}");
    let mut file = NamedTempFile::new_in(args.file.parent().unwrap_or(Path::new("."))).with_context(unwritten)?;
    let passphrase = args.passphrase.read(true)?;
    let bytes = match gallery::reach_existing(&config, GalleryRequest::Backup(passphrase.clone()))? {
        Access::Daemon(mut daemon) => receive_file(&mut daemon, &mut file).with_context(unwritten)?,
        Access::Direct(mut store) => {
            io::copy(&mut store.backup(Actor::Command, &passphrase)?, &mut file).with_context(unwritten)?
        }
    };
    file.as_file().sync_all().with_context(unwritten)?;
    file.persist_noclobber(&args.file).with_context(unwritten)?;
    output::line(format!(
        "Wrote {name} ({}). Without the passphrase it cannot be restored.",
        indicatif::HumanBytes(bytes)
    ))
}
