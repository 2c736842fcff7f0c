//! The `sensor_msgs` messages that carry depth. Their units are those of ROS's REP 118.

use gait_core::{Frame, Intrinsics};

use super::cdr::{CdrReader, CdrWriter};
use crate::FileFault;
use crate::image::{checked_size, expect_size, png};
use crate::settings::{focal_range, to_millimetres};

pub(super) const NANOSECONDS: u64 = 1_000_000_000;
const OPTICAL_FRAME: &str = "camera_depth_optical_frame";

/// The message types that are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum MessageType {
    Image,
    CompressedImage,
    CameraInfo,
}

impl MessageType {
    pub fn named(name: &str) -> Option<Self> {
        [Self::Image, Self::CompressedImage, Self::CameraInfo].into_iter().find(|kind| kind.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Image => "sensor_msgs/msg/Image",
            Self::CompressedImage => "sensor_msgs/msg/CompressedImage",
            Self::CameraInfo => "sensor_msgs/msg/CameraInfo",
        }
    }
}

/// `std_msgs/Header`
pub(super) struct Header<'a> {
    pub stamp_ns: u64,
    pub frame_id: &'a str,
}

impl<'a> Header<'a> {
    fn read(cdr: &mut CdrReader<'a>) -> Result<Self, FileFault> {
        Ok(Self { stamp_ns: u64::from(cdr.u32()?) * NANOSECONDS + u64::from(cdr.u32()?), frame_id: cdr.string()? })
    }
}

enum PixelEncoding {
    Millimetres {
        row_bytes: usize,
        big_endian: bool,
    },
    Metres {
        row_bytes: usize,
        big_endian: bool,
    },
    PngMillimetres,
    /// A value v is a depth of `scale / (v - offset)` metres.
    PngInverse {
        scale: f32,
        offset: f32,
    },
}

/// An `Image` or `CompressedImage` that holds depth.
pub(super) struct DepthImage<'a> {
    pub header: Header<'a>,
    pub size: (usize, usize),
    samples: PixelEncoding,
    data: &'a [u8],
}

impl<'a> DepthImage<'a> {
    pub fn parse(kind: MessageType, message: &'a [u8]) -> Result<Self, FileFault> {
        let mut cdr = CdrReader::new(message)?;
        let header = Header::read(&mut cdr)?;
        if kind == MessageType::CompressedImage {
            return Self::compressed(header, cdr.string()?, cdr.bytes()?);
        }
        let (height, width, encoding) = (cdr.u32()? as usize, cdr.u32()? as usize, cdr.string()?);
        let (big_endian, row_bytes, data) = (cdr.u8()? != 0, cdr.u32()? as usize, cdr.bytes()?);
        let (samples, sample_bytes) = match encoding {
            "16UC1" | "mono16" => (PixelEncoding::Millimetres { row_bytes, big_endian }, 2),
            "32FC1" => (PixelEncoding::Metres { row_bytes, big_endian }, 4),
            _ => return Err(FileFault::Encoding(encoding.into())),
        };
        let size = checked_size(width, height)?;
        if row_bytes < width * sample_bytes || data.len() / height < row_bytes {
            return Err(FileFault::corrupt("an image with too little data"));
        }
        Ok(Self { header, size, samples, data })
    }

    /// `compressedDepth` puts a format number and two parameters before the PNG.
    fn compressed(header: Header<'a>, format: &str, data: &'a [u8]) -> Result<Self, FileFault> {
        let (samples, data) = match *data {
            _ if data.starts_with(png::MAGIC) => (PixelEncoding::PngMillimetres, data),
            [_, _, _, _, a0, a1, a2, a3, b0, b1, b2, b3, ref image @ ..] if image.starts_with(png::MAGIC) => {
                let (scale, offset) = (f32::from_le_bytes([a0, a1, a2, a3]), f32::from_le_bytes([b0, b1, b2, b3]));
                let inverse = format.starts_with("32FC1");
                (
                    if inverse { PixelEncoding::PngInverse { scale, offset } } else { PixelEncoding::PngMillimetres },
                    image,
                )
            }
            _ => return Err(FileFault::Encoding(format.into())),
        };
        Ok(Self { header, size: png::size(data)?, samples, data })
    }

    pub fn decode(&self, frame: &mut Frame) -> Result<(), FileFault> {
        expect_size(self.size, frame)?;
        match self.samples {
            PixelEncoding::Millimetres { row_bytes, big_endian: false } => {
                self.copy(row_bytes, frame, u16::from_le_bytes);
            }
            PixelEncoding::Millimetres { row_bytes, big_endian: true } => {
                self.copy(row_bytes, frame, u16::from_be_bytes);
            }
            PixelEncoding::Metres { row_bytes, big_endian } => self.copy(row_bytes, frame, |bytes| {
                to_millimetres(if big_endian { f32::from_be_bytes(bytes) } else { f32::from_le_bytes(bytes) }, 1.0)
            }),
            PixelEncoding::PngMillimetres => png::decode(self.data, frame)?,
            PixelEncoding::PngInverse { scale, offset } => {
                png::decode(self.data, frame)?;
                let depth_mm =
                    |value| if value == 0 { 0 } else { to_millimetres(scale / (f32::from(value) - offset), 1.0) };
                frame.depth_mm.mapv_inplace(depth_mm);
            }
        }
        Ok(())
    }

    fn copy<const N: usize>(&self, row_bytes: usize, frame: &mut Frame, depth_mm: impl Fn([u8; N]) -> u16) {
        for (pixels, row) in frame.pixels_mut().chunks_exact_mut(self.size.0).zip(self.data.chunks_exact(row_bytes)) {
            pixels.iter_mut().zip(row.as_chunks().0).for_each(|(pixel, bytes)| *pixel = depth_mm(*bytes));
        }
    }
}

/// The part of a `CameraInfo` that gives the pinhole model.
#[derive(PartialEq)]
pub(super) struct CameraInfo {
    pub frame_id: String,
    size: (u32, u32),
    k: [f64; 9],
}

impl CameraInfo {
    pub fn parse(message: &[u8]) -> Result<Self, FileFault> {
        let mut cdr = CdrReader::new(message)?;
        let frame_id = Header::read(&mut cdr)?.frame_id.into();
        let (height, width, _distortion_model) = (cdr.u32()?, cdr.u32()?, cdr.string()?);
        for _distortion in 0..cdr.u32()? {
            cdr.f64()?;
        }
        let mut k = [0.0; 9];
        for value in &mut k {
            *value = cdr.f64()?;
        }
        Ok(Self { frame_id, size: (width, height), k })
    }

    /// The model for images of this size, unless it is impossible, as the zeros of an uncalibrated camera are.
    pub fn intrinsics(&self, (width, height): (usize, usize)) -> Option<Intrinsics> {
        let (across, down) = (width as f64 / f64::from(self.size.0), height as f64 / f64::from(self.size.1));
        let [fx, cx, fy, cy] = [self.k[0] * across, self.k[2] * across, self.k[4] * down, self.k[5] * down];
        let possible = [fx, fy].iter().all(|focal| focal_range(width).contains(focal))
            && (0.0..=width as f64).contains(&cx)
            && (0.0..=height as f64).contains(&cy);
        possible.then_some(Intrinsics { width, height, fx: fx as f32, fy: fy as f32, cx: cx as f32, cy: cy as f32 })
    }
}

/// Both messages start with a header and the image's size.
fn start(buffer: &mut Vec<u8>, stamp_ns: u64, intrinsics: Intrinsics) -> CdrWriter<'_> {
    let mut cdr = CdrWriter::new(buffer);
    cdr.u32((stamp_ns / NANOSECONDS) as u32).u32((stamp_ns % NANOSECONDS) as u32).string(OPTICAL_FRAME);
    cdr.u32(intrinsics.height as u32).u32(intrinsics.width as u32);
    cdr
}

pub(super) fn write_image(buffer: &mut Vec<u8>, stamp_ns: u64, frame: &Frame) {
    let mut cdr = start(buffer, stamp_ns, frame.intrinsics);
    cdr.string("16UC1").u8(0).u32(2 * frame.intrinsics.width as u32);
    cdr.u32(2 * frame.pixels().len() as u32).u16s(frame.pixels());
}

pub(super) fn write_camera_info(buffer: &mut Vec<u8>, stamp_ns: u64, intrinsics: Intrinsics) {
    let [fx, fy, cx, cy] = [intrinsics.fx, intrinsics.fy, intrinsics.cx, intrinsics.cy].map(f64::from);
    let mut cdr = start(buffer, stamp_ns, intrinsics);
    cdr.string("plumb_bob").u32(5).f64s(&[0.0; 5]);
    cdr.f64s(&[fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0]);
    cdr.f64s(&[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]);
    cdr.f64s(&[fx, 0.0, cx, 0.0, 0.0, fy, cy, 0.0, 0.0, 0.0, 1.0, 0.0]);
    // No binning, and no region of interest.
    cdr.u32(0).u32(0).u32(0).u32(0).u32(0).u32(0).u8(0);
}
