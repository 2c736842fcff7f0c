//! The things that can be wrong with a door, and what to do about each.

use std::fmt::Display;

use gait_store::clock::DateDoubt;
use serde::{Deserialize, Serialize};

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
    pub(in crate::daemon) fn new(kind: ProblemKind, detail: impl Display) -> Self {
        Self { kind, failure: kind.is_failure(), detail: detail.to_string(), remedy: kind.remedy().into() }
    }

    pub(in crate::daemon) fn of_date(doubt: DateDoubt) -> Self {
        let kind = match doubt {
            DateDoubt::Lost(_) => ProblemKind::DateUnknown,
            DateDoubt::Behind(_) => ProblemKind::DateBehind,
            DateDoubt::Ahead(_) => ProblemKind::DateAhead,
        };
        Self::new(kind, doubt)
    }

    pub(in crate::daemon) fn log(&self) {
        tracing::warn!("{}; {}", self.detail, self.remedy);
    }
}
