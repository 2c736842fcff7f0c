//! What can go wrong with a video.

use std::path::{Path, PathBuf};

/// A fault, and the file or folder that has it.
#[derive(Debug, thiserror::Error)]
#[error("{}: {fault}", path.display())]
pub struct Error {
    /// The file or folder.
    pub path: PathBuf,
    /// What is wrong with it.
    pub fault: VideoFault,
}

/// Why a video cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum VideoFault {
    /// The system refused.
    #[error("{0}")]
    Io(#[from] std::io::Error),
    /// The file cannot be opened.
    #[error(transparent)]
    Input(#[from] gait_source::input::InputError),
    /// A frame would not fit in memory.
    #[error("declares an image of over {0} pixels a side, or of over 256 MiB; scale it down, or replace it if damaged")]
    TooLarge(u32),
    /// An image does not decode.
    #[error("not a readable image: {0}; replace it, or take it out of the folder")]
    Image(#[from] image::ImageError),
    /// There is nothing to decode video with.
    #[error(
        "reading video needs the ffmpeg program, which is not on the PATH; install it (on Debian, `apt install ffmpeg`) or give a folder of images"
    )]
    NoFfmpeg,
    /// What `ffmpeg` said.
    #[error(
        "ffmpeg cannot read it as video: {0}; convert it to an MP4 of at most 8192 pixels a side, or give a folder of images"
    )]
    Video(String),
    /// Nothing to read.
    #[error("holds no frames; give a video, or a folder of PNG, JPEG, BMP or PNM images")]
    Empty,
    /// The size changes.
    #[error("is {}x{}, but the video is {}x{}; all its images must be of one size", found.0, found.1, expected.0, expected.1)]
    Size {
        /// This image's width and height.
        found: (u32, u32),
        /// Those of the others.
        expected: (u32, u32),
    },
    /// It would not fit in memory.
    #[error("is longer than {0} frames, the limit at its size; trim it to one walk")]
    TooLong(usize),
    /// No one walks.
    #[error("shows no one walking across the view; the camera must stand still and see the whole walker from the side")]
    NoWalker,
    /// The silhouettes do not meet.
    #[error(
        "its cameras' silhouettes enclose no body; there must be two or more, calibrated in metres, with the origin beneath the walker and z up"
    )]
    NoHull,
    /// Someone walks, but not for long enough.
    #[error("shows less than one whole gait cycle (two steps) with the walker fully in view and clear of long shadows")]
    TooFewCycles,
}

impl VideoFault {
    /// Names the file or folder at fault.
    pub fn at(self, path: &Path) -> Error {
        Error { path: path.to_owned(), fault: self }
    }
}
