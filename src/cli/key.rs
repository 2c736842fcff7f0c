//! `gaitd key`: the key that seals the store.

use std::path::PathBuf;

use anyhow::Result;
use gait_store::{Key, KeySource};
use gaitd::daemon::gallery::Order;

use super::door::Door;
use super::gallery;
use super::{output, usage};

/// Look after the key that seals the store
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: KeyAction,
    #[command(flatten)]
    door: Door,
}

#[derive(clap::Subcommand)]
enum KeyAction {
    /// Seal everything again with a new key
    Rotate {
        /// Use this key, 32 bytes in base64, in place of a random one
        #[arg(long, value_name = "FILE")]
        to: Option<PathBuf>,
    },
}

pub fn run(args: &Args) -> Result<()> {
    let KeyAction::Rotate { to } = &args.action;
    let key = to.as_deref().map(Key::read).transpose().map_err(usage)?;
    output::line(match gallery::order(&args.door.config()?, Order::RotateKey(key))? {
        KeySource::File(path) => format!("The store has a new key, in {}.", path.display()),
        KeySource::Credential(_) => "The store has the new key. Make it the credential before the next start.".into(),
    })
}
