//! What is wrong with a door. The list is made here alone, and `/healthz`, `gaitd status`, `gaitd doctor`, the metrics,
//! MQTT and the console all show it.

mod coverage;
mod view;

use std::fmt::Display;

pub use coverage::Coverage;
use gait_core::admission::Concern;
use gait_store::StoreFault;
use gait_store::clock::DateDoubt;
use serde::{Deserialize, Serialize};
pub(super) use view::watch_view;

use super::site::SiteStatus;
use super::{Handle, SensorState, Status, lock};
use crate::config::outputs::EventName;

/// Dropping more than this share of the frames begins to cost walks.
const MOST_DROPPED_SHARE: f64 = 0.01;

/// What kind of thing is wrong, the gravest first. A kind names no one, so anyone may be told it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(utoipa::ToSchema))]
pub enum ProblemKind {
    /// Recognition has stopped answering.
    Stuck,
    /// No frames come.
    SensorLost,
    /// The door has not caught up with its site for too long.
    Stale,
    /// The frames have almost no readings.
    SensorBlind,
    /// The frames show no floor.
    NoFloor,
    /// Too little of the lane is in view for a gait cycle.
    LaneHidden,
    /// The frames are too far apart.
    LowFrameRate,
    /// An output that carries admits is failing.
    AdmitOutputFailing,
    /// The store cannot be written, or may lack a revocation.
    StoreFault,
    /// No one is enrolled, or everyone is barred.
    NoOneAdmitted,
    /// The door started with its date behind, so it admits no one with a time limit.
    DateUnknown,
    /// Someone who is not cleared to enter has long been at the door.
    LongWait,
    /// The date is behind, and the door goes by a better time.
    DateBehind,
    /// The date has jumped ahead, and retention waits.
    DateAhead,
    /// The configuration file is not what is in force.
    ReloadFailed,
    /// The store has rows that do not open.
    StoreDamaged,
    /// The site's database cannot be reached.
    SiteUnreachable,
    /// The site's database has had forged or damaged rows.
    SiteBadRows,
    /// An output that carries only records is failing.
    OutputFailing,
    /// Recognition cannot keep up with the sensor.
    FramesDropped,
    /// The tilt and LED do not work.
    MotorFault,
}

impl ProblemKind {
    /// Whether the door fails at its job, as opposed to needing attention.
    fn is_failure(self) -> bool {
        self <= Self::DateUnknown
    }

    fn remedy(self) -> &'static str {
        match self {
            Self::Stuck => "restart the daemon",
            Self::SensorLost => "`gaitd doctor` may tell why",
            Self::Stale | Self::SiteUnreachable => "mend what is named, or wait for a first fetch; see docs/site.md",
            Self::SensorBlind => "uncover the sensor, and keep sunlight off it",
            Self::NoFloor => "uncover the sensor, or tilt it down",
            Self::LaneHidden => "clear the lane, or aim the sensor as `gaitd doctor` says",
            Self::LowFrameRate => "give the sensor a USB port of its own, and move other work off this computer",
            Self::AdmitOutputFailing | Self::OutputFailing => "mend it, and try it with `gaitd outputs test`",
            Self::StoreFault => "make room on the state folder's disk, and run `gaitd check`",
            Self::StoreDamaged => "run `gaitd check`, and then `gaitd restore` or `gaitd repair`",
            Self::NoOneAdmitted => "enrol or enable someone; `gaitd subject list` shows how each stands",
            Self::DateUnknown | Self::DateBehind | Self::DateAhead => {
                "set the date, or if it is right run `gaitd clock --confirm`"
            }
            Self::LongWait => "see who is at the door; if people belong there, add a [[portal.ignore]]",
            Self::ReloadFailed => "mend the configuration, and reload again",
            Self::SiteBadRows => "see who can write to the database",
            Self::FramesDropped => "move other work off this computer",
            Self::MotorFault => "aim the sensor by hand, and drop `tilt_deg` and `led`",
        }
    }
}

/// One thing that is wrong with a door.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(utoipa::ToSchema), schema(as = DoorProblem))]
pub struct Problem {
    /// What kind of thing.
    pub kind: ProblemKind,
    /// Whether the door fails at its job, as opposed to needing attention.
    pub failure: bool,
    /// What was found. It may quote the configuration, so it is only for those who may read the status.
    pub detail: String,
    /// What to do.
    pub remedy: String,
}

impl Problem {
    pub(super) fn new(kind: ProblemKind, detail: impl Display) -> Self {
        Self { kind, failure: kind.is_failure(), detail: detail.to_string(), remedy: kind.remedy().into() }
    }

    pub(super) fn of_date(doubt: DateDoubt) -> Self {
        let kind = match doubt {
            DateDoubt::Lost(_) => ProblemKind::DateUnknown,
            DateDoubt::Behind(_) => ProblemKind::DateBehind,
            DateDoubt::Ahead(_) => ProblemKind::DateAhead,
        };
        Self::new(kind, doubt)
    }

    pub(super) fn log(&self) {
        tracing::warn!("{}; {}", self.detail, self.remedy);
    }
}

impl Handle {
    /// Adds to the problems that the core has listed all the others, and puts the gravest first.
    pub(super) fn diagnose(&self, status: &mut Status) {
        let mut problems = std::mem::take(&mut status.problems);
        problems.extend(of_sensor(status));
        if status.state == SensorState::Streaming {
            problems.extend(lock(&self.state.view_problem).clone());
        }
        problems.extend(status.site.iter().flat_map(of_site));
        problems.extend(self.of_outputs(status));
        problems.extend(self.gallery().faults().iter().map(of_store));
        problems.extend(self.time().doubt.map(Problem::of_date));
        if let Some(error) = &status.reload_error {
            problems.push(Problem::new(ProblemKind::ReloadFailed, format!("the last reload failed: {error}")));
        }
        problems.sort_by_key(|problem| problem.kind);
        status.problems = problems;
    }

    fn of_outputs(&self, status: &Status) -> Vec<Problem> {
        let outputs = self.config().outputs();
        let carries_admits =
            |name: &str| outputs.iter().any(|it| it.name() == name && it.events().contains(&EventName::Admit));
        let mut problems = Vec::new();
        for output in &status.outputs {
            let Some(fault) = &output.fault else { continue };
            let kind =
                if carries_admits(&output.name) { ProblemKind::AdmitOutputFailing } else { ProblemKind::OutputFailing };
            problems.push(Problem::new(kind, format!("the output {} is failing: {fault}", output.name)));
        }
        problems
    }
}

fn of_sensor(status: &Status) -> Vec<Problem> {
    let mut problems = Vec::new();
    if let Some(fault) = &status.fault {
        problems.push(Problem::new(ProblemKind::SensorLost, fault));
    }
    if status.blocked {
        problems.push(Problem::new(ProblemKind::LongWait, Concern::LongWait));
    }
    if status.dropped_frames as f64 > MOST_DROPPED_SHARE * status.frames as f64 {
        let detail = format!("{} frames were dropped and {} used", status.dropped_frames, status.frames);
        problems.push(Problem::new(ProblemKind::FramesDropped, detail));
    }
    if let Some(fault) = status.sensor.as_ref().and_then(|sensor| sensor.motor_fault.as_ref()) {
        problems.push(Problem::new(ProblemKind::MotorFault, format!("the tilt and LED do not work: {fault}")));
    }
    problems
}

fn of_site(site: &SiteStatus) -> Vec<Problem> {
    let mut problems = Vec::new();
    if site.stale_at.is_none() {
        problems.push(Problem::new(ProblemKind::Stale, format!("this door is {site}")));
    } else if site.fault.is_some() {
        problems.push(Problem::new(ProblemKind::SiteUnreachable, format!("this door is {site}")));
    }
    if site.bad_rows > 0 {
        let detail = format!("the site's database has had forged or damaged rows ({})", site.bad_rows);
        problems.push(Problem::new(ProblemKind::SiteBadRows, detail));
    }
    problems
}

fn of_store(fault: &StoreFault) -> Problem {
    let kind = match fault {
        StoreFault::Failing(_) => ProblemKind::StoreFault,
        StoreFault::DamagedRows(_) => ProblemKind::StoreDamaged,
    };
    Problem::new(kind, fault)
}
