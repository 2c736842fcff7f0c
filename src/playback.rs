//! Runs a recording through a pipeline at full speed.

use crate::admission::{self, Conditions, Controller, Policy};
use crate::pipeline::{Event, Identification, Pipeline};
use crate::simulate::Scene;
use crate::source::{Frame, Recording, SourceError};

/// Pushes every frame and then finishes. `watch` is shown each frame with the events that it caused, and last the events
/// of the ending, with no frame.
pub fn play<E: From<SourceError>>(
    recording: &mut Recording,
    pipeline: &mut Pipeline,
    mut watch: impl FnMut(&Pipeline, Option<&Frame>, Vec<Event>) -> Result<(), E>,
) -> Result<(), E> {
    while let Some(frame) = recording.next_frame()? {
        let events = pipeline.push(frame);
        watch(pipeline, Some(frame), events)?;
    }
    let events = pipeline.finish();
    watch(pipeline, None, events)
}

/// The same for a simulated scene.
pub fn stage(scene: &Scene, pipeline: &mut Pipeline, mut watch: impl FnMut(&Pipeline, Vec<Event>)) {
    let mut frames = scene.frames();
    while let Some(frame) = frames.advance() {
        let events = pipeline.push(frame);
        watch(pipeline, events);
    }
    let events = pipeline.finish();
    watch(pipeline, events);
}

/// The walks of a simulated scene, each with its verdict.
pub fn walks(scene: &Scene, pipeline: &mut Pipeline) -> Vec<Identification> {
    let mut walks = Vec::new();
    stage(scene, pipeline, |_, events| walks.extend(events.into_iter().filter_map(Event::into_identification)));
    walks
}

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
    pub fn update(&mut self, pipeline: &Pipeline, found: &[Event], conditions: &Conditions) -> Vec<admission::Event> {
        if let Some((subject, left @ 1..)) = &mut self.badge
            && !self.controller.has_claim()
        {
            self.controller.claim(subject, false);
            *left -= 1;
        }
        self.controller.update(pipeline, found, conditions)
    }
}
