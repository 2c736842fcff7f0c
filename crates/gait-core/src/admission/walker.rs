//! One judged walk, from its verdict until its walker is forgotten.

use std::sync::{Arc, Weak};

use super::claims::{Swipe, check_claim};
use super::{Case, Claim, Concern, Conditions, Denial, Entrant, Identity, Passage, Ruling, Standing, Withheld};
use crate::pipeline::{Identification, Progress, VisitId};
use crate::recognition::{Decision, Method, Question, Reason, Recogniser, Sample};

/// Where a walker stands with their badge.
#[derive(Debug)]
pub enum Badge {
    Awaited,
    Missed,
    Presented { swipe: Swipe, claim: Claim, is_answered: bool },
}

#[derive(Debug)]
pub struct Applicant {
    pub number: u64,
    pub visit: VisitId,
    start_s: f64,
    pub sample: Option<Sample>,
    decision: Decision,
    /// The gallery that `decision` is by, and the method that `sample` was made for.
    recogniser: Weak<Recogniser>,
    method: Method,
    tightened: bool,
    pub badge: Badge,
    /// When they had their verdict, on the crowd's clock.
    pub judged_s: f64,
    pub is_interrupted: bool,
    /// The ruling, which is final, and when it was made.
    pub ruling: Option<(Ruling, f64)>,
    pub is_counted_as_refused: bool,
    pub has_company_alert: bool,
}

impl Applicant {
    pub fn new(identification: &Identification, recogniser: &Arc<Recogniser>, now_s: f64) -> Self {
        Self {
            number: identification.number,
            visit: identification.visit,
            start_s: identification.start_s,
            sample: identification.sample.clone(),
            decision: identification.decision.clone(),
            recogniser: Arc::downgrade(recogniser),
            method: recogniser.params().method,
            tightened: false,
            badge: Badge::Awaited,
            judged_s: now_s,
            is_interrupted: false,
            ruling: None,
            is_counted_as_refused: false,
            has_company_alert: false,
        }
    }

    /// Judges the walk again, by the threshold for someone who keeps trying.
    pub fn tighten(&mut self, recogniser: &Arc<Recogniser>) {
        self.tightened = true;
        self.judge_again(recogniser);
    }

    /// Judges the walk again if the gallery has changed, since an id may have passed to someone else.
    pub fn follow_gallery(&mut self, recogniser: &Arc<Recogniser>) {
        if self.recogniser.as_ptr() != Arc::as_ptr(recogniser) {
            self.judge_again(recogniser);
        }
    }

    fn judge_again(&mut self, recogniser: &Arc<Recogniser>) {
        self.recogniser = Arc::downgrade(recogniser);
        if self.sample.take_if(|_| recogniser.params().method != self.method).is_some() {
            self.decision = Decision::refused(Reason::Interrupted);
        }
        let question = Question { claim: None, candidates: self.decision.candidates.len(), wary: self.tightened };
        if let Some(sample) = &self.sample {
            self.decision = recogniser.decide(sample, question);
        }
        if let Badge::Presented { swipe, claim: Claim::Verified, is_answered } = &self.badge {
            let claim = self.try_claim(swipe, recogniser);
            self.badge = Badge::Presented { swipe: swipe.clone(), claim, is_answered: *is_answered };
        }
    }

    /// What would come of this badge, if it were theirs.
    pub fn try_claim(&self, swipe: &Swipe, recogniser: &Recogniser) -> Claim {
        match &self.sample {
            _ if swipe.is_locked_out => Claim::LockedOut,
            Some(sample) => check_claim(recogniser, sample, &self.decision, &swipe.subject, self.tightened),
            None => Claim::Missing,
        }
    }

    /// Who they are. Where the badge `counts`, it can confirm a name that the walk alone could not, or rule one out.
    fn name(&self, badge_counts: bool, conditions: &Conditions) -> Result<&str, Reason> {
        let by_gait = self.decision.outcome.as_ref().map(|found| found.id.as_str()).map_err(|&reason| reason);
        let name = match &self.badge {
            Badge::Presented { swipe, claim: Claim::Verified, .. } if badge_counts => Ok(swipe.subject.as_str()),
            Badge::Presented { swipe, claim: Claim::Wrong, .. } if badge_counts => {
                by_gait.ok().filter(|id| *id != swipe.subject).ok_or(Reason::ClaimRejected)
            }
            _ => by_gait,
        };
        // The recogniser may still know someone who has just been erased.
        name.and_then(|id| if conditions.knows(id) { Ok(id) } else { Err(Reason::NoMatch) })
    }

    /// The walker as the rules see them.
    pub fn person(&self, progress: Progress, badge_counts: bool, conditions: &Conditions) -> Entrant {
        let name = self.name(badge_counts, conditions);
        let claim = match &self.badge {
            _ if !badge_counts => Claim::NotRequired,
            Badge::Awaited if self.sample.is_some() => Claim::Awaited,
            Badge::Awaited | Badge::Missed => Claim::Missing,
            Badge::Presented { claim, .. } => *claim,
        };
        let identity = name.map_or(Identity::Unknown, |id| Identity::Subject((conditions.standing)(id)));
        Entrant { identity, claim, progress }
    }

    /// Whether the door turned them away for not walking like anyone, or like the holder of their badge.
    pub fn was_rejected(&self) -> bool {
        let is_unmatched = matches!(self.decision.reason(), Some(Reason::NoMatch | Reason::CloseCandidates));
        match (&self.badge, self.ruling) {
            (_, None) => false,
            (Badge::Presented { claim: Claim::Wrong, .. }, _) => true,
            (_, Some((ruling, _))) => ruling == Ruling::Unidentified && is_unmatched,
        }
    }

    /// The record of the `ruling` on their `case`.
    pub fn passage(&self, case: &Case, ruling: Ruling, decided_s: f64, conditions: &Conditions) -> Passage {
        let withheld = if let Ruling::Withhold(why) = ruling { Some(why) } else { None };
        let mut alerts: Vec<_> = withheld.and_then(Withheld::concern).into_iter().collect();
        let is_crowded = case.has_uncleared_company() || case.is_uncleared_companion();
        for (applies, concern) in [(is_crowded, Concern::MultiplePeople), (self.is_locked_out(), Concern::LockedOut)] {
            if applies && ruling != Ruling::Admit && !alerts.contains(&concern) {
                alerts.push(concern);
            }
        }
        let badge_counts = case.walker.claim != Claim::NotRequired;
        let claimed = if let Badge::Presented { swipe, .. } = &self.badge { Some(swipe.subject.clone()) } else { None };
        let passage = Passage {
            start_s: Some(self.start_s),
            decided_s: Some(decided_s),
            claimed,
            admit: ruling == Ruling::Admit,
            withheld,
            tightened: self.tightened,
            alerts,
            candidates: self.decision.candidates.clone(),
            measures: self.sample.as_ref().map(Into::into).unwrap_or_default(),
            ..Passage::new(self.name(badge_counts, conditions).map(str::to_owned))
        };
        passage.without(|id| !conditions.knows(id))
    }

    fn is_locked_out(&self) -> bool {
        matches!(self.badge, Badge::Presented { claim: Claim::LockedOut, .. })
    }

    /// What is wrong with their badge in itself, whoever else is at the door.
    pub fn denial(&self, conditions: &Conditions) -> Option<Denial> {
        let Badge::Presented { swipe, claim, .. } = &self.badge else { return None };
        match claim {
            Claim::LockedOut => Some(Denial::LockedOut),
            Claim::Missing => Some(Denial::Walk(self.decision.reason().unwrap_or(Reason::Interrupted))),
            _ if (conditions.standing)(&swipe.subject) != Standing::Active => Some(Denial::NotAllowed),
            Claim::Wrong => Some(Denial::Walk(Reason::ClaimRejected)),
            _ => None,
        }
    }
}
