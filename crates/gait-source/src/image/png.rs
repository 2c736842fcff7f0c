//! 16-bit greyscale PNG, through the `png` crate.

use std::cell::Cell;
use std::io::{self, BufRead, Read, Seek, SeekFrom, Write};

use gait_core::Frame;
use png::{BitDepth, ColorType, DecodeOptions, DecodingError, InterlaceInfo};

use super::{FileFault, checked_size, expect_size};

pub(crate) const MAGIC: &[u8] = b"\x89PNG\r\n\x1a\n";
/// After the last row the compressed stream has only to end, which takes a few bytes.
const MAX_SURPLUS_BYTES: usize = 1024;

impl From<DecodingError> for FileFault {
    fn from(error: DecodingError) -> Self {
        match error {
            DecodingError::IoError(error) => error.into(),
            error => Self::corrupt(error),
        }
    }
}

pub(crate) fn size(file: &[u8]) -> Result<(usize, usize), FileFault> {
    start(&Cell::new(file)).map(|(_, size)| size)
}

/// Fills `frame` with the image's stored values.
pub(crate) fn decode(file: &[u8], frame: &mut Frame) -> Result<(), FileFault> {
    let unread = Cell::new(file);
    let (decoder, size @ (width, _)) = start(&unread)?;
    expect_size(size, frame)?;
    let (mut reader, samples) = (decoder.read_info()?, bytemuck::cast_slice_mut(frame.pixels_mut()));
    if !reader.info().interlaced {
        samples.chunks_exact_mut(2 * width).try_for_each(|row| reader.read_row(row).map(drop))?;
    }
    let mut after_rows = unread.get().len();
    while let Some(row) = reader.next_interlaced_row()? {
        if let InterlaceInfo::Adam7(pass) = row.interlace() {
            png::expand_interlaced_row(samples, 2 * width, row.data(), pass, 16);
        }
        after_rows = unread.get().len();
    }
    // The crate passes over surplus data without a word, and without inflating it.
    if after_rows - unread.get().len() > MAX_SURPLUS_BYTES {
        return Err(FileFault::corrupt("more image data than its size holds"));
    }
    reader.finish()?;
    from_big_endian(frame.pixels_mut());
    Ok(())
}

#[multiversion::multiversion(targets = "simd")]
fn from_big_endian(pixels: &mut [u16]) {
    pixels.iter_mut().for_each(|pixel| *pixel = u16::from_be(*pixel));
}

/// Reads the header, and gives the size of an image that can hold depth.
fn start<'a, 'f>(unread: &'a Cell<&'f [u8]>) -> Result<(png::Decoder<Unread<'a, 'f>>, (usize, usize)), FileFault> {
    if !MAGIC.iter().zip(unread.get()).all(|(expected, found)| expected == found) {
        return Err(FileFault::corrupt("neither PNG nor binary PGM"));
    }
    let mut options = DecodeOptions::default();
    options.set_ignore_checksums(false);
    options.set_skip_ancillary_crc_failures(false);
    // These are compressed too, and of no use here.
    options.set_ignore_text_chunk(true);
    options.set_ignore_iccp_chunk(true);
    let mut decoder = png::Decoder::new_with_options(Unread(unread), options);
    let info = decoder.read_header_info()?;
    let size = match (info.color_type, info.bit_depth) {
        (ColorType::Grayscale, BitDepth::Sixteen) => checked_size(info.width as usize, info.height as usize)?,
        (ColorType::Grayscale, _) => return Err(FileFault::EightBit),
        _ => return Err(FileFault::Colour),
    };
    Ok((decoder, size))
}

/// The rest of a file, which stays in view while the decoder owns the reader.
struct Unread<'a, 'f>(&'a Cell<&'f [u8]>);

impl Read for Unread<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.get().read(buffer).inspect(|&length| self.consume(length))
    }
}

impl BufRead for Unread<'_, '_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        Ok(self.0.get())
    }

    fn consume(&mut self, length: usize) {
        self.0.update(|rest| &rest[length..]);
    }
}

/// The decoder asks for this trait, but reads straight through.
impl Seek for Unread<'_, '_> {
    fn seek(&mut self, _: SeekFrom) -> io::Result<u64> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

pub(crate) fn encode(frame: &Frame, out: impl Write) -> io::Result<()> {
    let mut encoder = png::Encoder::new(out, frame.intrinsics.width as u32, frame.intrinsics.height as u32);
    encoder.set_depth(BitDepth::Sixteen);
    encoder.set_deflate_compression(png::DeflateCompression::Level(3));
    // A Kinect reports few distinct depths, and differences between them have more variety than they do.
    encoder.set_filter(png::Filter::NoFilter);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&frame.pixels().iter().flat_map(|pixel| pixel.to_be_bytes()).collect::<Vec<u8>>())?;
    Ok(writer.finish()?)
}

#[cfg(test)]
mod tests {
    use gait_core::Intrinsics;

    use super::*;

    #[test]
    fn an_interlaced_file_is_put_back_in_order() {
        // Adam7 sends the top row's first, third and second pixels as rows of their own, and then the bottom row.
        let passes = [0, 0, 1, 0, 0, 3, 0, 0, 2, 0, 0, 4, 0, 5, 1, 6];
        let stored_block = [&[0x78, 1, 1, 16, 0, 0xef, 0xff][..], &passes, &[0, 122, 0, 23]].concat();
        let (mut file, mut info) = (Vec::new(), png::Info::with_size(3, 2));
        (info.bit_depth, info.interlaced) = (BitDepth::Sixteen, true);
        let encoder = png::Encoder::with_info(&mut file, info).unwrap();
        encoder.write_header().unwrap().write_chunk(png::chunk::IDAT, &stored_block).unwrap();
        let mut frame = Frame::blank(Intrinsics::kinect(3, 2));
        decode(&file, &mut frame).unwrap();
        assert_eq!(frame.pixels(), [1, 2, 3, 4, 5, 262]);
    }

    #[test]
    fn any_changed_byte_or_cut_is_detected() {
        let (mut frame, mut file) = (Frame::blank(Intrinsics::kinect(9, 7)), Vec::new());
        frame.pixels_mut().iter_mut().zip((0..).step_by(997)).for_each(|(pixel, depth)| *pixel = depth);
        encode(&frame, &mut file).unwrap();
        for at in 0..file.len() {
            let mut changed = file.clone();
            changed[at] ^= 0x10;
            assert!(decode(&changed, &mut frame).is_err(), "byte {at}");
            assert!(matches!(decode(&file[..at], &mut frame), Err(FileFault::Truncated)), "cut at {at}");
        }
    }
}
