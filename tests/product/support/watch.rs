//! Simulated scenes through the pipeline, with no files between.

use gaitd::pipeline::{Event, Passage, Pipeline};
use gaitd::simulate::Scene;

/// The events of a whole scene.
pub fn watch(scene: &Scene, pipeline: &mut Pipeline) -> Vec<Event> {
    let (mut frames, mut events) = (scene.frames(), Vec::new());
    while let Some(frame) = frames.advance() {
        events.extend(pipeline.push(frame));
    }
    events.extend(pipeline.finish());
    events
}

pub fn passages(events: Vec<Event>) -> Vec<Passage> {
    events
        .into_iter()
        .filter_map(|event| if let Event::Passage(passage) = event { Some(*passage) } else { None })
        .collect()
}
