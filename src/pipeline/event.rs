//! What the pipeline reports.

use serde::{Deserialize, Serialize};

use crate::recognition::{Candidate, Reason, Sample, Verdict};
use crate::walker::Walk;

/// Something that happened before the sensor.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    /// One person's approach.
    Passage(Box<Passage>),
    /// Something after a verdict.
    Alert(Alert),
}

impl Event {
    /// The passage, if it is one.
    pub fn into_passage(self) -> Option<Passage> {
        if let Self::Passage(passage) = self { Some(*passage) } else { None }
    }
}

/// A cause for concern. Its `Display` is a sentence for people.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Concern {
    /// Another person approached beside this one, or within 2 m ahead or behind.
    #[error("someone else was close by")]
    MultiplePeople,
    /// Several walks were rejected in a short time, so the threshold is tighter for a while.
    #[error("several walks were rejected in a short time")]
    RepeatedRejections,
    /// The door requires a badge, and none was read in time.
    #[error("no badge was read")]
    NoClaim,
    /// A subject came with another person's badge.
    #[error("the badge was someone else's")]
    WrongClaim,
    /// The door has not caught up with its site for too long, so it may not know of an erasure.
    #[error("the door had not caught up with its site for too long")]
    StaleGallery,
}

/// A concern that arose once a passage had its verdict.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Alert {
    /// The [`Passage::number`] that it concerns.
    pub passage: u64,
    /// What it is.
    pub reason: Concern,
    /// When it arose, in seconds from the first frame.
    pub time_s: f64,
}

/// The record of one person's approach.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Passage {
    /// Counts the pipeline's passages, from 1.
    pub number: u64,
    /// The id of the walker's track.
    pub track: u64,
    /// When the walker was first seen.
    pub start_s: f64,
    /// The time of the last frame that the verdict used.
    pub decided_s: f64,
    /// The outcome.
    pub verdict: Verdict,
    /// Why, unless identified.
    pub reason: Option<Reason>,
    /// The subject's id, when identified.
    pub subject: Option<String>,
    /// True only when identified, with no alert, and the subject may enter.
    pub admit: bool,
    /// Concerns that withhold admission.
    pub alerts: Vec<Concern>,
    /// The best subjects, best first.
    pub candidates: Vec<Candidate>,
    /// Whole gait cycles used.
    pub cycles: Option<usize>,
    /// Seconds per cycle.
    pub cycle_s: Option<f32>,
    /// The walking speed.
    pub speed_m_s: Option<f32>,
    /// The standing height with shoes and hair.
    pub height_m: Option<f32>,
    /// The surfaces, for enrolment and pictures. As sensitive as a template, and never serialised.
    #[serde(skip)]
    pub walk: Walk,
    /// The features, if the walk was acquired.
    #[serde(skip)]
    pub sample: Option<Sample>,
}
