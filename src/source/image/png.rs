//! 16-bit greyscale PNG.
//!
//! Decoding is most of a replay's work. Inflating the whole image at once into a reused buffer is over twice as fast as
//! the `png` crate's streaming, so that crate only writes, and reads the rare interlaced file.

use std::io::{self, Cursor, Write};

use sirocco::inflate;

use super::{Fault, Frame, checked_size};

pub(in crate::source) const MAGIC: &[u8] = b"\x89PNG\r\n\x1a\n";

pub(in crate::source) fn size(file: &[u8]) -> Result<(usize, usize), Fault> {
    Header::parse(file).map(|header| header.size)
}

struct Header<'a> {
    size: (usize, usize),
    interlaced: bool,
    chunks: &'a [u8],
}

impl<'a> Header<'a> {
    fn parse(file: &'a [u8]) -> Result<Self, Fault> {
        let mut chunks = match file.strip_prefix(MAGIC) {
            Some(chunks) => chunks,
            None if MAGIC.starts_with(file) => return Err(Fault::Truncated),
            None => return Err(Fault::corrupt("neither PNG nor binary PGM")),
        };
        let (b"IHDR", &[w0, w1, w2, w3, h0, h1, h2, h3, bits, colour, _, _, interlace]) = take_chunk(&mut chunks)?
        else {
            return Err(Fault::corrupt("a bad PNG header"));
        };
        let side = |bytes| u32::from_be_bytes(bytes) as usize;
        let size = match (colour, bits) {
            (0, 16) => checked_size(side([w0, w1, w2, w3]), side([h0, h1, h2, h3]))?,
            (0, _) => return Err(Fault::EightBit),
            _ => return Err(Fault::Colour),
        };
        Ok(Self { size, interlaced: interlace != 0, chunks })
    }
}

/// Takes the next chunk's type and data, having checked them against its CRC.
fn take_chunk<'a>(chunks: &mut &'a [u8]) -> Result<(&'a [u8], &'a [u8]), Fault> {
    let (length, rest) = chunks.split_first_chunk().ok_or(Fault::Truncated)?;
    let length = (u32::from_be_bytes(*length) as usize).saturating_add(4);
    let (chunk, rest) = rest.split_at_checked(length).ok_or(Fault::Truncated)?;
    let (crc, rest) = rest.split_first_chunk().ok_or(Fault::Truncated)?;
    *chunks = rest;
    if crc32fast::hash(chunk) == u32::from_be_bytes(*crc) {
        Ok(chunk.split_at(4))
    } else {
        Err(Fault::corrupt("a bad checksum"))
    }
}

pub(in crate::source) struct Decoder {
    inflater: Box<inflate::Decoder>,
    compressed: Vec<u8>,
    /// Each row is a filter byte and then the big-endian samples.
    rows: Vec<u8>,
}

impl Default for Decoder {
    fn default() -> Self {
        Self { inflater: Box::new(inflate::Decoder::new(sirocco::Format::Zlib)), compressed: vec![], rows: vec![] }
    }
}

impl Decoder {
    /// Fills `frame` with the image's stored values.
    pub fn decode(&mut self, file: &[u8], frame: &mut Frame) -> Result<(), Fault> {
        let Header { size: (width, height), interlaced, chunks } = Header::parse(file)?;
        super::expect_size((width, height), frame)?;
        self.rows.resize((1 + 2 * width) * height, 0);
        if interlaced {
            let reader = png::Decoder::new(Cursor::new(file)).read_info();
            reader.and_then(|mut reader| reader.next_frame(&mut self.rows)).map_err(Fault::corrupt)?;
            unfilter(0, &self.rows, &[], frame.pixels_mut())
        } else {
            self.inflate(chunks)?;
            let mut above: &[u16] = &[0; super::MAX_SIDE];
            for (row, pixels) in self.rows.chunks_exact(1 + 2 * width).zip(frame.pixels_mut().chunks_exact_mut(width)) {
                unfilter(row[0], &row[1..], above, pixels)?;
                above = pixels;
            }
            Ok(())
        }
    }

    fn inflate(&mut self, mut chunks: &[u8]) -> Result<(), Fault> {
        self.compressed.clear();
        loop {
            match take_chunk(&mut chunks)? {
                (b"IDAT", data) => self.compressed.extend_from_slice(data),
                (b"IEND", _) => break,
                _ => {}
            }
        }
        self.inflater.reset();
        let expected = self.rows.len();
        let progress = self.inflater.decompress(&self.compressed, &mut self.rows, true).map_err(Fault::corrupt)?;
        let whole = progress.done && progress.output.len() == expected;
        if whole { Ok(()) } else { Err(Fault::corrupt("the wrong amount of image data")) }
    }
}

/// Undoes one of the five filters of the PNG standard, section 9.
fn unfilter(filter: u8, row: &[u8], above: &[u16], pixels: &mut [u16]) -> Result<(), Fault> {
    let row = row.as_chunks().0;
    match filter {
        0 => pixels.iter_mut().zip(row).for_each(|(pixel, bytes)| *pixel = u16::from_be_bytes(*bytes)),
        1 => add_prediction(row, above, pixels, |left, _, _| left),
        2 => add_prediction(row, above, pixels, |_, up, _| up),
        3 => add_prediction(row, above, pixels, |left, up, _| left.midpoint(up)),
        4 => add_prediction(row, above, pixels, paeth),
        _ => return Err(Fault::corrupt("an unknown row filter")),
    }
    Ok(())
}

/// `predict` takes the same byte of the pixels to the left, above, and above to the left.
fn add_prediction(row: &[[u8; 2]], above: &[u16], pixels: &mut [u16], predict: impl Fn(u8, u8, u8) -> u8) {
    let (mut left, mut corner) = ([0; 2], [0; 2]);
    for ((pixel, stored), up) in pixels.iter_mut().zip(row).zip(above) {
        let up = up.to_be_bytes();
        left = [0, 1].map(|byte| stored[byte].wrapping_add(predict(left[byte], up[byte], corner[byte])));
        corner = up;
        *pixel = u16::from_be_bytes(left);
    }
}

fn paeth(left: u8, up: u8, corner: u8) -> u8 {
    let (down, across) = (i16::from(up) - i16::from(corner), i16::from(left) - i16::from(corner));
    let (miss_left, miss_up, miss_corner) = (down.abs(), across.abs(), (down + across).abs());
    let (best, miss) = if miss_up <= miss_corner { (up, miss_up) } else { (corner, miss_corner) };
    if miss_left <= miss { left } else { best }
}

pub(in crate::source) fn encode(frame: &Frame, out: impl Write) -> io::Result<()> {
    // A Kinect reports few distinct depths, and differences between them have more variety than they do.
    encode_filtered(frame, png::Filter::NoFilter, out)
}

fn encode_filtered(frame: &Frame, filter: png::Filter, out: impl Write) -> io::Result<()> {
    let mut encoder = png::Encoder::new(out, frame.intrinsics.width as u32, frame.intrinsics.height as u32);
    encoder.set_depth(png::BitDepth::Sixteen);
    encoder.set_deflate_compression(png::DeflateCompression::Level(3));
    encoder.set_filter(filter);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&frame.pixels().iter().flat_map(|pixel| pixel.to_be_bytes()).collect::<Vec<u8>>())?;
    Ok(writer.finish()?)
}

#[cfg(test)]
mod tests {
    use png::Filter;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::source::Intrinsics;

    /// Noise of every amplitude, so that the predictors meet both ties and overflow.
    fn noise(seed: u64) -> Frame {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(seed);
        let mut frame = Frame::blank(Intrinsics::kinect(random.random_range(1..40), random.random_range(1..20)));
        frame.depth_mm.mapv_inplace(|_| random.random::<u16>() >> (seed % 16));
        frame
    }

    #[test]
    fn every_filter_of_the_png_crate_is_undone() {
        let mut decoder = Decoder::default();
        for original in (0..64).map(noise) {
            for filter in [Filter::NoFilter, Filter::Sub, Filter::Up, Filter::Avg, Filter::Paeth, Filter::Adaptive] {
                let (mut file, mut decoded) = (Vec::new(), Frame::blank(original.intrinsics));
                encode_filtered(&original, filter, &mut file).unwrap();
                decoder.decode(&file, &mut decoded).unwrap();
                assert_eq!(decoded, original, "{filter:?}");
            }
        }
    }

    #[test]
    fn an_interlaced_file_is_put_back_in_order() {
        let (mut file, mut info) = (Vec::new(), png::Info::with_size(3, 2));
        (info.bit_depth, info.interlaced) = (png::BitDepth::Sixteen, true);
        // Adam7 sends the top row's first, third and second pixels as rows of their own, and then the bottom row.
        let passes = [0, 0, 1, 0, 0, 3, 0, 0, 2, 0, 0, 4, 0, 5, 1, 6];
        let data = sirocco::compress(sirocco::Format::Zlib, sirocco::deflate::Level::DEFAULT, &passes);
        let encoder = png::Encoder::with_info(&mut file, info).unwrap();
        encoder.write_header().unwrap().write_chunk(png::chunk::IDAT, &data).unwrap();
        let mut frame = Frame::blank(Intrinsics::kinect(3, 2));
        Decoder::default().decode(&file, &mut frame).unwrap();
        assert_eq!(frame.pixels(), [1, 2, 3, 4, 5, 262]);
    }

    #[test]
    fn any_changed_byte_or_cut_is_detected() {
        let (mut frame, mut file, mut decoder) = (noise(3), Vec::new(), Decoder::default());
        encode(&frame, &mut file).unwrap();
        for at in 0..file.len() {
            let mut changed = file.clone();
            changed[at] ^= 0x10;
            assert!(decoder.decode(&changed, &mut frame).is_err(), "byte {at}");
            assert!(matches!(decoder.decode(&file[..at], &mut frame), Err(Fault::Truncated)), "cut at {at}");
        }
    }
}
