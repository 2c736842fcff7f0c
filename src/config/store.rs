//! `[store]` and `[log]`: what is kept in the state folder.

use std::path::PathBuf;

use jiff::SignedDuration;
use serde::Deserialize;

const MAX_RETENTION_DAYS: u32 = 3660;

/// The `[store]` section.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StoreSection {
    /// The key's file, when it is not to be in the state folder.
    pub key_file: Option<PathBuf>,
}

/// The `[log]` section.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Log {
    /// How long a passage is kept. Zero keeps no log.
    pub retention_days: u32,
    /// Whether a passage that identifies no one keeps its candidates and body measures, in the log and the outputs.
    pub stranger_details: bool,
}

impl Default for Log {
    fn default() -> Self {
        Self { retention_days: 30, stranger_details: false }
    }
}

impl Log {
    /// How long a passage is kept.
    pub fn retention(&self) -> SignedDuration {
        gait_store::retention(self.retention_days)
    }

    pub(super) fn check(&self) -> Result<(), String> {
        match self.retention_days {
            0..=MAX_RETENTION_DAYS => Ok(()),
            days => Err(format!("[log] `retention_days` is {days}; it must be from 0 to {MAX_RETENTION_DAYS}")),
        }
    }
}
