//! `gaitd outputs`

use anyhow::{Result, ensure};
use gaitd::daemon::control::{Connection, Request};
use gaitd::daemon::outputs::{OutputTest, TrialResult};

use super::door::Door;
use super::table::Table;
use super::{output, usage};

/// Try the MQTT broker, webhooks and commands
///
/// A running daemon makes the trial itself, with the configuration in force, so reload it first.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: OutputsAction,
}

#[derive(clap::Subcommand)]
enum OutputsAction {
    /// Check that outputs can be reached, without opening a door
    Test {
        /// The output to try [default: all]
        name: Option<String>,
        #[command(flatten)]
        options: TestOptions,
    },
    /// Send one output a real admit for the subject "test", which OPENS THE DOOR
    Admit {
        /// The output to send it to
        name: String,
        #[command(flatten)]
        options: TestOptions,
    },
}

#[derive(clap::Args)]
struct TestOptions {
    #[command(flatten)]
    door: Door,
    /// Print one JSON object for each output
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let (trial, TestOptions { door, json }) = match &args.action {
        OutputsAction::Test { name, options } => (OutputTest::Harmless(name.clone()), options),
        OutputsAction::Admit { name, options } => (OutputTest::Admit(name.clone()), options),
    };
    let config = door.config()?;
    trial.outputs(&config).map_err(usage)?;
    let results: Vec<TrialResult> = match Connection::request(&config.state_dir, &Request::TryOutputs(trial.clone()))? {
        Some(mut daemon) => daemon.receive()?,
        None => {
            tracing::info!("no daemon is running, so this trial has your permissions rather than the service's");
            tokio::runtime::Runtime::new()?.block_on(trial.run(&config))?
        }
    };
    if *json {
        results.iter().try_for_each(output::json)?;
    } else {
        let mut table = Table::default();
        for TrialResult { output, ok, detail } in &results {
            table.row([output.as_str(), if *ok { "ok" } else { "FAILED" }, detail]);
        }
        output::line(table)?;
    }
    let failed = results.iter().filter(|result| !result.ok).count();
    ensure!(failed == 0, "{failed} of {} outputs failed", results.len());
    Ok(())
}
