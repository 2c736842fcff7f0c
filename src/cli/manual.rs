//! `gaitd manual`, which packages run.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::CommandFactory;

/// Write a man page for each command
#[derive(clap::Args)]
pub struct Args {
    /// The folder to write them in
    folder: PathBuf,
}

pub fn run(Args { folder }: &Args) -> Result<()> {
    std::fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(super::Cli::command(), folder))
        .with_context(|| format!("cannot write the man pages in {}", folder.display()))
}
