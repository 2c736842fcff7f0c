//! What a config file says to the store.

use std::path::{Path, PathBuf};

use gait_core::Label;
use gait_core::pipeline::Settings;
use gait_core::recognition::Params;
use gait_source::Pattern;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

/// Where the store is, and whom to enrol in it. Its paths are absolute.
#[derive(Debug, Clone, Default)]
pub struct StoreConfig {
    /// The file that this came from, which is the origin of its subjects.
    pub path: PathBuf,
    /// The folder of the store.
    pub state_dir: PathBuf,
    /// The key's file, when it is not to be in that folder.
    pub key_file: Option<PathBuf>,
    /// The door's name, if it has been given one.
    pub door: Option<Label>,
    /// Whether the door is meant to share its gallery with a site.
    pub is_at_site: bool,
    /// How long a passage is kept. Zero keeps no log.
    pub retention_days: u32,
    /// How the walks in recordings are found.
    pub pipeline: Settings,
    /// How they are measured and compared.
    pub recognition: Params,
    /// The people to enrol.
    pub subjects: Vec<Entry>,
}

impl StoreConfig {
    /// The folder that holds the file.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }
}

/// The length of a retention that is given in days.
pub fn retention(days: u32) -> SignedDuration {
    SignedDuration::from_hours(24 * i64::from(days))
}

/// One `[[subject]]` entry.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    /// What events call the person.
    pub id: Label,
    /// What people call them.
    pub name: Option<Label>,
    /// Recordings of them walking alone.
    #[serde(default)]
    pub recordings: Vec<Pattern>,
    /// When false they are still recognised, but not admitted.
    #[serde(default = "enabled_by_default")]
    pub enabled: bool,
    /// From this moment they are not admitted.
    #[serde(default, deserialize_with = "crate::time::deserialize")]
    pub expires: Option<Timestamp>,
    /// Where the record of their consent is kept.
    pub consent: Option<Label>,
}

impl Entry {
    /// Whether it keeps the person out, now or later.
    pub fn restricts(&self) -> bool {
        !self.enabled || self.expires.is_some()
    }

    /// Whether that is all it does, so that it makes sense for someone who was enrolled in another way.
    pub fn only_restricts(&self) -> bool {
        self.restricts() && self.recordings.is_empty() && self.name.is_none() && self.consent.is_none()
    }
}

fn enabled_by_default() -> bool {
    true
}
