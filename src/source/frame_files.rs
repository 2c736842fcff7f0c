//! Recordings that keep each frame in a file of its own, which can therefore be decoded in parallel.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rayon::prelude::*;

use super::disparity::DepthTable;
use super::error::At;
use super::image::{ByteOrder, Decoder};
use super::recording::{Next, Reader};
use super::settings::{MILLIMETRES, to_millimetres};
use super::{Frame, Intrinsics, SourceError};
use crate::cpu_time;

/// The most pixels decoded ahead: eight Kinect frames.
const BATCH_PIXELS: usize = 8 * 640 * 480;
const MAX_BATCH: usize = 16;

/// The files of a recording, in order.
pub(super) trait Listing: Send {
    /// Sets `path` to the next file, and gives its time in seconds.
    fn next(&mut self, path: &mut PathBuf) -> Result<Next<f64>, SourceError>;
}

/// Sets `path` to `name` within `folder`, reusing its memory.
pub(super) fn set_path(path: &mut PathBuf, folder: &Path, name: impl AsRef<Path>) {
    path.clear();
    path.push(folder);
    path.push(name);
}

/// What a file's values mean.
pub(super) enum Coding {
    Scaled { units_per_metre: f32 },
    KinectRaw(DepthTable),
}

struct Slot {
    path: PathBuf,
    decoder: Decoder,
    frame: Frame,
    outcome: Next<f64>,
    spent: Duration,
}

impl Slot {
    fn decode(&mut self, coding: &Coding) {
        let Next::Frame(_) = self.outcome else { return };
        let Self { path, decoder, frame, spent, .. } = self;
        if let Err(error) = cpu_time::charge(spent, || decode(decoder, path, coding, frame)) {
            self.outcome = Next::Damaged(error);
        }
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

pub(super) struct FrameFiles {
    listing: Box<dyn Listing>,
    coding: Coding,
    batch: Vec<Slot>,
    /// How many of the batch have been handed out.
    taken: usize,
}

impl FrameFiles {
    pub fn new(listing: Box<dyn Listing>, coding: Coding, intrinsics: Intrinsics) -> Self {
        // On one of rayon's threads the caller is already running recordings side by side. A batch would add no
        // parallelism there, and a thread that waited for one would take up another recording meanwhile.
        let alone = rayon::current_thread_index().is_none() && rayon::current_num_threads() > 1;
        let size = if alone { (BATCH_PIXELS / (intrinsics.width * intrinsics.height)).clamp(1, MAX_BATCH) } else { 1 };
        let slot = |_| Slot {
            path: PathBuf::new(),
            decoder: Decoder::default(),
            frame: Frame::blank(intrinsics),
            outcome: Next::End,
            spent: Duration::ZERO,
        };
        Self { listing, coding, batch: (0..size).map(slot).collect(), taken: size }
    }

    fn refill(&mut self) -> Result<(), SourceError> {
        for slot in &mut self.batch {
            slot.outcome = self.listing.next(&mut slot.path)?;
        }
        match &mut self.batch[..] {
            [only] => only.decode(&self.coding),
            batch => batch.par_iter_mut().for_each(|slot| slot.decode(&self.coding)),
        }
        self.taken = 0;
        Ok(())
    }
}

impl Reader for FrameFiles {
    fn read(&mut self, frame: &mut Frame) -> Result<Next<f64>, SourceError> {
        if self.taken == self.batch.len() {
            self.refill()?;
        }
        let slot = &mut self.batch[self.taken];
        self.taken += 1;
        std::mem::swap(frame, &mut slot.frame);
        Ok(std::mem::replace(&mut slot.outcome, Next::End))
    }

    fn frame_path(&self) -> Option<&Path> {
        Some(&self.batch[self.taken - 1].path)
    }

    fn decode_time(&self) -> Duration {
        self.batch.iter().map(|slot| slot.spent).sum()
    }
}
