//! A live Kinect, read through a supervised child process.
//!
//! libfreenect can hang, go quiet or crash, and a thread cannot be recovered from that. So the driver runs in a child
//! ([`capture`]), and [`Kinect`] replaces that child whenever frames stop.

mod child;
mod process;
pub mod protocol;
mod settings;
mod supervisor;
pub mod usb;

pub use child::capture;
pub use protocol::{Fault, KinectInfo, Light};
pub use settings::KinectSettings;
pub use supervisor::{Kinect, Reading};
