//! `gaitd doctor`

mod bus;
mod mounting;
mod stream;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use console::style;
use gaitd::config::{Config, SourceKind};
use gaitd::daemon::control::{Connection, Request};
use gaitd::daemon::{Problem, ProblemKind, Status};
use serde::Serialize;

use super::door::Door;
use super::output;
use super::terminal::printable;

/// Check the driver, the Kinect and its mounting, and say how to mend what is wrong
///
/// Run it with the lane empty. It works beside a running daemon, which keeps the door going meanwhile.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    door: Door,
    /// Print one JSON object for each check
    #[arg(long)]
    json: bool,
    /// Where to find the sys and dev folders
    #[arg(long, default_value = "/", hide = true)]
    root: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum CheckOutcome {
    Ok,
    Warning,
    Failure,
}

#[derive(Serialize)]
struct Diagnosis {
    check: &'static str,
    outcome: CheckOutcome,
    found: String,
    remedy: Option<String>,
}

impl Diagnosis {
    fn ok(check: &'static str, found: impl Into<String>) -> Self {
        Self { check, outcome: CheckOutcome::Ok, found: found.into(), remedy: None }
    }

    fn warning(check: &'static str, found: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { outcome: CheckOutcome::Warning, remedy: Some(remedy.into()), ..Self::ok(check, found) }
    }

    fn failure(check: &'static str, found: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { outcome: CheckOutcome::Failure, ..Self::warning(check, found, remedy) }
    }

    fn print(&self) -> Result<()> {
        let mark = match self.outcome {
            CheckOutcome::Ok => style("ok").green(),
            CheckOutcome::Warning => style("warning").yellow().bold(),
            CheckOutcome::Failure => style("FAILED").red().bold(),
        };
        output::line(format!("{mark:8} {:14} {}", self.check, printable(&self.found)))?;
        self.remedy.iter().try_for_each(|remedy| output::line(format!("{:23} → {}", "", printable(remedy))))
    }
}

pub fn run(args: &Args) -> Result<()> {
    let config = args.door.config()?;
    let findings = examine(&config, args);
    for finding in &findings {
        if args.json { output::json(finding) } else { finding.print() }?;
    }
    let failures = findings.iter().filter(|finding| finding.outcome == CheckOutcome::Failure).count();
    ensure!(failures == 0, "{failures} of {} checks failed", findings.len());
    Ok(())
}

fn examine(config: &Config, args: &Args) -> Vec<Diagnosis> {
    let status = Connection::request(&config.state_dir, &Request::Status)
        .and_then(|daemon| daemon.map(|mut daemon| daemon.receive::<Status>()).transpose());
    let (mut findings, running) = match status {
        Ok(Some(status)) => (check_daemon(&status), true),
        Ok(None) => (vec![Diagnosis::ok("daemon", "not running, so the source is opened directly")], false),
        Err(error) => return vec![Diagnosis::failure("daemon", error.to_string(), "try again with sudo")],
    };
    if config.source.kind == SourceKind::Kinect {
        let library = config.kinect.find_library();
        findings.push(match &library {
            Ok(()) => Diagnosis::ok("library", "libfreenect loads"),
            Err(fault) => Diagnosis::failure(
                "library",
                fault.to_string(),
                "sudo apt install libfreenect0.5 (on Debian 13, libfreenect0.5t64)",
            ),
        });
        findings.extend(bus::check(&args.root, running));
        if library.is_err() && !running {
            return findings;
        }
    }
    let (mut stream, frame) = stream::examine(config);
    // A daemon has told of its motor already.
    stream.retain(|new| findings.iter().all(|known| known.check != new.check));
    findings.extend(stream);
    findings.extend(frame.iter().flat_map(|frame| mounting::check(config, frame)));
    findings
}

fn check_daemon(status: &Status) -> Vec<Diagnosis> {
    let mut findings = vec![Diagnosis::ok("daemon", format!("running, {}", status.summary()))];
    findings.extend(status.problems.iter().map(|Problem { kind, failure, detail, remedy }| {
        // A new door is examined before anyone is enrolled.
        let is_expected = *kind == ProblemKind::NoOneAdmitted && status.subjects == 0;
        let finding = if *failure && !is_expected { Diagnosis::failure } else { Diagnosis::warning };
        finding(check_of(*kind), detail, remedy)
    }));
    if findings.iter().all(|finding| finding.check != "site") {
        findings.extend(status.site.iter().map(|site| Diagnosis::ok("site", site.to_string())));
    }
    findings
}

fn check_of(kind: ProblemKind) -> &'static str {
    use ProblemKind::*;
    match kind {
        Stuck => "recognition",
        SensorLost | SensorBlind | NoFloor | LaneHidden | LowFrameRate => "sensor",
        Stale | SiteUnreachable | SiteBadRows => "site",
        AdmitOutputFailing | OutputFailing => "output",
        StoreFault | StoreDamaged => "store",
        NoOneAdmitted => "gallery",
        DateUnknown | DateBehind | DateAhead => "date",
        LongWait => "door",
        ReloadFailed => "reload",
        FramesDropped => "load",
        MotorFault => "motor",
    }
}
