//! A small, safe binding to libfreenect: the Kinect v1's depth stream, calibration, tilt and LED.
//!
//! No published binding fits: `freenectrs` can crash from safe code and overwrites frames that it has lent out.
//! This one also opens the library at run time, so a machine without libfreenect still builds, tests and replays.
//!
//! libfreenect can hang or crash when a device misbehaves. A program that must outlast that should use this crate
//! from a child process.
//!
//! ```no_run
//! let library = freenect::Library::load(None)?;
//! let mut device = freenect::KinectDevice::open(&library, &freenect::Selector::Index(0), freenect::Parts::Camera)?;
//! device.start_depth()?;
//! if let Some(frame) = device.poll()? {
//!     println!("{} at the centre", frame.raw[240 * freenect::WIDTH + 320]);
//! }
//! # Ok::<(), freenect::Error>(())
//! ```
#![allow(unsafe_code)]

mod bus;
mod context;
mod device;
mod ffi;
pub mod packets;

pub use bus::is_blank_serial;
pub use device::{DepthFrame, FactoryCalibration, KinectDevice, Led, Parts, Selector};
pub use ffi::Library;

/// Columns in a depth frame.
pub const WIDTH: usize = 640;
/// Rows in a depth frame.
pub const HEIGHT: usize = 480;
/// The raw value of a pixel that has no reading.
pub const NO_READING: u16 = 2047;
/// How far the motor tilts, either way from level.
pub const MAX_TILT_DEG: f64 = 31.0;

/// Why the library or a device could not be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The shared library is missing, or is not libfreenect.
    #[error("cannot load libfreenect: {0}")]
    Load(String),
    /// No camera on the bus answers to the selector.
    #[error("no Kinect {0} is connected")]
    NotFound(Selector),
    /// No camera is known to have this serial number, but one whose number cannot be read might.
    #[error("no Kinect with serial number {0} was found, but one is connected whose number this user may not read")]
    Unreadable(String),
    /// A call into the library failed.
    #[error("cannot {action}: {cause}")]
    Call {
        /// What was being done.
        action: &'static str,
        /// What the library logged meanwhile, or else the code that it returned.
        cause: String,
    },
}
