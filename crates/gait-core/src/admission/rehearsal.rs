//! Admission in a replay, where a badge comes with the recording and not from a reader.

use super::{Conditions, Controller, Event, Policy};
use crate::pipeline::{self, Pipeline};

/// A door at which a recording or a scene is played, with the badge that comes with it.
pub struct Rehearsal {
    controller: Controller,
    /// Whose badge is presented, and to how many more walkers.
    badge: Option<(String, usize)>,
}

impl Rehearsal {
    /// A door at which no badge is presented.
    pub fn new(policy: Policy) -> Self {
        Self { controller: Controller::new(policy), badge: None }
    }

    /// A door that requires a badge, at which so many walkers in turn present that of `subject` as they arrive.
    pub fn with_badge(mut policy: Policy, subject: &str, walkers: usize) -> Self {
        policy.badge.required = true;
        policy.badge.before_s = u32::MAX;
        Self { controller: Controller::new(policy), badge: Some((subject.to_owned(), walkers)) }
    }

    /// As [`Controller::update`].
    pub fn update(&mut self, pipeline: &Pipeline, found: &[pipeline::Event], conditions: &Conditions) -> Vec<Event> {
        if let Some((subject, left @ 1..)) = &mut self.badge
            && !self.controller.has_claim()
        {
            self.controller.claim(subject, false);
            *left -= 1;
        }
        self.controller.update(pipeline, found, conditions)
    }
}
