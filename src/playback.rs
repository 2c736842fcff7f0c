//! Runs a recording through a pipeline at full speed.

use crate::pipeline::{Event, Pipeline};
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
