//! Telling the person who is being recorded from whoever else comes by.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gait_core::Label;
use gait_core::recognition::screening::{Doubt, Offer, screen_sitting};
use gait_core::recognition::{Enrolled, Recogniser, Sample};
use gait_source::playback::walks_in;
use gait_store::{Preview, StoreConfig};

use crate::cli::enroll;

/// What is known beforehand of the person, and of everyone else.
pub struct Screen {
    gallery: Arc<Recogniser>,
    /// Empty for someone who has no id yet.
    id: String,
    trusted: Vec<Sample>,
}

impl Screen {
    /// The person is `subject`, or else the one whose entry lists `folder` or whose id is its name.
    pub fn new(folder: &Path, config: &StoreConfig, subject: Option<&Label>) -> Self {
        let preview = gait_store::preview(config, &enroll::progress()).map(|(preview, _)| preview);
        let preview = preview.unwrap_or_else(|error| {
            tracing::warn!("the walks are compared with each other, but not with the people who are enrolled: {error}");
            Preview::default()
        });
        let id = subject.map(Label::to_string).or_else(|| owner_of(folder, config)).unwrap_or_default();
        let mut screen = Self { trusted: preview.samples_of(&id), gallery: preview.recogniser, id };
        if screen.trusted.is_empty() {
            let earlier = walks_already_in(folder, config);
            let doubts = screen.doubts(earlier.iter().collect());
            let sound = earlier.into_iter().zip(doubts).filter(|(_, doubt)| doubt.is_none());
            screen.trusted = sound.map(|(walk, _)| walk).collect();
        }
        screen
    }

    /// The doubt about each of these walks, if there is one.
    pub fn doubts(&self, offered: Vec<&Sample>) -> Vec<Option<Doubt>> {
        screen_sitting(&self.gallery, &Offer { id: &self.id, trusted: self.trusted.iter().collect(), offered })
    }
}

/// The path of the walk with this number in a folder of passages.
pub fn walk_path(folder: &Path, number: usize) -> PathBuf {
    folder.join(format!("walk-{number:03}.mcap"))
}

fn owner_of(folder: &Path, config: &StoreConfig) -> Option<String> {
    let real = folder.canonicalize().ok()?;
    let spellings = [walk_path(&real, 1), walk_path(&std::path::absolute(folder).ok()?, 1)];
    let lister = config
        .subjects
        .iter()
        .find(|entry| entry.recordings.iter().any(|pattern| spellings.iter().any(|path| pattern.covers(path))));
    lister.map(|entry| entry.id.to_string()).or_else(|| Some(real.file_name()?.to_str()?.to_owned()))
}

/// The walks of the folder's first few recordings, which say whose folder it is.
fn walks_already_in(folder: &Path, config: &StoreConfig) -> Vec<Sample> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "mcap"));
    paths.sort();
    paths.truncate(Enrolled::RECOMMENDED_WALKS);
    let walks = |path: &PathBuf| walks_in(path, &config.pipeline, config.recognition, |_, sample| sample).ok();
    paths.iter().filter_map(walks).flatten().collect()
}
