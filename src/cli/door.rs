//! How a command is told which door it is about.

use std::path::{Path, PathBuf};

use anyhow::Result;
use gaitd::config::Config;

use super::usage;

const INSTALLED: &str = "/etc/gaitd/gaitd.toml";

#[derive(clap::Args)]
pub struct Door {
    /// The door's configuration [default: /etc/gaitd/gaitd.toml, if it exists]
    #[arg(short, long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Door {
    pub fn config(&self) -> Result<Config> {
        let path = self.config.as_deref().or(Some(Path::new(INSTALLED)).filter(|path| path.exists()));
        path.map_or_else(|| Ok(Config::default()), Config::load).map_err(usage)
    }
}
