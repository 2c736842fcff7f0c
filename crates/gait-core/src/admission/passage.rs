//! The record of a passage, the same in a replay, in the daemon's events and in the log.

use std::convert::Infallible;

use serde::{Deserialize, Serialize};

use super::Withheld;
use crate::recognition::{Candidate, Reason, Sample, Verdict};

/// A cause for concern. Its `Display` is a sentence for people.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "openapi", schema(description = "A cause for concern."))]
pub enum Concern {
    /// Someone who is not cleared to enter walked with this person or waited at the door, or is this person, with company.
    #[error("someone else was close by")]
    MultiplePeople,
    /// One walker was refused several times, so the threshold is tighter for them for a while.
    #[error("this walker was refused several times in a short while")]
    RepeatedRejections,
    /// Someone who is not cleared to enter has been at the door for a long time, and keeps it shut for everyone.
    #[error("someone who is not cleared to enter has waited at the door for a long time")]
    LongWait,
    /// The door requires a badge, and none was read in time.
    #[error("{}", Withheld::NoClaim)]
    NoClaim,
    /// A subject came with another person's badge.
    #[error("{}", Withheld::WrongClaim)]
    WrongClaim,
    /// A badge was presented that too many walks have failed.
    #[error("{}", Withheld::LockedOut)]
    LockedOut,
    /// The door has not caught up with its site for too long, so it may not know of an erasure.
    #[error("{}", Withheld::StaleGallery)]
    StaleGallery,
    /// Only in the log of a site, from a door with a later release.
    #[error("the alert is one that only a later release knows")]
    #[serde(other)]
    Other,
}

/// One person's approach, and what the door did. `S` is how it names a subject.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = PassageRecord))]
pub struct Passage<S = String> {
    /// When the walker was first seen, in seconds from the first frame. Passages logged by release 0.1 lack it.
    pub start_s: Option<f64>,
    /// The time of the frame that settled whether the door opens.
    pub decided_s: Option<f64>,
    /// What recognition made of the walk.
    pub verdict: Verdict,
    /// The reason for the verdict, unless that is `identified`.
    pub reason: Option<Reason>,
    /// Who it was. Null beside `identified` is someone since erased.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>))]
    pub subject: Option<S>,
    /// Whose badge was presented, if it was a subject's.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>))]
    pub claimed: Option<S>,
    /// Whether they were let in.
    pub admit: bool,
    /// Why someone identified was not admitted.
    pub withheld: Option<Withheld>,
    /// Whether the threshold was tighter for this walker, because they had kept trying.
    #[serde(default)]
    pub tightened: bool,
    /// What was raised.
    pub alerts: Vec<Concern>,
    /// The best subjects, best first.
    #[serde(default = "Vec::new")]
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<Candidate>))]
    pub candidates: Vec<Candidate<S>>,
    /// What was measured of the walker.
    #[serde(flatten)]
    pub measures: Measures,
}

/// A walker's body measures. Each is `None` where it was not measured.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Measures {
    /// Whole gait cycles used.
    pub cycles: Option<usize>,
    /// Seconds per cycle.
    pub cycle_s: Option<f32>,
    /// The walking speed.
    pub speed_m_s: Option<f32>,
    /// The standing height with shoes and hair.
    pub height_m: Option<f32>,
}

impl From<&Sample> for Measures {
    fn from(sample: &Sample) -> Self {
        let Sample { cycles, cycle_s, speed_m_s, height_m, .. } = *sample;
        Self { cycles: Some(cycles), cycle_s: Some(cycle_s), speed_m_s, height_m }
    }
}

impl<S> Passage<S> {
    /// A passage that names this subject, or else no one for this reason, and says nothing more.
    pub fn new(outcome: Result<S, Reason>) -> Self {
        let reason = outcome.as_ref().err().copied();
        Self {
            start_s: None,
            decided_s: None,
            verdict: reason.map_or(Verdict::Identified, Reason::verdict),
            reason,
            subject: outcome.ok(),
            claimed: None,
            admit: false,
            withheld: None,
            tightened: false,
            alerts: Vec::new(),
            candidates: Vec::new(),
            measures: Measures::default(),
        }
    }

    /// Leaves out all that could tell who an unidentified walker was.
    pub fn hide_stranger(&mut self) {
        if self.subject.is_none() {
            self.candidates.clear();
            self.measures = Measures::default();
        }
    }

    /// Names the people in another way. Those for whom `rename` has no name drop out, and if the walker is one of
    /// them, so does all that was measured.
    pub fn rename<T, E>(self, mut rename: impl FnMut(S) -> Result<Option<T>, E>) -> Result<Passage<T>, E> {
        let Self { start_s, decided_s, verdict, reason, admit, withheld, tightened, alerts, measures, .. } = self;
        let subject = self.subject.map(&mut rename).transpose()?;
        let is_dropped = matches!(subject, Some(None));
        let subject = subject.flatten();
        let claimed = self.claimed.map(&mut rename).transpose()?.flatten();
        let mut candidates = Vec::new();
        for Candidate { subject, score } in self.candidates {
            candidates.extend(rename(subject)?.map(|subject| Candidate { subject, score }));
        }
        #[rustfmt::skip]
        let mut renamed = Passage {
            start_s, decided_s, verdict, reason, subject, claimed, admit, withheld, tightened, alerts, candidates, measures,
        };
        if is_dropped {
            renamed.hide_stranger();
        }
        Ok(renamed)
    }

    /// What is left of it once the subjects for whom `is_erased` holds have been erased.
    pub fn without(self, is_erased: impl Fn(&S) -> bool) -> Self {
        let Ok(left) = self.rename(|name| Ok::<_, Infallible>((!is_erased(&name)).then_some(name)));
        left
    }

    /// In words, why it admitted no one or raised an alert.
    pub fn explain(&self) -> Option<String> {
        let is_said = |alert: &&Concern| self.withheld.and_then(Withheld::concern) == Some(**alert);
        let alerts = self.alerts.iter().filter(|alert| !is_said(alert)).map(Concern::to_string);
        let tightened = self.tightened.then(|| "the threshold was tighter, since they had kept trying".to_owned());
        let causes = self.reason.iter().map(Reason::to_string).chain(self.withheld.iter().map(Withheld::to_string));
        causes.chain(alerts).chain(tightened).reduce(|all, cause| all + "; " + &cause)
    }
}

impl<S: PartialEq> Passage<S> {
    /// The walker's own score, or else the best.
    pub fn score(&self) -> Option<f32> {
        let own = self.candidates.iter().find(|candidate| Some(&candidate.subject) == self.subject.as_ref());
        own.or(self.candidates.first()).map(|candidate| candidate.score)
    }
}

impl Withheld {
    /// The alert that goes with it, if it is something that a guard should hear of.
    pub(super) fn concern(self) -> Option<Concern> {
        match self {
            Self::Company => Some(Concern::MultiplePeople),
            Self::NoClaim => Some(Concern::NoClaim),
            Self::WrongClaim => Some(Concern::WrongClaim),
            Self::LockedOut => Some(Concern::LockedOut),
            Self::StaleGallery => Some(Concern::StaleGallery),
            Self::Disabled | Self::Expired | Self::NotComing | Self::Other => None,
            Self::StoreFault | Self::Interrupted | Self::TooLate => None,
        }
    }
}
