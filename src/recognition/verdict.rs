//! What recognition says about a walk.

use serde::{Deserialize, Serialize};

use crate::gait::Shortfall;

/// The outcome of a passage.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// One subject matches, well enough and clearly best.
    Identified,
    /// No subject matches well enough.
    Unknown,
    /// Two subjects match about equally.
    Ambiguous,
    /// The walk could not be measured.
    NotAcquired,
}

/// Why a passage names no one. Its `Display` is a sentence for people.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "each message says it")]
pub enum Reason {
    #[error("less than one gait cycle (two steps) was seen; start the walk farther away")]
    TooFewCycles,
    #[error("the frames are too far apart to follow the legs; at least 12 a second are needed")]
    LowFrameRate,
    #[error("the legs were hidden or out of view for too much of the walk")]
    Occluded,
    #[error("the walker turned back, or left the view far from the door")]
    Abandoned,
    #[error("the sensor failed or was knocked during the walk")]
    Interrupted,
    #[error("no one is enrolled")]
    EmptyGallery,
    #[error("no one enrolled walks enough like this")]
    NoMatch,
    #[error("the walk is not that of the person claimed")]
    ClaimRejected,
    #[error("two subjects match about equally well")]
    CloseCandidates,
}

impl Reason {
    /// The verdict that goes with the reason.
    pub fn verdict(self) -> Verdict {
        match self {
            Self::TooFewCycles | Self::LowFrameRate | Self::Occluded | Self::Abandoned | Self::Interrupted => {
                Verdict::NotAcquired
            }
            Self::EmptyGallery | Self::NoMatch | Self::ClaimRejected => Verdict::Unknown,
            Self::CloseCandidates => Verdict::Ambiguous,
        }
    }
}

impl From<Shortfall> for Reason {
    fn from(shortfall: Shortfall) -> Self {
        match shortfall {
            Shortfall::TooFewCycles => Self::TooFewCycles,
            Shortfall::LowFrameRate => Self::LowFrameRate,
            Shortfall::Occluded => Self::Occluded,
        }
    }
}

/// A subject, and how alike a walk is to theirs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    /// The subject's id.
    pub subject: String,
    /// Higher is more alike.
    pub score: f32,
}

/// The subject that a walk belongs to.
#[derive(Debug, Clone, PartialEq)]
pub struct Match {
    /// The subject's id.
    pub id: String,
    /// Whether they are enabled and not expired.
    pub may_enter: bool,
    /// Whether the evidence is so far past the threshold that the rest of the walk need not be waited for.
    pub conclusive: bool,
}

/// The answer for one walk.
#[derive(Debug, Clone, PartialEq)]
pub struct Decision {
    /// Who it is, or why no one.
    pub outcome: Result<Match, Reason>,
    /// The best subjects, best first.
    pub candidates: Vec<Candidate>,
    /// Whether it names no one, but so narrowly that more of the walk could change that.
    pub in_doubt: bool,
}
