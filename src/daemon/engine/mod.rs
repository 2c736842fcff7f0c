//! The frame path: the way in to the core, and the two threads that feed it and carry out its actions.

mod link;
mod threads;

pub(super) use link::{CoreEnds, Engine};
pub(super) use threads::{read_source, run_core};

use super::core::DoorSettings;
use crate::config::{Config, SourceKind};

/// All that the core needs of a configuration. The door's name may be the computer's, which takes a system call.
pub(super) fn door_settings(config: &Config) -> DoorSettings {
    DoorSettings {
        name: config.door_name(),
        is_live: config.source.kind == SourceKind::Kinect,
        pipeline: config.portal.settings(),
        policy: config.policy(),
        stranger_details: config.log.stranger_details,
        is_learning: config.learning.enabled,
    }
}
