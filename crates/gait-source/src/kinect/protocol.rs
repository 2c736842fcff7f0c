//! What the supervisor and the capture process say to each other, as one JSON value a line.
//!
//! The child reads its [`KinectSettings`](super::KinectSettings) and then [`Light`]s from standard input, and stops
//! when that closes. It writes [`ChildMessage`]s to standard output.

use std::io::{self, BufRead, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::disparity::Calibration;

/// Far above the longest line, which quotes the driver. A driver that has gone wrong can write anything to the pipe.
const MAX_LINE_BYTES: u64 = 64 << 10;

/// What the child says.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum ChildMessage {
    /// The device is open.
    Opened(KinectInfo),
    /// The frame's raw values follow the line.
    Frame {
        /// The device's clock.
        ticks: u32,
    },
    /// The child is giving up.
    Failed(Fault),
}

/// The Kinect that is open.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct KinectInfo {
    /// The Kinect's serial number, where the driver tells it.
    pub serial: Option<String>,
    /// The device's own calibration, where the driver tells it.
    pub calibration: Option<Calibration>,
    /// Why the tilt and LED do not work, if they were asked for.
    pub motor_fault: Option<String>,
}

/// What the LED shows for a few seconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Light {
    /// The walker was admitted.
    Green,
    /// The walker was not.
    Red,
}

/// Why no frames are coming.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum Fault {
    /// The driver is not installed.
    #[error(
        "{0}. Install the package libfreenect0.5 (on Debian 13, libfreenect0.5t64; on Fedora and Arch, libfreenect), \
         or set kinect.library"
    )]
    NoLibrary(String),
    /// The camera is not on the bus.
    #[error("{0}")]
    NotConnected(String),
    /// The driver reported an error.
    #[error("{0}")]
    Driver(String),
    /// The driver hung, or the stream went quiet.
    #[error("the Kinect sends no frames")]
    NoFrames,
    /// The capture process died, or could not be started.
    #[error("the capture process failed: {0}")]
    CaptureFailed(String),
}

impl Fault {
    /// The name of this kind of fault in events.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::NoLibrary(_) => "no_library",
            Self::NotConnected(_) => "not_connected",
            Self::Driver(_) => "driver_error",
            Self::NoFrames => "no_frames",
            Self::CaptureFailed(_) => "capture_failed",
        }
    }
}

impl From<freenect::Error> for Fault {
    fn from(error: freenect::Error) -> Self {
        match error {
            freenect::Error::Load(_) => Self::NoLibrary(error.to_string()),
            freenect::Error::NotFound(_) => Self::NotConnected(error.to_string()),
            freenect::Error::Unreadable(_) | freenect::Error::Call { .. } => Self::Driver(error.to_string()),
        }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::TimedOut => Self::NoFrames,
            _ => Self::CaptureFailed(error.to_string()),
        }
    }
}

/// The next message, or `None` if the pipe has closed.
pub fn receive<T: DeserializeOwned>(pipe: &mut impl BufRead) -> io::Result<Option<T>> {
    let mut line = Vec::new();
    match pipe.take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? {
        0 => Ok(None),
        _ => Ok(Some(serde_json::from_slice(&line)?)),
    }
}

/// Writes a message as one line.
pub fn send(pipe: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    pipe.write_all((serde_json::to_string(message)? + "\n").as_bytes())
}
