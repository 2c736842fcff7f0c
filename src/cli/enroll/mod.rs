//! `gaitd enroll`: enrolling people from a config's recordings, or live.

mod live;

use anyhow::{Result, anyhow};
use gait_core::Label;
use gait_core::recognition::Enrolled;
use gait_store::{LiveRequest, Outcome, Report, Severity, SubjectReport};
use gaitd::config::Config;
use gaitd::daemon::control::Access;
use gaitd::daemon::gallery::{Applying, GalleryRequest, Order};

use super::door::Door;
use super::subject::Details;
use super::table::Table;
use super::{gallery, output, terminal, usage};

/// Enrol the config's subjects from their recordings, or one person as they walk
#[derive(clap::Args)]
#[command(mut_group("Details", |details| details.requires("live")))]
pub struct Args {
    #[command(flatten)]
    door: Door,
    /// Enrol this id afresh although it was erased
    #[arg(long, value_name = "ID")]
    readmit: Vec<Label>,
    /// Apply the config even if it retires most of its subjects, or cuts the log's retention
    #[arg(long, conflicts_with = "live")]
    yes: bool,
    /// Print JSON: an object for each subject, or for each step of a live enrolment
    #[arg(long)]
    json: bool,
    /// Take walks from the sensor for this id, which may be enrolled already
    #[arg(long, value_name = "ID", help_heading = "Live enrolment")]
    live: Option<Label>,
    /// How many walks to take
    #[arg(long, value_name = "N", requires = "live", default_value_t = Enrolled::RECOMMENDED_WALKS)]
    #[arg(help_heading = "Live enrolment")]
    walks: usize,
    #[command(flatten, next_help_heading = "Live enrolment")]
    details: Details,
}

pub fn run(args: &Args) -> Result<()> {
    let config = args.door.config()?;
    if config.path.as_os_str().is_empty() {
        return Err(usage(anyhow!("there is no configuration to enrol with; name one with --config")));
    }
    if let Some(id) = args.live.clone() {
        let request =
            LiveRequest { readmit: args.readmit.contains(&id), id, details: args.details.edit(), walks: args.walks };
        return live::run(&config, request, args.json);
    }
    for id in &args.readmit {
        gallery::order::<()>(&config, Order::Readmit(id.clone()))?;
    }
    let report = apply(&config, args.yes)?;
    report.log();
    if args.json {
        report.subjects.iter().try_for_each(output::json)?;
    } else {
        show(&report)?;
    }
    verdict(&config, &report)
}

fn apply(config: &Config, is_confirmed: bool) -> Result<Report> {
    let progress = progress();
    match Access::reach(config, GalleryRequest::Apply { path: config.path.clone(), is_confirmed })? {
        Access::Direct(mut store) => {
            let config = config.for_store();
            if !is_confirmed {
                store.refuse_if_destructive(&config)?;
            }
            let report = store.apply(&config, &progress)?;
            store.measure(config.recognition.method)?;
            Ok(report)
        }
        Access::Daemon(mut daemon) => loop {
            match daemon.receive()? {
                Applying::Progress(done, total) => progress(done, total),
                Applying::Done(report) => return Ok(report),
            }
        },
    }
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
    let Some(shortfall) = report.shortfall() else { return Ok(()) };
    let error = anyhow!("{}: {shortfall}", config.path.display());
    Err(if report.worst() == Some(Severity::Misconfiguration) { usage(error) } else { error })
}

fn show(report: &Report) -> Result<()> {
    if report.subjects.is_empty() {
        return output::line("The config has no [[subject]] to enrol.");
    }
    let mut table = Table::new(["id", "outcome", "walks", "recordings processed", ""]);
    for SubjectReport { id, outcome, walks, processed, .. } in &report.subjects {
        let thin = *walks < Enrolled::RECOMMENDED_WALKS
            && matches!(outcome, Outcome::Enrolled | Outcome::Updated | Outcome::Unchanged);
        let advice =
            if thin { format!("{} walks are recommended", Enrolled::RECOMMENDED_WALKS) } else { String::new() };
        table.row([id.to_string(), outcome.to_string(), walks.to_string(), processed.to_string(), advice]);
    }
    output::line(table)
}
