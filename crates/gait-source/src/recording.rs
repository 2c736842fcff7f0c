//! One way to read every format, with the checks that they all need.

use std::path::{Path, PathBuf};
use std::time::Duration;

use gait_core::{Frame, Intrinsics};
use serde::Serialize;

use super::error::At;
use super::{FileFault, SourceError, bag, fakenect, folder, image, names, npy};

/// This many damaged frames are always skipped; beyond it, no more than one frame in five.
const ALWAYS_SKIPPED: usize = 5;
/// A run of damage this long is not going to end, so the rest is not read.
const MAX_SKIPPED_IN_A_ROW: usize = 300;
/// The same for frames larger than a Kinect's, each of which takes longer to find damaged.
const MAX_SKIPPED_PIXELS: usize = MAX_SKIPPED_IN_A_ROW * 640 * 480;
/// Far beyond any count of seconds since 1970, and well short of one in milliseconds.
pub(crate) const MAX_TIME_S: f64 = 1e11;
/// Where the median of a scene can lie, for a camera that is watching people walk.
const PLAUSIBLE_MEDIAN_M: std::ops::RangeInclusive<f32> = 0.25..=10.0;

/// How a recording is stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(into = "&str")]
pub enum Format {
    /// A folder of 16-bit PNG or PGM files.
    Images,
    /// One such file.
    Image,
    /// A dump from `fakenect-record`.
    Fakenect,
    /// An MCAP file of ROS 2 messages, or a bag folder of them.
    Mcap,
    /// A NumPy array.
    Npy,
}

impl From<Format> for &str {
    fn from(format: Format) -> Self {
        match format {
            Format::Images => "images",
            Format::Image => "image",
            Format::Fakenect => "fakenect",
            Format::Mcap => "mcap",
            Format::Npy => "npy",
        }
    }
}

/// What came of one step through a recording.
pub(crate) enum Next<T> {
    Frame(T),
    /// This frame is lost, but those after it may be whole.
    Damaged(SourceError),
    End,
}

/// One format's way of reading frames.
pub(crate) trait Reader: Send {
    /// Fills in the next frame's depths, and gives its time in seconds on the recording's own clock.
    fn read(&mut self, frame: &mut Frame) -> Result<Next<f64>, SourceError>;

    /// The file of the frame last read, where frames have their own.
    fn frame_path(&self) -> Option<&Path> {
        None
    }

    /// Processor time spent so far, on any thread.
    fn decode_time(&self) -> Duration;
}

pub(crate) fn warn_of_cut(path: &Path) {
    tracing::warn!("{}: is cut short, as by a crash or a full disk; the frames up to the cut are used", path.display());
}

/// What a format learns on opening a recording.
pub(crate) struct Opened {
    pub format: Format,
    pub intrinsics: Intrinsics,
    pub expected_frames: Option<usize>,
    /// The unit of depth, where it was configured or assumed and may therefore be wrong.
    pub units_per_metre: Option<f32>,
    pub reader: Box<dyn Reader>,
}

/// A stream of depth frames from disk, in any format. Its memory does not depend on its length.
///
/// ```no_run
/// let mut recording = gait_source::Recording::open("walks/ada/1")?;
/// while let Some(frame) = recording.next_frame()? {
///     println!("{:.3} s: {:?} m", frame.time_s, frame.median_depth_m());
/// }
/// # Ok::<(), gait_source::SourceError>(())
/// ```
pub struct Recording {
    path: PathBuf,
    opened: Opened,
    frame: Frame,
    frames: usize,
    /// The times of the first and the latest frame, on the recording's own clock.
    span_s: Option<(f64, f64)>,
    skipped: usize,
    /// The first few faults. They are logged once it is clear that the recording outlives them.
    damage: Vec<SourceError>,
    ended: bool,
}

impl Recording {
    /// Opens a folder or file, whichever format it has.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, SourceError> {
        let path = path.as_ref();
        let opened = match path.metadata().at(path)?.is_dir() {
            true if fakenect::is_dump(path) => fakenect::open(path),
            true if folder::has_images(path) => folder::open(path),
            true => bag::open_folder(path),
            false if names::ends_in(path, image::ENDINGS) => folder::open_single(path),
            false if names::ends_in(path, &["mcap"]) => bag::open_file(path),
            false if names::ends_in(path, &["npy"]) => npy::open(path),
            false => Err(FileFault::UnknownFormat.at(path)),
        }?;
        let frame = Frame::blank(opened.intrinsics);
        Ok(Self { path: path.into(), opened, frame, frames: 0, span_s: None, skipped: 0, damage: vec![], ended: false })
    }

    /// The next frame, or `None` at the end. A few damaged frames are skipped, counted and logged; many are an error.
    pub fn next_frame(&mut self) -> Result<Option<&Frame>, SourceError> {
        let mut in_a_row = 0;
        while !self.ended {
            let error = match self.opened.reader.read(&mut self.frame)? {
                Next::Frame(time_s) => match self.place_in_time(time_s) {
                    Ok(()) => return self.check_unit().map(|()| Some(&self.frame)),
                    Err(fault) => fault.at(self.opened.reader.frame_path().unwrap_or(&self.path)),
                },
                Next::Damaged(error) => error,
                Next::End => return self.end().map(|()| None),
            };
            self.skipped += 1;
            if self.damage.len() < ALWAYS_SKIPPED {
                self.damage.push(error);
            }
            in_a_row += 1;
            if in_a_row == MAX_SKIPPED_IN_A_ROW || in_a_row * self.frame.pixels().len() > MAX_SKIPPED_PIXELS {
                return Err(self.give_up());
            }
        }
        Ok(None)
    }

    /// The path as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// How the recording is stored.
    pub fn format(&self) -> Format {
        self.opened.format
    }

    /// The camera of every frame.
    pub fn intrinsics(&self) -> Intrinsics {
        self.opened.intrinsics
    }

    /// How many frames the recording lists, damaged ones included, if it says.
    pub fn expected_frames(&self) -> Option<usize> {
        self.opened.expected_frames
    }

    /// How many frames have been given out.
    pub fn frames(&self) -> usize {
        self.frames
    }

    /// How many damaged frames have been passed over.
    pub fn skipped(&self) -> usize {
        self.skipped
    }

    /// The time from the first frame to the latest.
    pub fn duration_s(&self) -> f64 {
        self.span_s.map_or(0.0, |(first, latest)| latest - first)
    }

    /// The processor time that reading and decoding have taken, on all threads.
    pub fn decode_time(&self) -> Duration {
        self.opened.reader.decode_time()
    }

    fn place_in_time(&mut self, time_s: f64) -> Result<(), FileFault> {
        let first_s = match self.span_s {
            // Two times can differ and yet round to one when counted from a distant first.
            Some((first_s, previous_s)) if time_s - first_s <= previous_s - first_s => {
                return Err(FileFault::TimeNotIncreasing { time_s, previous_s });
            }
            Some((first_s, _)) => first_s,
            None => time_s,
        };
        self.span_s = Some((first_s, time_s));
        self.frame.time_s = time_s - first_s;
        self.frames += 1;
        Ok(())
    }

    /// Judges the unit once, by the first frame that has more than stray readings.
    fn check_unit(&mut self) -> Result<(), SourceError> {
        let Some(units_per_metre) = self.opened.units_per_metre else { return Ok(()) };
        let pixels = self.frame.pixels();
        if pixels.iter().filter(|&&depth| depth > 0).count() * 100 < pixels.len() {
            return Ok(());
        }
        self.opened.units_per_metre = None;
        match self.frame.median_depth_m().filter(|median_m| !PLAUSIBLE_MEDIAN_M.contains(median_m)) {
            Some(median_m) => Err(FileFault::WrongUnit { median_m, units_per_metre }.at(&self.path)),
            None => Ok(()),
        }
    }

    fn end(&mut self) -> Result<(), SourceError> {
        self.ended = true;
        if self.frames == 0 || self.skipped > ALWAYS_SKIPPED.max(self.frames / 4) {
            return Err(self.give_up());
        }
        for error in &self.damage {
            tracing::warn!("skipped a frame: {error}");
        }
        if self.skipped > self.damage.len() {
            tracing::warn!("{}: skipped {} damaged frames in all", self.path.display(), self.skipped);
        }
        Ok(())
    }

    fn give_up(&mut self) -> SourceError {
        self.ended = true;
        let (skipped, total) = (self.skipped, self.skipped + self.frames);
        match self.damage.drain(..).next() {
            None => FileFault::NoFrames.at(&self.path),
            Some(only) if total == 1 => only,
            Some(first) => FileFault::TooDamaged { skipped, total, first: first.to_string() }.at(&self.path),
        }
    }
}
