//! Tiny recordings whose every pixel is known.

use std::path::Path;

use gait_core::{Frame, Intrinsics};
use gait_source::{FrameWriter, PngFolderWriter, Recording};

/// Frames of 32 by 24 pixels at 25 a second, in which no two pixels of a frame are alike.
pub fn ramp(frames: usize) -> Vec<Frame> {
    let intrinsics = Intrinsics { width: 32, height: 24, fx: 30.0, fy: 31.0, cx: 15.5, cy: 12.0 };
    let frame = |k: usize| {
        let mut frame = Frame { time_s: k as f64 / 25.0, ..Frame::blank(intrinsics) };
        frame.pixels_mut().iter_mut().zip(1000 + 10 * k as u16..).skip(1).for_each(|(pixel, depth)| *pixel = depth);
        frame
    };
    (0..frames).map(frame).collect()
}

/// Writes a folder of `00000.png` and so on.
pub fn write_folder(folder: &Path, frames: &[Frame]) {
    let mut writer = PngFolderWriter::create(folder, frames[0].intrinsics).unwrap();
    frames.iter().for_each(|frame| writer.write(frame).unwrap());
}

pub fn read_all(path: &Path) -> Vec<Frame> {
    let mut recording = Recording::open(path).unwrap();
    std::iter::from_fn(|| recording.next_frame().unwrap().cloned()).collect()
}

/// A PGM file of these samples.
pub fn pgm(width: usize, height: usize, samples: impl IntoIterator<Item = [u8; 2]>) -> Vec<u8> {
    format!("P5 {width} {height} 65535\n").bytes().chain(samples.into_iter().flatten()).collect()
}

/// The bytes of a PNG file's pixels.
pub fn read_png(path: &Path) -> Vec<u8> {
    let mut reader = png::Decoder::new(std::io::Cursor::new(std::fs::read(path).unwrap())).read_info().unwrap();
    let mut samples = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut samples).unwrap();
    samples
}

/// The intersection over the union of two 8-bit masks.
pub fn overlap(a: &[u8], b: &[u8]) -> f64 {
    assert_eq!(a.len(), b.len());
    let count = |keep: fn(u8, u8) -> u8| a.iter().zip(b).filter(|&(&a, &b)| keep(a, b) > 0).count() as f64;
    count(u8::min) / count(u8::max)
}
