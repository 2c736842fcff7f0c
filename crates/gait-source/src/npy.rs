//! A NumPy `.npy` array of frames by rows by columns.

use std::fs::File;
use std::io::{Read, Seek};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use gait_core::Frame;

use super::ahead::Ahead;
use super::error::At;
use super::image::checked_size;
use super::recording::{Next, Opened, Reader, warn_of_cut};
use super::settings::{MILLIMETRES, RecordingSettings, to_millimetres};
use super::{FileFault, Format, SourceError};
use crate::{cpu_time, input};

const MAX_HEADER_BYTES: u64 = 65_536;

/// Converts little-endian samples to millimetres, given the units per metre.
type Convert = fn(&[u8], f32, &mut [u16]);

#[multiversion::multiversion(targets = "simd")]
fn convert<const N: usize>(bytes: &[u8], units_per_metre: f32, pixels: &mut [u16], value: impl Fn([u8; N]) -> f32) {
    for (pixel, sample) in pixels.iter_mut().zip(bytes.as_chunks().0) {
        *pixel = to_millimetres(value(*sample), units_per_metre);
    }
}

struct NpyHeader {
    frames: usize,
    size: (usize, usize),
    sample_bytes: usize,
    big_endian: bool,
    is_float: bool,
    convert: Convert,
}

impl NpyHeader {
    fn read(file: &mut File) -> Result<Self, FileFault> {
        let (mut magic, mut length, mut text) = ([0; 8], [0; 4], String::new());
        file.read_exact(&mut magic)?;
        let [0x93, b'N', b'U', b'M', b'P', b'Y', version, _] = magic else {
            return Err(FileFault::corrupt("not a NumPy file"));
        };
        file.read_exact(&mut length[..if version == 1 { 2 } else { 4 }])?;
        let length = u64::from(u32::from_le_bytes(length)).min(MAX_HEADER_BYTES);
        if (file.take(length).read_to_string(&mut text).map_err(FileFault::corrupt)? as u64) < length {
            return Err(FileFault::Truncated);
        }
        Self::parse(&text.replace(' ', ""))
    }

    /// The header is a Python dictionary, such as `{'descr':'<u2','fortran_order':False,'shape':(9,480,640)}`.
    fn parse(text: &str) -> Result<Self, FileFault> {
        let between = |before, after| Some(text.split_once(before)?.1.split_once(after)?.0);
        let (dtype, shape) = (between("'descr':'", '\'').unwrap_or("records"), between("'shape':(", ')').unwrap_or(""));
        if text.contains("'fortran_order':True") {
            return Err(FileFault::Array("in Fortran order".into()));
        }
        let sides: Result<Vec<usize>, _> = shape.split_terminator(',').map(str::parse).collect();
        let (frames, height, width) = match sides.as_deref() {
            Ok(&[height, width] | &[height, width, 1]) => (1, height, width),
            Ok(&[frames, height, width @ (5..)] | &[frames, height, width, 1]) => (frames, height, width),
            _ => return Err(FileFault::Array(format!("of shape ({shape})"))),
        };
        let (sample_bytes, convert): (usize, Convert) = match dtype.get(1..) {
            Some("u2") => (2, |bytes, unit, out| convert(bytes, unit, out, |sample| u16::from_le_bytes(sample).into())),
            Some("i2") => (2, |bytes, unit, out| convert(bytes, unit, out, |sample| i16::from_le_bytes(sample).into())),
            Some("i4" | "u4") => {
                (4, |bytes, unit, out| convert(bytes, unit, out, |sample| i32::from_le_bytes(sample) as f32))
            }
            Some("i8" | "u8") => {
                (8, |bytes, unit, out| convert(bytes, unit, out, |sample| i64::from_le_bytes(sample) as f32))
            }
            Some("f4") => (4, |bytes, unit, out| convert(bytes, unit, out, f32::from_le_bytes)),
            Some("f8") => (8, |bytes, unit, out| convert(bytes, unit, out, |sample| f64::from_le_bytes(sample) as f32)),
            _ => return Err(FileFault::Array(format!("of type {dtype}"))),
        };
        let (big_endian, is_float) = (dtype.starts_with('>'), dtype.contains('f'));
        Ok(Self { frames, size: checked_size(width, height)?, sample_bytes, big_endian, is_float, convert })
    }
}

pub(crate) fn open(path: &Path) -> Result<Opened, SourceError> {
    let mut file = input::open(path).at(path)?;
    let header = NpyHeader::read(&mut file).at(path)?;
    let RecordingSettings { intrinsics, units_per_metre, fps } =
        RecordingSettings::read(path.parent().unwrap_or(path), header.size)?;
    let units_per_metre = units_per_metre.unwrap_or(if header.is_float { 1.0 } else { MILLIMETRES });
    let (expected_frames, start) = (Some(header.frames), file.stream_position().at(path)?);
    let array = Arc::new(Array { file, start, header, units_per_metre });
    let stack = Stack {
        path: path.into(),
        array,
        fps,
        ahead: Ahead::new(),
        spare: None,
        started: 0,
        taken: 0,
        spent: Duration::ZERO,
    };
    let reader = Box::new(stack);
    Ok(Opened { format: Format::Npy, intrinsics, expected_frames, units_per_metre: Some(units_per_metre), reader })
}

struct Array {
    file: File,
    /// Where the first frame lies in the file.
    start: u64,
    header: NpyHeader,
    units_per_metre: f32,
}

/// A frame, and the samples that it is made from.
struct ArraySlot(Frame, Vec<u8>);

impl Array {
    fn read(&self, number: usize, ArraySlot(frame, samples): &mut ArraySlot) -> Result<(), FileFault> {
        let NpyHeader { sample_bytes, big_endian, convert, .. } = self.header;
        samples.resize(frame.pixels().len() * sample_bytes, 0);
        let offset = self.start + number as u64 * samples.len() as u64;
        self.file.read_exact_at(samples, offset)?;
        if big_endian {
            samples.chunks_exact_mut(sample_bytes).for_each(<[u8]>::reverse);
        }
        convert(samples, self.units_per_metre, frame.pixels_mut());
        Ok(())
    }
}

struct Stack {
    path: PathBuf,
    array: Arc<Array>,
    fps: f64,
    ahead: Ahead<(ArraySlot, Result<(), FileFault>, Duration)>,
    spare: Option<ArraySlot>,
    /// How many frames have been begun, and how many of those given out.
    started: usize,
    taken: usize,
    spent: Duration,
}

impl Reader for Stack {
    fn read(&mut self, frame: &mut Frame) -> Result<Next<f64>, SourceError> {
        while self.started < self.array.header.frames && self.ahead.has_room() {
            let mut slot = self.spare.take().unwrap_or_else(|| ArraySlot(Frame::blank(frame.intrinsics), Vec::new()));
            let (array, number, mut spent) = (self.array.clone(), self.started, Duration::ZERO);
            self.ahead.start(frame.pixels().len() * array.header.sample_bytes, move || {
                let read = cpu_time::charge(&mut spent, || array.read(number, &mut slot));
                (slot, read, spent)
            });
            self.started += 1;
        }
        let Some((slot, read, spent)) = self.ahead.take() else { return Ok(Next::End) };
        std::mem::swap(frame, &mut self.spare.insert(slot).0);
        (self.taken, self.spent) = (self.taken + 1, self.spent + spent);
        match read {
            Ok(()) => Ok(Next::Frame((self.taken - 1) as f64 / self.fps)),
            Err(FileFault::Truncated) if self.taken > 1 => {
                warn_of_cut(&self.path);
                Ok(Next::End)
            }
            Err(fault) => Err(fault.at(&self.path)),
        }
    }

    fn decode_time(&self) -> Duration {
        self.spent
    }
}
