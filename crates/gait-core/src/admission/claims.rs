//! Claims: a badge says who is at the door, and their walk must agree.

use serde::{Deserialize, Serialize};

use super::{Claim, Withheld};
use crate::pipeline::{Crowd, Visitor};
use crate::recognition::{Decision, Question, Reason, Recogniser, Sample};

/// Someone out of view has left the reader once the next person has been at the door for this long,
const HANDOVER_S: f64 = 1.8;
/// or once the next has arrived and they themselves have been unseen for this long.
const UNSEEN_S: f64 = 4.0;
/// Of two who arrive within this of each other, either may reach the reader first.
const ABREAST_S: f64 = 0.6;

/// Whether and when a door takes badges.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct BadgeRules {
    /// Whether only a verified claim admits.
    pub required: bool,
    /// How long before a walker arrives their badge may be read.
    pub before_s: u32,
    /// How long after a walker arrives their badge may be read.
    pub after_s: u32,
}

impl Default for BadgeRules {
    fn default() -> Self {
        Self { required: false, before_s: 10, after_s: 10 }
    }
}

/// Why a claim is not verified.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "each message says it")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum Denial {
    #[error("no one walked the lane in time")]
    NoWalk,
    #[error("another claim came before the walk did")]
    Superseded,
    #[error("the same badge was read a moment ago")]
    Repeated,
    #[error("someone who is not cleared to enter was with the walker, or at the door")]
    MultiplePeople,
    #[error("the walk matches; the door opens once those with the walker have presented their badges too")]
    AwaitingCompany,
    #[error("no one with this id may enter: they are not enrolled, or are disabled or expired")]
    NotAllowed,
    #[error("too many walks have failed this claim; try again in ten minutes")]
    LockedOut,
    #[error("this door has not caught up with its site for too long, and admits no one")]
    StaleGallery,
    #[error("this door's store may lack a revocation, and it admits no one")]
    StoreFault,
    #[error(transparent)]
    #[serde(untagged)]
    Walk(Reason),
}

impl From<Withheld> for Denial {
    fn from(withheld: Withheld) -> Self {
        match withheld {
            Withheld::Disabled | Withheld::Expired | Withheld::Other => Self::NotAllowed,
            Withheld::Company => Self::MultiplePeople,
            Withheld::WrongClaim => Self::Walk(Reason::ClaimRejected),
            Withheld::LockedOut => Self::LockedOut,
            Withheld::StaleGallery => Self::StaleGallery,
            Withheld::StoreFault => Self::StoreFault,
            Withheld::NotComing | Withheld::NoClaim | Withheld::Interrupted | Withheld::TooLate => Self::NoWalk,
        }
    }
}

/// What came of a claim.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Answer {
    /// What [`Controller::claim`](super::Controller::claim) gave for it.
    pub ticket: u64,
    /// Whose badge it was, if they are a subject.
    pub claimed: Option<String>,
    /// Whether the walker matched the subject and was cleared to go in.
    pub outcome: Result<(), Denial>,
    /// Whether it is what opened the door.
    pub admit: bool,
    /// The number of the walk that it was judged against.
    pub walk: Option<u64>,
}

/// A claim as it was made.
#[derive(Debug, Clone)]
pub(super) struct Swipe {
    pub ticket: u64,
    pub subject: String,
    pub is_locked_out: bool,
    pub made_s: f64,
}

/// Tries a walk against the subject whose badge came with it. `decision` is what the walk gave with no badge.
pub fn check_claim(recogniser: &Recogniser, sample: &Sample, decision: &Decision, id: &str, wary: bool) -> Claim {
    let is_someone_else = decision.subject().is_some_and(|subject| subject != id);
    let question = Question { claim: Some(id), candidates: 0, wary };
    if !is_someone_else && recogniser.decide(sample, question).outcome.is_ok() { Claim::Verified } else { Claim::Wrong }
}

/// Whether someone who came to the door is known to have given way to a later arrival.
pub(super) fn has_left_reader(visitor: &Visitor, crowd: &Crowd) -> bool {
    let now_s = crowd.now_s();
    let has_taken_over = |next: &Visitor| {
        let is_later = next.arrived_s > visitor.arrived_s && !visitor.companions.contains(&next.id);
        let has_settled = next.at_door_s.is_some_and(|at_door_s| now_s - at_door_s > HANDOVER_S);
        is_later && (has_settled || now_s - visitor.seen_s > UNSEEN_S)
    };
    !visitor.is_in_view(now_s) && crowd.visitors().iter().any(has_taken_over)
}

/// Whether `other` could as well be at the reader as `first`, who arrived before them.
pub(super) fn came_abreast(first: &Visitor, other: &Visitor) -> bool {
    first.arrived_s.zip(other.arrived_s).is_some_and(|(first_s, other_s)| other_s - first_s <= ABREAST_S)
}
