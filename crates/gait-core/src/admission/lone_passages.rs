//! Picking out the passages that a door may learn from: one person, let in or verified by badge, with nothing amiss.

use super::controller::OPEN_S;
use super::{Answer, Event, NumberedPassage};
use crate::pipeline::{self, Identification, Pipeline, VisitId};
use crate::recognition::Sample;
use crate::walker::Walk;

/// The walk of a subject who came alone. It is as sensitive as a template.
#[derive(Debug, Clone, PartialEq)]
pub struct LonePassage {
    /// Who the door took them for.
    pub subject: String,
    /// Whether that subject's badge came with the walk, and was verified.
    pub has_badge: bool,
    /// The surfaces.
    pub walk: Walk,
    /// The features.
    pub sample: Sample,
}

/// Holds each lone walk until no alert can follow its passage.
#[derive(Debug, Default)]
pub struct LonePassages {
    held: Vec<Held>,
}

#[derive(Debug)]
struct Held {
    number: u64,
    visit: VisitId,
    walk: Walk,
    sample: Sample,
    /// Whom the passage admitted, and whose badge was verified.
    admitted: Option<String>,
    verified: Option<String>,
    /// When the later of its passage and its claim was settled, on the crowd's clock.
    settled_s: Option<f64>,
}

impl LonePassages {
    /// Takes in what `pipeline` has `found` and what the controller has then `decided`. Gives the passages that are over.
    pub fn update(&mut self, pipeline: &Pipeline, found: &[pipeline::Event], decided: &[Event]) -> Vec<LonePassage> {
        let crowd = pipeline.crowd();
        for event in found {
            match event {
                pipeline::Event::Judged(walked) => self.held.extend(Held::new(walked)),
                pipeline::Event::Accompanied(number) => self.held.retain(|held| held.number != *number),
                pipeline::Event::Interrupted => self.held.clear(),
                pipeline::Event::Ended => {}
            }
        }
        for event in decided {
            self.held.retain_mut(|held| held.survives(event, crowd.now_s()));
        }
        let has_ended = found.contains(&pipeline::Event::Ended);
        let is_over = |held: &mut Held| match held.settled_s {
            Some(settled_s) => has_ended || crowd.now_s() - settled_s > OPEN_S,
            None => has_ended || crowd.get(held.visit).is_none(),
        };
        self.held.extract_if(.., is_over).filter_map(Held::into_passage).collect()
    }
}

impl Held {
    fn new(walked: &Identification) -> Option<Self> {
        let sample = walked.enrollable().ok()?.clone();
        let Identification { number, visit, .. } = *walked;
        Some(Self { number, visit, walk: walked.walk.clone(), sample, admitted: None, verified: None, settled_s: None })
    }

    /// Notes what an event says of this walk. False if it rules the walk out.
    fn survives(&mut self, event: &Event, now_s: f64) -> bool {
        match event {
            Event::Passage(NumberedPassage { number, passage, .. }) if *number == self.number => {
                self.settled_s = Some(now_s);
                self.admitted = passage.subject.clone().filter(|_| passage.admit);
                passage.withheld.is_none() && passage.alerts.is_empty() && !passage.tightened
            }
            Event::Claim(Answer { walk, claimed, outcome, .. }) if *walk == Some(self.number) => {
                self.settled_s = self.settled_s.map(|_| now_s);
                self.verified.clone_from(claimed);
                outcome.is_ok()
            }
            Event::Alert(alert) => alert.passage != Some(self.number),
            Event::Passage(_) | Event::Claim(_) => true,
        }
    }

    fn into_passage(self) -> Option<LonePassage> {
        self.settled_s?;
        let has_badge = self.verified.is_some();
        Some(LonePassage { subject: self.verified.or(self.admitted)?, has_badge, walk: self.walk, sample: self.sample })
    }
}
