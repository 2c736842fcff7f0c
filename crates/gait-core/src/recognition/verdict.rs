//! What recognition says about a walk.

use serde::{Deserialize, Serialize};

use crate::gait::Shortfall;

/// The outcome of a passage.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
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

impl Verdict {
    /// The word for each verdict in events, queries and the store.
    pub const WORDS: [&str; 4] = ["identified", "unknown", "ambiguous", "not_acquired"];

    /// This verdict's word.
    pub fn word(self) -> &'static str {
        Self::WORDS[self as usize]
    }
}

/// Why a passage names no one. Its `Display` is a sentence for people.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "each message says it")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "openapi", schema(description = "Why a passage names no one."))]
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
    #[error("a badge was read, but no one had walked up to the door")]
    NoWalk,
    /// Only in the log of a site, from a door with a later release.
    #[error("the reason is one that only a later release knows")]
    #[serde(other)]
    Other,
}

impl Reason {
    /// The verdict that goes with the reason.
    pub fn verdict(self) -> Verdict {
        match self {
            Self::TooFewCycles | Self::LowFrameRate | Self::Occluded => Verdict::NotAcquired,
            Self::Abandoned | Self::Interrupted | Self::NoWalk => Verdict::NotAcquired,
            Self::EmptyGallery | Self::NoMatch | Self::ClaimRejected | Self::Other => Verdict::Unknown,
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
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Candidate<S = String> {
    /// The subject's id.
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub subject: S,
    /// Higher is more alike.
    pub score: f32,
}

/// The subject that a walk belongs to.
#[derive(Debug, Clone, PartialEq)]
pub struct Match {
    /// The subject's id.
    pub id: String,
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
    /// Whether it is so close a call that more of the walk could change it.
    pub in_doubt: bool,
}

impl Decision {
    /// The answer for a walk that could not be compared.
    pub fn refused(reason: Reason) -> Self {
        Self { outcome: Err(reason), candidates: Vec::new(), in_doubt: false }
    }

    /// The id of the subject, if it names one.
    pub fn subject(&self) -> Option<&str> {
        self.outcome.as_ref().ok().map(|found| found.id.as_str())
    }

    /// Why it names no one, if so.
    pub fn reason(&self) -> Option<Reason> {
        self.outcome.as_ref().err().copied()
    }
}
