//! What the daemon tells the world. Nothing here can identify a stranger unless the configuration asks for that.

use gait_core::admission::{Concern, Denial, Passage};
use gait_core::recognition::Reason;
use jiff::Timestamp;
use serde::Serialize;
use uuid::Uuid;

use super::permit::Permit;

/// One event, as every output carries it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema), schema(as = Event))]
pub struct DoorEvent {
    /// Unique across restarts and doors.
    #[cfg_attr(test, doc = "Ids rise with time.")]
    pub id: Uuid,
    /// When it was decided.
    pub time: Timestamp,
    /// The door's name.
    pub door: String,
    /// False from a replay source.
    pub live: bool,
    /// The recording that is playing, from a replay source.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schema(nullable = false))]
    pub recording: Option<String>,
    /// What happened.
    #[serde(flatten)]
    pub kind: EventKind,
}

impl DoorEvent {
    /// Another event of the same moment, at the same door.
    pub(super) fn followed_by(&self, id: Uuid, kind: EventKind) -> Self {
        Self { id, time: self.time, door: self.door.clone(), live: self.live, recording: self.recording.clone(), kind }
    }
}

/// What a [`DoorEvent`] is about.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[cfg_attr(test, derive(utoipa::ToSchema))]
pub enum EventKind {
    /// One person's approach.
    Passage(Box<Passage>),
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
    /// A concern that is not part of a passage's record.
    Alert {
        /// What it is.
        reason: Concern,
        /// The id of the passage that it concerns, if any.
        passage: Option<Uuid>,
    },
    /// A claim has its answer.
    Claim(ClaimEvent),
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
            Self::Claim(_) => "claim",
            Self::Sensor(_) => "sensor",
        }
    }
}

/// A change in whether frames are coming.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
#[cfg_attr(test, derive(utoipa::ToSchema))]
pub enum SensorChange {
    /// The sensor's frames have stopped, or never started.
    Lost {
        /// The kind of fault.
        reason: &'static str,
        /// The fault in words.
        detail: String,
    },
    /// The sensor's frames are coming again.
    Back,
}

/// What came of a claim.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
pub struct ClaimEvent {
    /// The number that the core gave the claim when it was made.
    #[serde(skip)]
    pub ticket: u64,
    /// Whether it was judged against a walk, whose passage may be still to come.
    #[serde(skip)]
    pub has_walk: bool,
    /// Whose badge it was, if they are a subject.
    pub claimed: Option<String>,
    /// Whether the walker matched the subject and was cleared to go in.
    pub verified: bool,
    /// Whether it signalled the door.
    pub admit: bool,
    /// Why the claim is not verified, if it is not.
    pub reason: Option<Denial>,
    /// The id of the walker's passage.
    pub passage: Option<Uuid>,
}

impl ClaimEvent {
    /// The subject whose badge this counts against, if a walk has failed it.
    pub fn failed_badge(&self) -> Option<&str> {
        self.claimed.as_deref().filter(|_| self.reason == Some(Denial::Walk(Reason::ClaimRejected)))
    }
}
