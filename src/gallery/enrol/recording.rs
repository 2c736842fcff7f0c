//! From one recording to the walks in it that may be enrolled.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use sha2::{Digest, Sha256};

use crate::config::Config;
use crate::gallery::Footage;
use crate::pipeline::{Event, Identification, Pipeline, Settings};
use crate::recognition::{Reason, Recogniser, Sample};
use crate::source::{Fault, Recording, SourceError};
use crate::walker::Walk;

/// A recording's frames are in its folder, or in one inside it.
const FOLDER_DEPTH: usize = 2;

/// Why a recording enrols nothing.
pub(crate) enum Unusable {
    /// It was read, and has no walk to enrol.
    NoWalk(String),
    Unreadable(SourceError),
}

/// Why a walk cannot be enrolled.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(in crate::gallery) enum Unfit {
    #[error("someone else was walking close by; walk alone")]
    NotAlone,
    #[error(transparent)]
    NotAcquired(Reason),
}

/// The sample of a walk that may be enrolled.
pub(in crate::gallery) fn usable(walked: &Identification) -> Result<&Sample, Unfit> {
    if walked.accompanied {
        return Err(Unfit::NotAlone);
    }
    walked.sample.as_ref().ok_or(Unfit::NotAcquired(walked.decision.reason().unwrap_or(Reason::TooFewCycles)))
}

/// What `keep` makes of each lone walker's usable passage. Each walk is let go as soon as it has been seen.
pub(crate) fn walks_in<W>(path: &Path, config: &Config, keep: fn(&Walk, Sample) -> W) -> Result<Vec<W>, Unusable> {
    let mut recording = Recording::open(path).map_err(|error| match error {
        // A glob may take in the notes that lie beside the recordings.
        SourceError::File { fault: fault @ Fault::UnknownFormat, .. } => Unusable::NoWalk(format!("it {fault}")),
        error => Unusable::Unreadable(error),
    })?;
    let settings = Settings { whole_walks: true, ..config.portal.settings() };
    let mut pipeline = Pipeline::new(settings, Arc::new(Recogniser::fit(config.recognition, Vec::new())));
    let mut passages = Vec::new();
    let mut take = |event| match event {
        Event::Judged(walked) => {
            passages.push((walked.number, usable(&walked).map(|sample| keep(&walked.walk, sample.clone()))));
        }
        Event::Accompanied(accompanied) => {
            let accompanied = passages.iter_mut().filter(|(number, _)| *number == accompanied);
            accompanied.for_each(|(_, walk)| *walk = Err(Unfit::NotAlone));
        }
        Event::Interrupted | Event::Ended => {}
    };
    while let Some(frame) = recording.next_frame().map_err(Unusable::Unreadable)? {
        pipeline.push(frame).into_iter().for_each(&mut take);
    }
    pipeline.finish().into_iter().for_each(&mut take);

    let unfit = passages.iter().find_map(|(_, walk)| walk.as_ref().err().copied());
    let walks: Vec<W> = passages.into_iter().filter_map(|(_, walk)| walk.ok()).collect();
    if walks.is_empty() {
        return Err(Unusable::NoWalk(unfit.map_or(pipeline.summary().to_string(), |unfit| unfit.to_string())));
    }
    Ok(walks)
}

/// Tells whether a recording has changed without reading it, as `make` does.
pub(super) fn footage_of(config: &Config, path: &Path) -> Footage {
    let mut hash = Sha256::new();
    hash.update(serde_json::json!([config.portal.walk, config.portal.lane]).to_string());
    hash_files(&mut hash, path, FOLDER_DEPTH);
    let fingerprint = BASE64_URL_SAFE_NO_PAD.encode(&hash.finalize()[..12]);
    Footage { path: path.strip_prefix(config.folder()).unwrap_or(path).to_owned(), fingerprint }
}

/// What cannot be listed is left out here, and reported when the recording is read.
fn hash_files(hash: &mut Sha256, path: &Path, depth: usize) {
    match path.metadata() {
        Ok(file) if file.is_file() => {
            [file.size() as i64, file.mtime(), file.mtime_nsec()].iter().for_each(|n| hash.update(n.to_le_bytes()));
        }
        Ok(_) if depth > 0 => {
            let mut names: Vec<_> = fs::read_dir(path).into_iter().flatten().flatten().map(|e| e.file_name()).collect();
            names.sort();
            for name in names {
                hash.update(name.as_encoded_bytes());
                hash_files(hash, &path.join(name), depth - 1);
            }
        }
        _ => {}
    }
}
