//! What the daemon tells the world. Nothing here can identify a stranger unless the configuration asks for that.

use jiff::Timestamp;
use serde::Serialize;
use uuid::Uuid;

use super::outputs::Permit;
use crate::pipeline::{Concern, Passage};
use crate::recognition::{Candidate, Reason, Verdict};

/// One event, as every output carries it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Event {
    /// Unique across restarts and doors.
    pub id: Uuid,
    /// When it was decided.
    pub time: Timestamp,
    /// The door's name.
    pub door: String,
    /// False from a replay source.
    pub live: bool,
    /// What happened.
    #[serde(flatten)]
    pub kind: EventKind,
}

/// What an [`Event`] is about.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum EventKind {
    /// One person's approach.
    Passage(PassageRecord),
    /// The signal that a door acts on. It must never be stored, retained, resumed or delivered once it has expired.
    Admit {
        /// Who may enter.
        subject: String,
        /// After this moment it is void.
        expires: Timestamp,
        /// The id of the passage that it follows.
        passage: Uuid,
        /// Withdrawn if the subject is barred before it has gone out.
        #[serde(skip)]
        permit: Permit,
    },
    /// A concern that arose after a verdict.
    Alert {
        /// What it is.
        reason: Concern,
        /// The id of the passage that it concerns.
        passage: Uuid,
    },
    /// The sensor was lost or is back.
    Sensor(SensorChange),
}

impl EventKind {
    /// Whether this is an admit that has expired or been withdrawn, and so must not be passed on.
    pub fn is_void(&self) -> bool {
        matches!(self, Self::Admit { permit, .. } if permit.has_expired() || permit.is_withdrawn())
    }

    /// The value of the `event` field.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Passage(_) => "passage",
            Self::Admit { .. } => "admit",
            Self::Alert { .. } => "alert",
            Self::Sensor(_) => "sensor",
        }
    }
}

/// A change in whether frames are coming.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum SensorChange {
    /// They have stopped, or never started.
    Lost {
        /// The kind of fault.
        reason: &'static str,
        /// The fault in words.
        detail: String,
    },
    /// They are coming again.
    Back,
}

/// A [`Passage`] without its surfaces and features. The fields mean the same.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[allow(missing_docs)]
pub struct PassageRecord {
    /// The recording, from a replay source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recording: Option<String>,
    pub start_s: f64,
    pub decided_s: f64,
    pub verdict: Verdict,
    pub reason: Option<Reason>,
    pub subject: Option<String>,
    pub admit: bool,
    pub alerts: Vec<Concern>,
    pub candidates: Vec<Candidate>,
    pub cycles: Option<usize>,
    pub cycle_s: Option<f32>,
    pub speed_m_s: Option<f32>,
    pub height_m: Option<f32>,
}

impl PassageRecord {
    /// Leaves out the candidates and measures of someone unidentified, unless `stranger_details` are wanted.
    pub(super) fn of(passage: &Passage, recording: Option<String>, stranger_details: bool) -> Self {
        let details = (stranger_details || passage.subject.is_some()).then_some(passage);
        Self {
            recording,
            start_s: passage.start_s,
            decided_s: passage.decided_s,
            verdict: passage.verdict,
            reason: passage.reason,
            subject: passage.subject.clone(),
            admit: passage.admit,
            alerts: passage.alerts.clone(),
            candidates: details.map(|passage| passage.candidates.clone()).unwrap_or_default(),
            cycles: details.and_then(|passage| passage.cycles),
            cycle_s: details.and_then(|passage| passage.cycle_s),
            speed_m_s: details.and_then(|passage| passage.speed_m_s),
            height_m: details.and_then(|passage| passage.height_m),
        }
    }
}
