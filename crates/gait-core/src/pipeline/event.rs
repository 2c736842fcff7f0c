//! What the pipeline reports.

use super::VisitId;
use crate::recognition::{Decision, Reason, Sample};
use crate::walker::Walk;

/// Something that happened before the sensor. Whether the door opens is for [`admission`](crate::admission) to say.
#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    /// A walk has its verdict.
    Judged(Box<Identification>),
    /// The walker with this [`Identification::number`] has turned out to have had company.
    Accompanied(u64),
    /// The sensor failed or was knocked, so anything may have happened at the door meanwhile.
    Interrupted,
    /// The recording is over.
    Ended,
}

impl Event {
    /// The identification, if it is one.
    pub fn into_identification(self) -> Option<Identification> {
        if let Self::Judged(identification) = self { Some(*identification) } else { None }
    }
}

/// One person's walk, and who recognition says they are. It is as sensitive as a template.
#[derive(Debug, Clone, PartialEq)]
pub struct Identification {
    /// Counts the pipeline's identifications, from 1.
    pub number: u64,
    /// Whose walk it is, among those in view.
    pub visit: VisitId,
    /// When the walker was first seen.
    pub start_s: f64,
    /// Who it is, or why no one.
    pub decision: Decision,
    /// Whether anyone walked with them.
    pub accompanied: bool,
    /// The surfaces, for enrolment and pictures.
    pub walk: Walk,
    /// The features, if the walk was acquired.
    pub sample: Option<Sample>,
}

impl Identification {
    /// The sample, if the walk may be enrolled.
    pub fn enrollable(&self) -> Result<&Sample, Unfit> {
        if self.accompanied {
            return Err(Unfit::NotAlone);
        }
        self.sample.as_ref().ok_or(Unfit::NotAcquired(self.decision.reason().unwrap_or(Reason::TooFewCycles)))
    }
}

/// Why a walk cannot be enrolled.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum Unfit {
    #[error("someone else was walking close by; walk alone")]
    NotAlone,
    #[error(transparent)]
    NotAcquired(Reason),
}
