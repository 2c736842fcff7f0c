//! 16-bit greyscale PNG.

use std::io::{self, Cursor, Write};

use png::{BitDepth, ColorType, DecodingError};

use super::{Fault, Frame, checked_size};

impl From<DecodingError> for Fault {
    fn from(error: DecodingError) -> Self {
        match error {
            DecodingError::IoError(error) => error.into(),
            error => Self::Corrupt(error.to_string()),
        }
    }
}

pub(in crate::source) fn size(file: &[u8]) -> Result<(usize, usize), Fault> {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    let info = decoder.read_header_info()?;
    match (info.color_type, info.bit_depth) {
        (ColorType::Grayscale, BitDepth::Sixteen) => checked_size(info.width as usize, info.height as usize),
        (ColorType::Grayscale, _) => Err(Fault::EightBit),
        _ => Err(Fault::Colour),
    }
}

#[derive(Default)]
pub(in crate::source) struct Decoder {
    samples: Vec<u8>,
}

impl Decoder {
    /// Decodes a file whose [`size`] is that of `frame`.
    pub fn decode(&mut self, file: &[u8], frame: &mut Frame) -> Result<(), Fault> {
        self.samples.resize(2 * frame.pixels().len(), 0);
        png::Decoder::new(Cursor::new(file)).read_info()?.next_frame(&mut self.samples)?;
        for (pixel, bytes) in frame.pixels_mut().iter_mut().zip(self.samples.as_chunks::<2>().0) {
            *pixel = u16::from_be_bytes(*bytes);
        }
        Ok(())
    }
}

pub(in crate::source) fn encode(frame: &Frame, out: impl Write) -> io::Result<()> {
    let mut encoder = png::Encoder::new(out, frame.intrinsics.width as u32, frame.intrinsics.height as u32);
    encoder.set_depth(BitDepth::Sixteen);
    encoder.set_deflate_compression(png::DeflateCompression::Level(3));
    // A Kinect reports few distinct depths, and differences between them have more variety than they do.
    encoder.set_filter(png::Filter::NoFilter);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&frame.pixels().iter().flat_map(|pixel| pixel.to_be_bytes()).collect::<Vec<u8>>())?;
    Ok(writer.finish()?)
}
