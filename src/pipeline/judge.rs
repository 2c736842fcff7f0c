//! Turning a visit into a passage.

use std::sync::Arc;

use super::retries::Retries;
use super::visit::{IN_PLACE_CYCLES, Look, Stage, Visit};
use super::{Alert, Concern, Event, Passage, Settings, Timings};
use crate::recognition::{Decision, Method, Question, Reason, Recogniser, Sample, Verdict};
use crate::walker::{Darkroom, WalkKind};

/// Everything that looking at a walk needs, and the events that come of it.
#[derive(Debug)]
pub struct Judge {
    pub settings: Settings,
    pub recogniser: Arc<Recogniser>,
    pub darkroom: Darkroom,
    pub timings: Timings,
    pub events: Vec<Event>,
    pub passages: u64,
    pub retries: Retries,
}

impl Judge {
    pub fn new(settings: Settings, recogniser: Arc<Recogniser>) -> Self {
        let (darkroom, timings, retries) = Default::default();
        Self { settings, recogniser, darkroom, timings, events: Vec::new(), passages: 0, retries }
    }

    /// Looks at the walk so far, and reports it if that settles it.
    pub fn look(&mut self, visit: &mut Visit, look: Look) {
        let in_place = self.settings.walk == WalkKind::InPlace;
        // The paper's methods compare whole walks, and with no one enrolled nothing can be conclusive.
        let by_paper = self.recogniser.params().method != Method::Fused;
        let wants_all = self.settings.whole_walks || by_paper || self.recogniser.subjects().len() == 0;
        if look == Look::Early && wants_all && !in_place {
            return;
        }
        let timed = self.settings.timed;
        let walk = super::time(timed, &mut self.timings.walker, || visit.footage.develop(&mut self.darkroom));
        let sample = super::time(timed, &mut self.timings.gait, || Sample::of(walk, self.recogniser.params().method));
        let sample = match sample {
            Ok(sample) => sample,
            Err(reason) => {
                // More frames mend every shortfall but a low rate.
                if (look == Look::Last || (look == Look::Due && reason == Reason::LowFrameRate))
                    && visit.has_approached()
                {
                    self.refuse(visit, reason);
                }
                return;
            }
        };
        let question = Question {
            claim: self.settings.claim.as_deref(),
            candidates: self.settings.candidates,
            wary: self.retries.is_wary(visit.track.seen_s),
        };
        let decision = super::time(timed, &mut self.timings.recognition, || self.recogniser.decide(&sample, question));
        let conclusive = !wants_all && decision.outcome.as_ref().is_ok_and(|found| found.conclusive);
        if look == Look::Due && decision.in_doubt && !wants_all && !in_place {
            visit.stage = Stage::Doubting;
        } else if look != Look::Early || conclusive || (in_place && sample.cycles >= IN_PLACE_CYCLES) {
            self.report(visit, decision, Some(sample));
        }
    }

    /// Reports a walk as not acquired.
    pub fn refuse(&mut self, visit: &mut Visit, reason: Reason) {
        let reason = if visit.disturbed { Reason::Interrupted } else { reason };
        visit.footage.develop(&mut self.darkroom);
        self.report(visit, Decision { outcome: Err(reason), candidates: Vec::new(), in_doubt: false }, None);
    }

    /// Notes that the visitor has company, which before the verdict withholds admission and after it is an alert.
    pub fn accompany(&mut self, visit: &mut Visit, time_s: f64) {
        if let (false, Stage::Judged { passage }) = (visit.accompanied, visit.stage) {
            self.events.push(Event::Alert(Alert { passage, reason: Concern::MultiplePeople, time_s }));
        }
        visit.accompanied = true;
    }

    fn report(&mut self, visit: &mut Visit, decision: Decision, sample: Option<Sample>) {
        self.passages += 1;
        visit.stage = Stage::Judged { passage: self.passages };
        let reason = decision.outcome.as_ref().err().copied();
        let decided_s = visit.track.seen_s;
        self.events.push(Event::Passage(Box::new(Passage {
            number: self.passages,
            track: visit.track.id,
            start_s: visit.start_s,
            decided_s,
            verdict: reason.map_or(Verdict::Identified, Reason::verdict),
            reason,
            admit: decision.outcome.as_ref().is_ok_and(|found| found.may_enter) && !visit.accompanied,
            subject: decision.outcome.ok().map(|found| found.id),
            alerts: visit.accompanied.then_some(Concern::MultiplePeople).into_iter().collect(),
            candidates: decision.candidates,
            cycles: sample.as_ref().map(|sample| sample.cycles),
            cycle_s: sample.as_ref().map(|sample| sample.cycle_s),
            speed_m_s: sample.as_ref().and_then(|sample| sample.speed_m_s),
            height_m: sample.as_ref().and_then(|sample| sample.height_m),
            walk: visit.footage.take(&mut self.darkroom),
            sample,
        })));
        let rejected = matches!(reason, Some(Reason::NoMatch | Reason::ClaimRejected | Reason::CloseCandidates));
        if rejected && self.retries.reject(decided_s) {
            let alert = Alert { passage: self.passages, reason: Concern::RepeatedRejections, time_s: decided_s };
            self.events.push(Event::Alert(alert));
        }
    }
}
