//! Where depth frames come from: recordings and live sensors. It also reads the other files that people name.
//!
//! [`Recording`] reads every format, and a [`FrameWriter`] writes one. See `docs/recordings.md`.

mod ahead;
mod bag;
pub mod cpu_time;
pub mod disparity;
mod error;
mod fakenect;
mod folder;
mod frame_files;
mod image;
mod index;
pub mod input;
pub mod kinect;
mod limits;
mod names;
mod npy;
mod pattern;
pub mod playback;
mod recording;
mod settings;
pub mod toml_file;
mod writer;

pub use bag::McapWriter;
pub use error::{FileFault, SourceError};
pub use fakenect::FakenectWriter;
pub use folder::PngFolderWriter;
pub use image::checked_size;
pub use names::{natural_order, recordings_in};
pub use pattern::Pattern;
pub use recording::{Format, Recording};
pub use writer::FrameWriter;
