//! Runs a recording through a pipeline at full speed.

use crate::pipeline::{Event, Passage, Pipeline};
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

/// The events of a simulated scene, from its first frame to its end.
pub fn events(scene: &Scene, pipeline: &mut Pipeline) -> Vec<Event> {
    let (mut frames, mut events) = (scene.frames(), Vec::new());
    while let Some(frame) = frames.advance() {
        events.extend(pipeline.push(frame));
    }
    events.extend(pipeline.finish());
    events
}

/// The passages among them.
pub fn passages(scene: &Scene, mut pipeline: Pipeline) -> Vec<Passage> {
    events(scene, &mut pipeline).into_iter().filter_map(Event::into_passage).collect()
}
