//! Which Kinect to use, and how.

use std::path::PathBuf;
use std::time::Duration;

use freenect::{Library, MAX_TILT_DEG, Selector};
use serde::{Deserialize, Serialize};

use super::Fault;

/// The `[kinect]` section of the configuration.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct KinectSettings {
    /// The Kinect's serial number, for a computer with several.
    pub serial: Option<String>,
    /// The camera's place among the Kinects on the bus, from zero.
    pub index: Option<u8>,
    /// The libfreenect to load in place of the system's.
    pub library: Option<PathBuf>,
    /// The angle that the motor is set to on opening; positive looks up.
    pub tilt_deg: Option<f64>,
    /// Whether the LED shows each verdict.
    pub led: bool,
    /// How long a running stream may give no frame before it is restarted.
    pub watchdog_s: f64,
}

impl Default for KinectSettings {
    fn default() -> Self {
        Self { serial: None, index: None, library: None, tilt_deg: None, led: false, watchdog_s: 1.0 }
    }
}

impl KinectSettings {
    /// Says what is wrong with the settings, if anything.
    pub fn check(&self) -> Result<(), String> {
        if self.serial.is_some() && self.index.is_some() {
            Err("`serial` and `index` both choose the Kinect; keep one".into())
        } else if self.serial.as_deref().is_some_and(freenect::is_blank_serial) {
            Err("`serial` is blank or all zeros, which names no one Kinect; `gaitd doctor` shows the right one".into())
        } else if self.tilt_deg.is_some_and(|tilt| !(-MAX_TILT_DEG..=MAX_TILT_DEG).contains(&tilt)) {
            Err(format!("`tilt_deg` must be between -{MAX_TILT_DEG} and {MAX_TILT_DEG}"))
        } else if !(0.2..=20.0).contains(&self.watchdog_s) {
            Err("`watchdog_s` must be between 0.2 and 20".into())
        } else {
            Ok(())
        }
    }

    /// Whether the driver can be loaded. No device is touched.
    pub fn find_library(&self) -> Result<(), Fault> {
        Ok(Library::load(self.library.as_deref()).map(drop)?)
    }

    pub(super) fn selector(&self) -> Selector {
        self.serial.clone().map_or(Selector::Index(self.index.unwrap_or(0)), Selector::Serial)
    }

    pub(super) fn needs_motor(&self) -> bool {
        self.led || self.tilt_deg.is_some()
    }

    pub(super) fn watchdog(&self) -> Duration {
        Duration::from_secs_f64(self.watchdog_s)
    }
}
