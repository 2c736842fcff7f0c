//! Runs a simulated scene through a pipeline.

use gait_core::pipeline::{Event, Identification, Pipeline};

use crate::Scene;

/// Pushes every frame and then finishes. `watch` is shown the events of each frame, and last those of the ending.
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
