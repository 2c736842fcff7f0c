//! Single depth images: 16-bit greyscale PNG and PGM.

mod pgm;
pub(super) mod png;

use std::io::Read;
use std::path::Path;

use gait_core::Frame;

use super::FileFault;
use crate::input;
use crate::limits::MAX_SIDE;

/// What a file may hold beside its pixels.
const MAX_METADATA_BYTES: usize = 4 << 20;
pub(super) const ENDINGS: &[&str] = &["png", "pgm"];
const HEADER_BYTES: u64 = 4096;

/// The order of the two bytes of a PGM's sample.
#[derive(Debug, Clone, Copy)]
pub(super) enum ByteOrder {
    /// As the standard has it.
    Big,
    /// As fakenect has it.
    Little,
}

/// Decodes image files, keeping its buffer from one to the next.
#[derive(Default)]
pub(super) struct Decoder {
    file: Vec<u8>,
}

impl Decoder {
    /// Fills `frame` with the file's stored values.
    pub fn decode(&mut self, path: &Path, order: ByteOrder, frame: &mut Frame) -> Result<(), FileFault> {
        read(path, (3 * frame.pixels().len() + MAX_METADATA_BYTES) as u64, &mut self.file)?;
        expect_size(declared_size(&self.file)?, frame)?;
        if self.file.starts_with(pgm::MAGIC) {
            pgm::decode(&self.file, order, frame.pixels_mut())
        } else {
            png::decode(&self.file, frame)
        }
    }
}

/// The width and height of a depth image, from its header alone.
pub(super) fn size(path: &Path) -> Result<(usize, usize), FileFault> {
    let mut header = Vec::new();
    read(path, HEADER_BYTES, &mut header)?;
    declared_size(&header)
}

/// Refuses a size before any memory is set aside for it.
pub fn checked_size(width: usize, height: usize) -> Result<(usize, usize), FileFault> {
    let possible = [width, height].iter().all(|side| (1..=MAX_SIDE).contains(side));
    if possible { Ok((width, height)) } else { Err(FileFault::ImpossibleSize(width, height)) }
}

/// Refuses an image that does not fit `frame`.
pub(super) fn expect_size(found: (usize, usize), frame: &Frame) -> Result<(), FileFault> {
    let expected = (frame.intrinsics.width, frame.intrinsics.height);
    if found == expected { Ok(()) } else { Err(FileFault::WrongSize { found, expected }) }
}

fn read(path: &Path, limit: u64, bytes: &mut Vec<u8>) -> Result<(), FileFault> {
    bytes.clear();
    input::open(path)?.take(limit).read_to_end(bytes)?;
    Ok(())
}

fn declared_size(file: &[u8]) -> Result<(usize, usize), FileFault> {
    match file {
        [b'P', b'5', ..] => pgm::size(file),
        [b'P', b'3' | b'6', ..] | [0xff, 0xd8, ..] => Err(FileFault::Colour),
        _ => png::size(file),
    }
}
