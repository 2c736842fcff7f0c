//! Runs a recording through a pipeline at full speed.

use std::path::Path;
use std::sync::Arc;

use gait_core::Frame;
use gait_core::pipeline::{Event, Pipeline, Settings, Unfit};
use gait_core::recognition::{Params, Recogniser, Sample};
use gait_core::walker::Walk;

use crate::{FileFault, Recording, SourceError};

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

/// Why a recording enrols nothing.
pub enum Unusable {
    /// It was read, and has no walk to enrol.
    NoWalk(String),
    /// It could not be read.
    Unreadable(SourceError),
}

/// What `keep` makes of each lone walker's usable passage. Each walk is let go as soon as it has been seen.
pub fn walks_in<W>(
    path: &Path,
    settings: &Settings,
    params: Params,
    keep: fn(&Walk, Sample) -> W,
) -> Result<Vec<W>, Unusable> {
    let mut recording = Recording::open(path).map_err(|error| match error {
        // A glob may take in the notes that lie beside the recordings.
        SourceError::File { fault: fault @ FileFault::UnknownFormat, .. } => Unusable::NoWalk(format!("it {fault}")),
        error => Unusable::Unreadable(error),
    })?;
    let settings = Settings { whole_walks: true, ..settings.clone() };
    let mut pipeline = Pipeline::new(settings, Arc::new(Recogniser::fit(params, Vec::new())));
    let mut passages = Vec::new();
    let mut take = |event| match event {
        Event::Judged(walked) => {
            passages.push((walked.number, walked.enrollable().map(|sample| keep(&walked.walk, sample.clone()))));
        }
        Event::Accompanied(accompanied) => {
            let accompanied = passages.iter_mut().filter(|(number, _)| *number == accompanied);
            accompanied.for_each(|(_, walk)| *walk = Err(Unfit::NotAlone));
        }
        Event::Interrupted | Event::Ended => {}
    };
    let played = play(&mut recording, &mut pipeline, |_, _, events| {
        events.into_iter().for_each(&mut take);
        Ok(())
    });
    played.map_err(Unusable::Unreadable)?;

    let unfit = passages.iter().find_map(|(_, walk)| walk.as_ref().err().copied());
    let walks: Vec<W> = passages.into_iter().filter_map(|(_, walk)| walk.ok()).collect();
    if walks.is_empty() {
        return Err(Unusable::NoWalk(unfit.map_or(pipeline.summary().to_string(), |unfit| unfit.to_string())));
    }
    Ok(walks)
}
