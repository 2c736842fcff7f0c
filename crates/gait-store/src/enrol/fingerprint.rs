//! Telling whether a recording has changed since it was enrolled.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use sha2::{Digest, Sha256};

use crate::{RecordingStamp, StoreConfig};

/// A recording's frames are in its folder, or in one inside it.
const FOLDER_DEPTH: usize = 2;

/// Tells whether a recording has changed without reading it, as `make` does.
pub(super) fn footage_of(config: &StoreConfig, path: &Path) -> RecordingStamp {
    let mut hash = Sha256::new();
    hash.update(serde_json::json!([config.pipeline.walk, config.pipeline.lane]).to_string());
    hash_files(&mut hash, path, FOLDER_DEPTH);
    let fingerprint = BASE64_URL_SAFE_NO_PAD.encode(&hash.finalize()[..12]);
    RecordingStamp { path: path.strip_prefix(config.folder()).unwrap_or(path).to_owned(), fingerprint }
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
