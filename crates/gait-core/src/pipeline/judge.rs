//! Turning a visit into an identification.

use std::sync::Arc;

use super::visit::{IN_PLACE_CYCLES, Look, Stage, Visit};
use super::{Event, Identification, Settings, Timings, VisitId};
use crate::recognition::{Decision, Method, Question, Reason, Recogniser, Sample};
use crate::walker::{SurfaceBuilder, WalkKind};

/// Everything that looking at a walk needs, and the events that come of it.
#[derive(Debug)]
pub struct Judge {
    pub settings: Settings,
    pub recogniser: Arc<Recogniser>,
    pub builder: SurfaceBuilder,
    pub timings: Timings,
    pub events: Vec<Event>,
    pub judged: u64,
}

impl Judge {
    pub fn new(settings: Settings, recogniser: Arc<Recogniser>) -> Self {
        Self {
            settings,
            recogniser,
            builder: SurfaceBuilder::default(),
            timings: Timings::default(),
            events: Vec::new(),
            judged: 0,
        }
    }

    /// Looks at the walk so far, and reports it if that settles it.
    pub fn look(&mut self, visit: &mut Visit, look: Look) {
        let in_place = self.settings.walk == WalkKind::InPlace;
        // The paper's methods compare whole walks, and with no one enrolled nothing can be conclusive.
        let by_paper = self.recogniser.params().method != Method::Fused;
        let wants_all = self.settings.whole_walks || by_paper || self.recogniser.subjects().len() == 0;
        if (look == Look::Early && wants_all && !in_place) || (look == Look::Halted && self.settings.whole_walks) {
            return;
        }
        let stopwatch = self.settings.stopwatch;
        let walk = super::time(stopwatch, &mut self.timings.walker, || visit.crops.build_surfaces(&mut self.builder));
        let sample =
            super::time(stopwatch, &mut self.timings.gait, || Sample::of(walk, self.recogniser.params().method));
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
        let question = Question { candidates: self.settings.candidates, ..Question::default() };
        let decision =
            super::time(stopwatch, &mut self.timings.recognition, || self.recogniser.decide(&sample, question));
        let conclusive = !wants_all && decision.outcome.as_ref().is_ok_and(|found| found.conclusive);
        let is_settled = match look {
            Look::Early => conclusive || (in_place && sample.cycles >= IN_PLACE_CYCLES),
            Look::Halted => decision.outcome.is_ok(),
            Look::Due | Look::Last => true,
        };
        let wants_more = self.settings.whole_walks || (decision.in_doubt && !wants_all);
        if look == Look::Due && wants_more && !in_place {
            visit.stage = Stage::Overdue;
        } else if is_settled {
            self.report(visit, decision, Some(sample));
        }
    }

    /// Reports a walk as not acquired.
    pub fn refuse(&mut self, visit: &mut Visit, reason: Reason) {
        let reason = if visit.disturbed { Reason::Interrupted } else { reason };
        visit.crops.build_surfaces(&mut self.builder);
        self.report(visit, Decision::refused(reason), None);
    }

    /// Notes whether the visitor has company. Company that shows only after the verdict is an event of its own.
    pub fn note_company(&mut self, visit: &mut Visit, is_accompanied: bool) {
        if let (true, false, Stage::Judged { number }) = (is_accompanied, visit.accompanied, visit.stage) {
            self.events.push(Event::Accompanied(number));
        }
        visit.accompanied |= is_accompanied;
    }

    fn report(&mut self, visit: &mut Visit, decision: Decision, sample: Option<Sample>) {
        self.judged += 1;
        visit.stage = Stage::Judged { number: self.judged };
        self.events.push(Event::Judged(Box::new(Identification {
            number: self.judged,
            visit: VisitId::of(&visit.track),
            start_s: visit.start_s,
            decision,
            accompanied: visit.accompanied,
            walk: visit.crops.take(&mut self.builder),
            sample,
        })));
    }
}
