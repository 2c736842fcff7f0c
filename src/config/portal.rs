//! `[portal]`: how and where people walk.

use gait_core::admission::CompanyRule;
use gait_core::pipeline::Settings;
use gait_core::scene::{Area, DoorPlace, Doorway, Lane};
use gait_core::walker::WalkKind;
use serde::Deserialize;

/// The `[portal]` section.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Portal {
    /// Towards the sensor, or in place.
    pub walk: WalkKind,
    /// `[portal.lane]`: the edges of the lane, and the range over which gait is measured.
    pub lane: Lane,
    /// `[portal.door]`: where the door is, unless at the sensor.
    pub door: Option<DoorPlace>,
    /// `[[portal.ignore]]`: where people are no one's company.
    pub ignore: Vec<Area>,
    /// Whether company that is not cleared keeps the door shut.
    pub company: CompanyRule,
}

impl Portal {
    /// What a pipeline needs to watch this portal.
    pub fn settings(&self) -> Settings {
        let doorway = Doorway { door: self.door, ignored: self.ignore.clone() };
        Settings { walk: self.walk, lane: self.lane, doorway, ..Settings::default() }
    }

    pub(super) fn check(&self) -> Result<(), String> {
        self.lane.check().map_err(|error| format!("[portal.lane] {error}"))?;
        self.settings().doorway.check(&self.lane).map_err(|error| error.to_string())
    }
}
