//! What the doors of a site tell each other about themselves, and what is made of it.

use std::fmt;
use std::time::Duration;

use gait_core::Label;
use gait_store::{Membership, Uid};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::config::SiteSection;
use crate::daemon::SensorState;

/// The longest that a door in contact goes without looking for news and reporting.
const LONGEST_PULSE: Duration = Duration::from_secs(10);
/// A door that has missed this many reports is out of contact.
const MISSED_REPORTS: u32 = 3;

/// How often a door reports, which is several times before it would go stale.
pub(super) fn pulse(stale_after_s: u32) -> Duration {
    LONGEST_PULSE.min(Duration::from_secs(stale_after_s.into()) / 4)
}

/// A door's row in the database. It writes a new one with each delivery.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct DoorReport {
    pub door: Label,
    /// Tells two doors of one name apart.
    pub member: Uid,
    /// Tells two copies of one state folder apart, with `number`. It is new for each daemon.
    pub run: u64,
    pub number: u64,
    /// Every record up to this number is in force there.
    pub records: i64,
    pub version: Label,
    pub stale_after_s: u32,
    pub condition: Condition,
}

/// The part of a report that other doors should hear of at once.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Condition {
    pub is_stale: bool,
    pub is_behind: bool,
    pub sensor: SensorState,
}

impl DoorReport {
    /// Whether a state folder that knows of reports up to `number` cannot have made this one. It may be one ahead, if the
    /// answer to its commit was lost.
    pub fn is_ahead_of(&self, number: u64) -> bool {
        self.number > number + 1
    }

    /// That of a door which has joined, and whose daemon has yet to be heard from.
    pub fn first(membership: &Membership, site: &SiteSection) -> Self {
        Self {
            door: membership.door.clone(),
            member: membership.member.clone(),
            run: 0,
            number: 0,
            records: 0,
            version: env!("CARGO_PKG_VERSION").parse().expect("a version is one short line"),
            stale_after_s: site.stale_after_s,
            condition: Condition { is_stale: membership.age.is_none(), is_behind: true, sensor: SensorState::Starting },
        }
    }
}

/// A report as it was found.
#[derive(Debug, Clone)]
pub(super) struct Seat {
    pub report: DoorReport,
    /// By the database's clock alone, so the doors' need not agree.
    pub silent_for: Duration,
    /// Whether the database has a record that the door has not said it has.
    pub lacks_records: bool,
}

impl Seat {
    pub fn is_heard(&self) -> bool {
        self.report.number > 0 && self.silent_for < pulse(self.report.stale_after_s) * MISSED_REPORTS
    }

    pub fn status(&self, now: Timestamp) -> DoorStatus {
        let DoorReport { door, version, stale_after_s, condition, .. } = &self.report;
        let is_stale = condition.is_stale || self.silent_for.as_secs() >= u64::from(*stale_after_s);
        DoorStatus {
            name: door.to_string(),
            here: false,
            state: DoorState::new(is_stale, self.is_heard(), condition.is_behind || self.lacks_records),
            sensor: self.is_heard().then_some(condition.sensor),
            version: version.to_string(),
            last_contact: now.checked_sub(self.silent_for).ok(),
        }
    }
}

/// How well a door is keeping up with its site.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[cfg_attr(test, schema(description = "A stale door admits no one. Others are unknown to one that is out of contact."))]
pub enum DoorState {
    /// It has all that the site has, and the site all that it has.
    InContact,
    /// It has a backlog to fetch or to send, or has yet to confirm the latest change to the gallery.
    Behind,
    /// It has not been heard from lately. If it is running, it admits by the gallery that it has.
    OutOfContact,
    /// It admits no one, since it has not caught up for too long or ever.
    Stale,
    /// The door that was asked is out of contact itself, and cannot tell.
    Unknown,
}

impl DoorState {
    pub(super) fn new(is_stale: bool, is_heard: bool, is_behind: bool) -> Self {
        match (is_stale, is_heard, is_behind) {
            (true, ..) => Self::Stale,
            (_, false, _) => Self::OutOfContact,
            (.., true) => Self::Behind,
            _ => Self::InContact,
        }
    }
}

impl fmt::Display for DoorState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::InContact => "in contact",
            Self::Behind => "behind",
            Self::OutOfContact => "out of contact",
            Self::Stale => "stale",
            Self::Unknown => "unknown",
        })
    }
}

/// One door of a site.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(utoipa::ToSchema), schema(as = Door))]
pub struct DoorStatus {
    /// Its name.
    pub name: String,
    /// Whether it is the door that was asked.
    pub here: bool,
    /// How well it is keeping up.
    pub state: DoorState,
    /// Whether its frames are coming. Null unless it is being heard.
    pub sensor: Option<SensorState>,
    /// Its gaitd's version.
    pub version: String,
    /// When it was last known to have reached the database.
    pub last_contact: Option<Timestamp>,
}

/// How this door stands with its site.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(utoipa::ToSchema), schema(as = Site))]
pub struct SiteStatus {
    /// How well it is keeping up.
    pub state: DoorState,
    /// Whether its last exchange with the database went through.
    pub connected: bool,
    /// Why its last exchange with the database failed, if it did.
    pub fault: Option<String>,
    /// When it last had all of the site's gallery.
    pub caught_up: Option<Timestamp>,
    /// When it stops admitting unless it catches up again. Null once it has stopped.
    pub stale_at: Option<Timestamp>,
    /// Records and passages that it has yet to send.
    pub unsent: usize,
    /// Subjects whose walks it has yet to fetch.
    pub unfetched: usize,
    /// Rows of the database that were forged or damaged, since the daemon started.
    pub bad_rows: u64,
}

impl fmt::Display for SiteStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.state.fmt(f)?;
        match self.stale_at {
            None => f.write_str(", so no one is admitted")?,
            Some(time) if !self.connected => write!(f, ", and admitting until {time:.0}")?,
            Some(_) => {}
        }
        for (count, what) in
            [(self.unsent, "to send"), (self.unfetched, "to fetch"), (self.bad_rows as usize, "bad rows met")]
        {
            if count > 0 {
                write!(f, "; {count} {what}")?;
            }
        }
        self.fault.iter().try_for_each(|fault| write!(f, "; {fault}"))
    }
}
