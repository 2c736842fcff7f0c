//! `[portal]`: how and where people walk.

use serde::Deserialize;

use crate::pipeline::Settings;
use crate::scene::Lane;
use crate::walker::WalkKind;

/// The `[portal]` section.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Portal {
    /// Towards the sensor, or in place.
    pub walk: WalkKind,
    /// `[portal.lane]`: the edges of the lane, and the range over which gait is measured.
    pub lane: Lane,
}

impl Portal {
    /// What a pipeline needs to watch this portal.
    pub fn settings(&self) -> Settings {
        Settings { walk: self.walk, lane: self.lane, ..Settings::default() }
    }

    pub(super) fn check(&self) -> Result<(), String> {
        self.lane.check().map_err(|error| format!("[portal.lane] {error}"))
    }
}
