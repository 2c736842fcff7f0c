//! `gaitd completions`

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::output;

/// Print the script with which a shell completes these commands
#[derive(clap::Args)]
pub struct Args {
    /// The shell that will run it
    shell: Shell,
}

pub fn run(args: &Args) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::Cli::command(), "gaitd", &mut script);
    output::line(String::from_utf8(script)?.trim_end())
}
