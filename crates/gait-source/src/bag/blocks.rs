//! The outer layer of a run of MCAP files: its records and chunks, read in order and unpacked ahead.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use mcap::records::op;

use super::records::{Chunk, Fields, RECORD_HEAD};
use crate::ahead::Ahead;
use crate::error::At;
use crate::{FileFault, SourceError};
use crate::{cpu_time, input};

/// Recorders write chunks of about a megabyte, or of one message if that is larger.
pub(super) const MAX_RECORD_BYTES: u64 = 256 << 20;
/// A block that has grown larger is used again only while no other is under way, so that such blocks cannot pile up.
const MAX_KEPT_BYTES: usize = 16 << 20;

/// One record of a file, and the run of records that it stands for.
#[derive(Default)]
pub(super) struct Block {
    /// Which of the files it is from.
    pub file: usize,
    pub stored_bytes: u64,
    pub records: Vec<u8>,
    /// Why `records` cannot be used.
    pub fault: Option<FileFault>,
    /// The processor time that unpacking took.
    spent: Duration,
    chunk: Vec<u8>,
    zstd: Option<zstd::bulk::Decompressor<'static>>,
}

impl Block {
    fn unpacked(mut self) -> Self {
        let mut spent = Duration::ZERO;
        self.fault = cpu_time::charge(&mut spent, || self.unpack()).err();
        Self { spent, ..self }
    }

    fn unpack(&mut self) -> Result<(), FileFault> {
        let Chunk { size, crc, compression, data } = Fields(&self.chunk[RECORD_HEAD..]).chunk()?;
        make_room(&mut self.records, size)?;
        match compression {
            "zstd" => self.zstd.get_or_insert_default().decompress_to_buffer(data, &mut self.records),
            "lz4" => lz4_flex::frame::FrameDecoder::new(data).take(size + 1).read_to_end(&mut self.records),
            "" => data.take(size + 1).read_to_end(&mut self.records),
            _ => return Err(FileFault::corrupt(format!("an unknown compression, {compression:?}"))),
        }
        .map_err(FileFault::corrupt)?;
        if self.records.len() as u64 != size {
            return Err(FileFault::corrupt("a chunk that is not of the size that it declares"));
        }
        if crc == 0 || crc == crc32fast::hash(&self.records) {
            Ok(())
        } else {
            Err(FileFault::corrupt("a bad checksum"))
        }
    }
}

pub(super) struct Blocks {
    pub paths: Vec<PathBuf>,
    /// The files that ended without their closing records.
    pub cut: Vec<PathBuf>,
    unpacking: Duration,
    current: usize,
    file: BufReader<File>,
    ahead: Ahead<Result<Block, SourceError>>,
    spare: Vec<Block>,
}

impl Blocks {
    /// Opens the first of `paths`, of which there must be one.
    pub fn open(paths: Vec<PathBuf>, ahead: Ahead<Result<Block, SourceError>>) -> Result<Self, SourceError> {
        let file = open_file(&paths[0]).at(&paths[0])?;
        Ok(Self { paths, cut: Vec::new(), unpacking: Duration::ZERO, current: 0, file, ahead, spare: Vec::new() })
    }

    /// The processor time that other threads have spent on the blocks given out.
    pub fn unpacked_elsewhere(&self) -> Duration {
        if self.ahead.in_parallel { self.unpacking } else { Duration::ZERO }
    }

    /// Takes back a block that has been read, and gives the next.
    pub fn next(&mut self, used: Block) -> Result<Option<Block>, SourceError> {
        let is_small = used.records.capacity() + used.chunk.capacity() <= MAX_KEPT_BYTES;
        self.spare.extend(Some(used).filter(|_| is_small || self.ahead.is_empty()));
        while self.current < self.paths.len() && self.ahead.has_room() {
            if let Err(error) = self.read_ahead() {
                self.current = self.paths.len();
                self.ahead.add(0, Err(error));
            }
        }
        Ok(self.ahead.take().transpose()?.inspect(|block| self.unpacking += block.spent))
    }

    /// Starts on the next record that matters, or else goes on to the next file.
    fn read_ahead(&mut self) -> Result<(), SourceError> {
        match self.read_record() {
            Ok(true) => return Ok(()),
            Ok(false) => {}
            Err(FileFault::Truncated) => self.cut.push(self.paths[self.current].clone()),
            Err(fault) => return Err(fault.at(&self.paths[self.current])),
        }
        self.current += 1;
        if let Some(path) = self.paths.get(self.current) {
            self.file = open_file(path).at(path)?;
        }
        Ok(())
    }

    /// False at the end of the file's data.
    fn read_record(&mut self) -> Result<bool, FileFault> {
        let mut head = [0; RECORD_HEAD];
        self.file.read_exact(&mut head)?;
        let [opcode, length @ ..] = head;
        let length = u64::from_le_bytes(length);
        match opcode {
            op::DATA_END | op::FOOTER => return Ok(false),
            // A crash leaves zeros, or the placeholder for a length that was not yet known.
            _ if opcode == 0 || length >= 1 << 40 => return Err(FileFault::Truncated),
            op::SCHEMA | op::CHANNEL | op::MESSAGE | op::CHUNK => {}
            _ => return Ok(self.file.seek_relative(length as i64).map(|()| true)?),
        }
        let spare = self.spare.pop().unwrap_or_default();
        let mut block = Block { file: self.current, stored_bytes: length, spent: Duration::ZERO, ..spare };
        let stored = if opcode == op::CHUNK { &mut block.chunk } else { &mut block.records };
        make_room(stored, length)?;
        stored.extend(head);
        if ((&mut self.file).take(length).read_to_end(stored)? as u64) < length {
            return Err(FileFault::Truncated);
        }
        if opcode == op::CHUNK {
            let size = Fields(&stored[RECORD_HEAD..]).chunk().map_or(0, |chunk| chunk.size.min(MAX_RECORD_BYTES));
            self.ahead.start((length + size) as usize, || Ok(block.unpacked()));
        } else {
            self.ahead.add(length as usize, Ok(block));
        }
        Ok(true)
    }
}

fn open_file(path: &Path) -> Result<BufReader<File>, FileFault> {
    let (mut file, mut magic) = (BufReader::new(input::open(path)?), Vec::new());
    (&mut file).take(mcap::MAGIC.len() as u64).read_to_end(&mut magic)?;
    if mcap::MAGIC.starts_with(&magic) { Ok(file) } else { Err(FileFault::corrupt("not an MCAP file")) }
}

/// Empties `buffer`, and gives it room for a record of this length and no more, so that it never has to double.
fn make_room(buffer: &mut Vec<u8>, length: u64) -> Result<(), FileFault> {
    buffer.clear();
    if length > MAX_RECORD_BYTES {
        return Err(FileFault::TooLong { limit: MAX_RECORD_BYTES >> 20, what: "MiB in one chunk" });
    }
    Ok(buffer.try_reserve_exact(RECORD_HEAD + length as usize).map_err(io::Error::from)?)
}
