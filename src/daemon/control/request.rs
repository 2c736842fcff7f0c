//! The messages with which an exchange over the control socket begins.

use serde::{Deserialize, Serialize};

use crate::daemon::gallery::GalleryRequest;

/// What a command asks of the daemon.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// Answered with a [`Status`](crate::daemon::Status).
    Status,
    /// Answered with the path of the configuration file that the daemon was started with.
    ConfigPath,
    /// Answered with a [`DoorTime`](gait_store::clock::DoorTime).
    Time {
        /// Whether the operator vouches for the computer's date.
        confirm: bool,
    },
    /// Answered with a [`DoorStatus`](crate::daemon::site::DoorStatus) for each door of the site.
    Doors,
    /// Reads the configuration again. Answered with a [`Report`](gait_store::Report) once it is in force.
    Reload,
    /// Answered with frames until either end stops. See [`Tap`](crate::daemon::Tap).
    Frames,
    /// Answered with a [`TrialResult`](crate::daemon::outputs::TrialResult) for each output tried.
    TryOutputs(crate::daemon::outputs::OutputTest),
    /// Answered with a token or a link.
    Http(crate::daemon::http::HttpRequest),
    /// Answered as each kind says.
    Gallery(GalleryRequest),
}
