//! Depth frames, and the places they come from.
//!
//! [`Recording`] reads every format, and a [`FrameWriter`] writes one. See `docs/recordings.md`.

mod ahead;
mod bag;
pub mod disparity;
mod error;
mod fakenect;
mod folder;
mod frame;
mod frame_files;
mod image;
mod index;
pub mod kinect;
mod names;
mod npy;
mod recording;
mod settings;
mod writer;

pub use bag::McapWriter;
pub use error::{Fault, SourceError};
pub use fakenect::FakenectWriter;
pub use folder::PngFolderWriter;
pub use frame::{Frame, Intrinsics};
pub(crate) use image::checked_size;
pub use names::{natural_order, recordings_in};
pub use recording::{Format, Recording};
pub use writer::FrameWriter;
