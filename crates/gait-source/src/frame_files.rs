//! Recordings that keep each frame in a file of its own, which can therefore be decoded in parallel.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use gait_core::{Frame, Intrinsics};

use super::SourceError;
use super::ahead::Ahead;
use super::disparity::DepthTable;
use super::error::At;
use super::image::{ByteOrder, Decoder};
use super::recording::{Next, Reader};
use super::settings::{MILLIMETRES, to_millimetres};
use crate::cpu_time;

/// The files of a recording, in order.
pub(crate) trait Listing: Send {
    /// Sets `path` to the next file, and gives its time in seconds.
    fn next(&mut self, path: &mut PathBuf) -> Result<Next<f64>, SourceError>;
}

/// Sets `path` to `name` within `folder`, reusing its memory.
pub(crate) fn set_path(path: &mut PathBuf, folder: &Path, name: impl AsRef<Path>) {
    path.clear();
    path.push(folder);
    path.push(name);
}

/// What a file's values mean.
pub(crate) enum Coding {
    Scaled { units_per_metre: f32 },
    KinectRaw(DepthTable),
}

/// One frame on its way, with the buffers that the next will use again.
struct FileSlot {
    path: PathBuf,
    decoder: Decoder,
    frame: Frame,
    outcome: Result<Next<f64>, SourceError>,
    spent: Duration,
}

impl FileSlot {
    fn new(intrinsics: Intrinsics) -> Self {
        let (path, decoder, spent) = Default::default();
        Self { path, decoder, frame: Frame::blank(intrinsics), outcome: Ok(Next::End), spent }
    }

    fn decoded(mut self, coding: &Coding) -> Self {
        let Self { path, decoder, frame, spent, .. } = &mut self;
        if let Err(error) = cpu_time::charge(spent, || decode(decoder, path, coding, frame)) {
            self.outcome = Ok(Next::Damaged(error));
        }
        self
    }
}

fn decode(decoder: &mut Decoder, path: &Path, coding: &Coding, frame: &mut Frame) -> Result<(), SourceError> {
    match *coding {
        Coding::Scaled { units_per_metre } => {
            decoder.decode(path, ByteOrder::Big, frame).at(path)?;
            if units_per_metre != MILLIMETRES {
                frame.depth_mm.mapv_inplace(|reading| to_millimetres(reading.into(), units_per_metre));
            }
        }
        Coding::KinectRaw(ref table) => {
            decoder.decode(path, ByteOrder::Little, frame).at(path)?;
            table.convert(frame.pixels_mut());
        }
    }
    Ok(())
}

pub(crate) struct FrameFiles {
    listing: Box<dyn Listing>,
    coding: Arc<Coding>,
    intrinsics: Intrinsics,
    ahead: Ahead<FileSlot>,
    /// That of the frame last read.
    latest: Option<FileSlot>,
    spent: Duration,
}

impl FrameFiles {
    pub fn new(listing: Box<dyn Listing>, coding: Coding, intrinsics: Intrinsics) -> Self {
        Self { listing, coding: coding.into(), intrinsics, ahead: Ahead::new(), latest: None, spent: Duration::ZERO }
    }
}

impl Reader for FrameFiles {
    fn read(&mut self, frame: &mut Frame) -> Result<Next<f64>, SourceError> {
        while self.ahead.has_room() {
            let mut slot = self.latest.take().unwrap_or_else(|| FileSlot::new(self.intrinsics));
            slot.outcome = self.listing.next(&mut slot.path);
            let (bytes, coding) = (size_of_val(frame.pixels()), self.coding.clone());
            match slot.outcome {
                Ok(Next::Frame(_)) => self.ahead.start(bytes, move || slot.decoded(&coding)),
                _ => self.ahead.add(bytes, slot),
            }
        }
        let slot = self.latest.insert(self.ahead.take().expect("there is room for one"));
        self.spent += std::mem::take(&mut slot.spent);
        std::mem::swap(frame, &mut slot.frame);
        std::mem::replace(&mut slot.outcome, Ok(Next::End))
    }

    fn frame_path(&self) -> Option<&Path> {
        self.latest.as_ref().map(|slot| &*slot.path)
    }

    fn decode_time(&self) -> Duration {
        self.spent
    }
}
