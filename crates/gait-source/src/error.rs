//! What can be wrong with a recording. Each message gives the cause and then the remedy.

use std::io;
use std::path::{Path, PathBuf};

use crate::input::InputError;
use crate::limits::MAX_SIDE;
use crate::toml_file::TomlError;

/// Why a recording, or one frame of it, cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum SourceError {
    #[error("{}: {fault}", path.display())]
    File { path: PathBuf, fault: FileFault },
    #[error("{}, line {line}: {fault}", path.display())]
    Line { path: PathBuf, line: usize, fault: FileFault },
    #[error(transparent)]
    Settings(#[from] TomlError),
}

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum FileFault {
    #[error("does not exist; check the path, or restore the file")]
    Missing,
    #[error("already exists, and is never overwritten; choose another name")]
    Exists,
    #[error("{0}; check the file's permissions and its disk")]
    Io(io::Error),
    #[error(transparent)]
    Input(InputError),
    #[error(
        "is not a recording; give a folder of 16-bit PNG or PGM files, a fakenect dump, or a .png, .pgm, .mcap or .npy file"
    )]
    UnknownFormat,
    #[error("holds no depth frames; give the folder that has the 16-bit PNG or PGM files themselves")]
    NoFrames,
    #[error("is truncated; copy it again from the original")]
    Truncated,
    #[error("is damaged ({0}); copy it again from the original")]
    Corrupt(String),
    #[error("is an 8-bit image, too coarse to hold depth; export the depth as 16-bit greyscale")]
    EightBit,
    #[error("is a colour image; export the depth itself as 16-bit greyscale, not a picture of it")]
    Colour,
    #[error("is {}x{} where the other frames are {}x{}; keep one size in a recording", found.0, found.1, expected.0, expected.1)]
    WrongSize { found: (usize, usize), expected: (usize, usize) },
    #[error(
        "declares a {0}x{1} image, but each side must be 1 to {MAX_SIDE} pixels; scale it, or replace it if damaged"
    )]
    ImpossibleSize(usize, usize),
    #[error("has more than the limit of {limit} {what}; split the recording")]
    TooLong { limit: u64, what: &'static str },
    #[error(
        "expands over a hundredfold, to hundreds of MiB without a depth frame; rewrite it with the depth topic alone, or \
         replace it if damaged"
    )]
    Expands,
    #[error("is not of the form `{0}`; correct or remove the line")]
    BadLine(&'static str),
    #[error("ends in a bare carriage return; save the file with LF or CRLF line ends")]
    CarriageReturns,
    #[error("lists no frames; add a `SECONDS PATH` line for each, or delete it to take the images in order of name")]
    EmptyIndex,
    #[error("has the time {0}, which is not a number of seconds; correct the time")]
    BadTime(f64),
    #[error(
        "has the time {time_s} s, which is not after the {previous_s} s before it; put the frames in order of time"
    )]
    TimeNotIncreasing { time_s: f64, previous_s: f64 },
    #[error("has an impossible calibration ({0}); correct it, or remove it to use the nominal Kinect's")]
    Calibration(String),
    #[error(
        "has a median depth of {median_m:.3} m at {units_per_metre} units per metre, which is implausible; set \
         `units_per_metre` in recording.toml (1000 for millimetres, 5000 for the TUM sets, 1 for metres)"
    )]
    WrongUnit { median_m: f32, units_per_metre: f32 },
    #[error("{skipped} of {total} frames cannot be used, which is too many to skip. The first: {first}")]
    TooDamaged { skipped: usize, total: usize, first: String },
    #[error("has an image encoded as {0:?}; record depth as 16UC1, 32FC1 or PNG compressedDepth")]
    Encoding(String),
    #[error(
        "has no ROS 2 depth images on {wanted} (its image topics: {seen}); record a 16UC1, 32FC1 or PNG \
         compressedDepth topic, or name the one to read as `topic` in recording.toml"
    )]
    NoDepthTopic { wanted: String, seen: String },
    #[error("{0}; rewrite it as plain MCAP with `ros2 bag convert` or `rosbags-convert`")]
    BagStorage(&'static str),
    #[error("holds {0} MCAP files but no metadata.yaml to make them one bag; give each file, as with `*.mcap`")]
    SeveralRecordings(usize),
    #[error("holds an array {0}; save a C-ordered array of frames by rows by columns, as uint16 or float32")]
    Array(String),
}

impl From<io::Error> for FileFault {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::Missing,
            io::ErrorKind::AlreadyExists => Self::Exists,
            io::ErrorKind::UnexpectedEof => Self::Truncated,
            _ => Self::Io(error),
        }
    }
}

impl From<InputError> for FileFault {
    fn from(error: InputError) -> Self {
        match error {
            InputError::Io(error) => error.into(),
            error => Self::Input(error),
        }
    }
}

impl FileFault {
    pub(crate) fn corrupt(cause: impl std::fmt::Display) -> Self {
        Self::Corrupt(cause.to_string())
    }

    pub(crate) fn at(self, path: &Path) -> SourceError {
        SourceError::File { path: path.into(), fault: self }
    }
}

/// Names the file that a failure concerns.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T, SourceError>;
}

impl<T, E: Into<FileFault>> At<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T, SourceError> {
        self.map_err(|error| error.into().at(path))
    }
}
