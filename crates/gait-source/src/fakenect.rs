//! The dumps that libfreenect's `fakenect-record` writes and its `fakenect` plays.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use gait_core::{Frame, Intrinsics};
use serde::Deserialize;

use super::disparity::{Calibration, DepthTable, HEIGHT, NO_READING, Stamp, TICKS_PER_S, WIDTH};
use super::error::At;
use super::frame_files::{Coding, FrameFiles, Listing, set_path};
use super::index::Index;
use super::recording::{MAX_TIME_S, Next, Opened};
use super::writer::{create_folder, write_new};
use super::{FileFault, Format, FrameWriter, SourceError};
use crate::input;

const INDEX: &str = "INDEX.txt";
const DEVICE: &str = "device.json";
const MAX_DEVICE_KIB: u64 = 1024;

pub(crate) fn is_dump(folder: &Path) -> bool {
    folder.join(INDEX).exists()
}

pub(crate) fn open(folder: &Path) -> Result<Opened, SourceError> {
    let (index, device) = (folder.join(INDEX), folder.join(DEVICE));
    let calibration = if device.exists() { read_calibration(&device).at(&device)? } else { Calibration::default() };
    let (intrinsics, coding) = (calibration.intrinsics(), Coding::KinectRaw(DepthTable::new(&calibration)));
    let expected_frames = Some(Index::open(&index)?.count(is_depth)?);
    let listing = Dump { folder: folder.into(), index: Index::open(&index)?, previous: None };
    let reader = Box::new(FrameFiles::new(Box::new(listing), coding, intrinsics));
    Ok(Opened { format: Format::Fakenect, intrinsics, expected_frames, units_per_metre: None, reader })
}

fn read_calibration(path: &Path) -> Result<Calibration, FileFault> {
    #[derive(Deserialize)]
    struct DeviceFile {
        const_shift: f64,
        reg_info: Registration,
    }
    #[derive(Deserialize)]
    struct Registration {
        zero_plane_info: ZeroPlane,
    }
    #[derive(Deserialize)]
    struct ZeroPlane {
        dcmos_emitter_distance: f64,
        reference_distance: f64,
        reference_pixel_size: f64,
    }
    let text = input::read_text_file(path, MAX_DEVICE_KIB)?;
    let device: DeviceFile = serde_json::from_str(&text).map_err(|error| FileFault::Calibration(error.to_string()))?;
    let plane = device.reg_info.zero_plane_info;
    let calibration = Calibration {
        const_shift: device.const_shift,
        emitter_distance: plane.dcmos_emitter_distance,
        reference_distance: plane.reference_distance,
        reference_pixel_size: plane.reference_pixel_size,
    };
    if calibration.is_plausible() { Ok(calibration) } else { Err(FileFault::Calibration(format!("{calibration:?}"))) }
}

fn is_depth(line: &str) -> bool {
    line.starts_with("d-")
}

/// The two clocks in a name of the form `d-UNIXSECONDS-TICKS.pgm`.
fn parse_stamp(name: &str) -> Option<Stamp> {
    let (host_s, ticks) = name.strip_prefix("d-")?.rsplit_once('.')?.0.split_once('-')?;
    Some(Stamp {
        host_s: host_s.parse().ok().filter(|seconds: &f64| seconds.abs() < MAX_TIME_S)?,
        ticks: ticks.parse().ok()?,
    })
}

struct Dump {
    folder: PathBuf,
    index: Index,
    /// The latest stamp, and its time in the recording.
    previous: Option<(Stamp, f64)>,
}

impl Listing for Dump {
    fn next(&mut self, path: &mut PathBuf) -> Result<Next<f64>, SourceError> {
        while self.index.advance()? {
            let name = self.index.line();
            if !is_depth(name) {
                continue;
            }
            let Some(stamp) = parse_stamp(name) else {
                return Ok(Next::Damaged(self.index.error(FileFault::BadLine("d-SECONDS-TICKS.pgm"))));
            };
            let time_s = self.previous.map_or(0.0, |(earlier, time_s)| time_s + stamp.seconds_since(earlier));
            self.previous = Some((stamp, time_s));
            set_path(path, &self.folder, name);
            return Ok(Next::Frame(time_s));
        }
        Ok(Next::End)
    }
}

/// Writes a dump as the nominal Kinect would have seen the scene, since that is all that older players assume.
///
/// Frames from another camera are resampled to its image and rounded to its depth steps.
pub struct FakenectWriter {
    folder: PathBuf,
    index: File,
    /// For each of the Kinect's pixels, the pixel of the source that looks the same way.
    sources: Vec<Option<usize>>,
    /// The raw value for each depth in millimetres.
    raw: Vec<u16>,
}

impl FakenectWriter {
    /// Starts a dump in `folder`, which must be new or empty.
    pub fn create(folder: &Path, source: Intrinsics) -> Result<Self, SourceError> {
        create_folder(folder)?;
        let index = File::create_new(folder.join(INDEX)).at(folder)?;
        let (kinect, table) = (Calibration::default().intrinsics(), DepthTable::new(&Calibration::default()));
        let within = |place: f32, side: usize| usize::try_from(place.round() as isize).ok().filter(|&at| at < side);
        let sources = (0..WIDTH * HEIGHT).map(|pixel| {
            let (column, row) = source.pixel(kinect.ray((pixel % WIDTH) as f32, (pixel / WIDTH) as f32));
            Some(within(row, source.height)? * source.width + within(column, source.width)?)
        });
        let raw = (0..=u16::MAX).map(|depth_mm| table.raw(depth_mm)).collect();
        Ok(Self { folder: folder.into(), index, sources: sources.collect(), raw })
    }
}

impl FrameWriter for FakenectWriter {
    fn write(&mut self, frame: &Frame) -> Result<(), SourceError> {
        // The player takes a time or a tick count of zero to mean that it has not started.
        let time_s = frame.time_s + 1.0;
        let name = format!("d-{time_s:.6}-{}.pgm", (time_s * TICKS_PER_S).round() as u64 as u32);
        let pixels = frame.pixels();
        let raw = self.sources.iter().map(|source| source.map_or(NO_READING, |at| self.raw[usize::from(pixels[at])]));
        let mut file = format!("P5 {WIDTH} {HEIGHT} 65535\n").into_bytes();
        file.extend(raw.flat_map(u16::to_le_bytes));
        write_new(&self.folder.join(&name), &file)?;
        self.index.write_all(format!("{name}\n").as_bytes()).at(&self.folder)
    }
}
