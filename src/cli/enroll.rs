//! `gaitd enroll`: applying a config's subjects to the stored gallery.

use anyhow::{Result, anyhow, bail};
use gaitd::config::{Config, Label};
use gaitd::gallery::{Actor, Outcome, Report, Severity, Store, Subject, SubjectReport};

use super::table::Table;
use super::{output, terminal, usage};

/// Enrol the config's subjects from their recordings
#[derive(clap::Args)]
pub struct Args {
    /// The configuration file
    #[arg(long, short, value_name = "FILE")]
    config: std::path::PathBuf,
    /// Enrol this id afresh although it was erased
    #[arg(long, value_name = "ID")]
    readmit: Vec<Label>,
    /// Print JSON, one object a subject
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let config = Config::load(&args.config).map_err(usage)?;
    let mut store = Store::open(&config)?;
    store.change(Actor::Command, |change| args.readmit.iter().try_for_each(|id| change.readmit(id)))?;
    let report = store.apply(&config, &progress())?;
    report.log();
    if args.json {
        report.subjects.iter().try_for_each(output::json)?;
    } else {
        show(&report)?;
    }
    verdict(&config, &report)
}

/// A progress bar for the recordings being enrolled.
pub fn progress() -> impl Fn(usize, usize) + Sync {
    let bar = terminal::progress("Enrolling", Some(0), "recordings");
    move |done, total| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    }
}

/// The exit status that a report's notes call for.
pub fn verdict(config: &Config, report: &Report) -> Result<()> {
    let failed = format!("{}: not every subject could be enrolled as listed", config.path.display());
    match report.worst() {
        Some(Severity::Misconfiguration) => Err(usage(anyhow!(failed))),
        Some(Severity::Failure) => bail!(failed),
        Some(Severity::Warning) | None => Ok(()),
    }
}

fn show(report: &Report) -> Result<()> {
    if report.subjects.is_empty() {
        return output::line("The config has no [[subject]] to enrol.");
    }
    let mut table = Table::new(["id", "outcome", "walks", "recordings processed", ""]);
    for SubjectReport { id, outcome, walks, processed, .. } in &report.subjects {
        let thin = *walks < Subject::RECOMMENDED_WALKS
            && matches!(outcome, Outcome::Enrolled | Outcome::Updated | Outcome::Unchanged);
        let advice = if thin { format!("{} walks are recommended", Subject::RECOMMENDED_WALKS) } else { String::new() };
        table.row([id.to_string(), outcome.to_string(), walks.to_string(), processed.to_string(), advice]);
    }
    output::line(table)
}
