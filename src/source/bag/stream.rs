//! The messages of a run of MCAP files, from front to back.
//!
//! It needs no index, so that a file is readable up to a cut, and it passes over a damaged chunk to the next.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use mcap::records::op;

use super::messages::Kind;
use super::records::{Chunk, Fields};
use crate::input;
use crate::source::error::At;
use crate::source::recording::Next;
use crate::source::{Fault, SourceError};

/// Recorders write chunks of about a megabyte, or of one message if that is larger.
const MAX_RECORD_BYTES: u64 = 256 << 20;
/// A record starts with its kind and its length.
const RECORD_HEAD: usize = 9;
/// How much may be unpacked between two frames, beyond what the bytes read in that time account for.
const ALLOWANCE_BYTES: u64 = 2 * MAX_RECORD_BYTES;
/// What a stored byte accounts for. Only blank images shrink more, and a frame that is used renews the allowance.
const USUAL_EXPANSION: u64 = 100;
/// Looking at a record takes about as long as unpacking this much.
const RECORD_COST_BYTES: u64 = 512;
const ZSTD_MAGIC: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];

pub(super) struct Message<'a> {
    pub topic: &'a str,
    pub kind: Kind,
    pub log_time_ns: u64,
    pub data: &'a [u8],
}

pub(super) struct MessageStream {
    paths: Vec<PathBuf>,
    current: usize,
    file: BufReader<File>,
    /// The files that ended without their closing records.
    pub cut: Vec<PathBuf>,
    schemas: HashMap<u16, Kind>,
    channels: HashMap<u16, (String, Kind)>,
    /// The latest record of the file, as stored.
    stored: Vec<u8>,
    /// What that record holds, as a run of records, and how much of it has been read.
    records: Vec<u8>,
    position: usize,
    /// What is left of [`ALLOWANCE_BYTES`].
    allowance: u64,
    zstd: zstd::bulk::Decompressor<'static>,
}

impl MessageStream {
    /// Opens the first of `paths`, of which there must be one.
    pub fn open(paths: Vec<PathBuf>) -> Result<Self, SourceError> {
        Ok(Self {
            file: open_file(&paths[0]).at(&paths[0])?,
            paths,
            current: 0,
            cut: Vec::new(),
            schemas: HashMap::new(),
            channels: HashMap::new(),
            stored: Vec::new(),
            records: Vec::new(),
            position: 0,
            allowance: ALLOWANCE_BYTES,
            zstd: zstd::bulk::Decompressor::default(),
        })
    }

    /// The file being read.
    pub fn path(&self) -> &Path {
        &self.paths[self.current.min(self.paths.len() - 1)]
    }

    /// Notes that the stream has given something of use, and so is not a decompression bomb.
    pub fn renew_allowance(&mut self) {
        self.allowance = ALLOWANCE_BYTES;
    }

    /// The next message of a kind that we read.
    pub fn next(&mut self) -> Result<Next<Message<'_>>, SourceError> {
        loop {
            let step = if self.position < self.records.len() {
                self.take_record()
            } else if self.read_stored()? {
                self.unpack().map(|()| None)
            } else {
                return Ok(Next::End);
            };
            match step {
                Ok(Some((channel, log_time_ns, data))) => {
                    let (topic, kind) = &self.channels[&channel];
                    return Ok(Next::Frame(Message { topic, kind: *kind, log_time_ns, data: &self.records[data] }));
                }
                Ok(None) => {}
                Err(fault @ Fault::Expands) => return Err(fault.at(self.path())),
                Err(fault) => {
                    self.records.clear();
                    return Ok(Next::Damaged(fault.at(self.path())));
                }
            }
        }
    }

    /// Reads the next record that matters, going on to the next file as need be. False after the last.
    fn read_stored(&mut self) -> Result<bool, SourceError> {
        while self.current < self.paths.len() {
            match self.read_from_file() {
                Ok(true) => return Ok(true),
                Ok(false) => {}
                Err(Fault::Truncated) => self.cut.push(self.path().into()),
                Err(fault) => return Err(fault.at(self.path())),
            }
            self.current += 1;
            if let Some(path) = self.paths.get(self.current) {
                self.file = open_file(path).at(path)?;
                self.schemas.clear();
                self.channels.clear();
            }
        }
        Ok(false)
    }

    fn read_from_file(&mut self) -> Result<bool, Fault> {
        loop {
            let mut head = [0; RECORD_HEAD];
            self.file.read_exact(&mut head)?;
            let [opcode, length @ ..] = head;
            let length = u64::from_le_bytes(length);
            match opcode {
                op::DATA_END | op::FOOTER => return Ok(false),
                // A crash leaves zeros, or the placeholder for a length that was not yet known.
                _ if opcode == 0 || length >= 1 << 40 => return Err(Fault::Truncated),
                op::SCHEMA | op::CHANNEL | op::MESSAGE | op::CHUNK => {
                    make_room(&mut self.stored, length)?;
                    self.stored.extend(head);
                    let read = (&mut self.file).take(length).read_to_end(&mut self.stored)?;
                    self.allowance = ALLOWANCE_BYTES.min(self.allowance + USUAL_EXPANSION * length);
                    return if read as u64 == length { Ok(true) } else { Err(Fault::Truncated) };
                }
                _ => self.file.seek_relative(length as i64)?,
            }
        }
    }

    fn unpack(&mut self) -> Result<(), Fault> {
        self.position = 0;
        if self.stored[0] != op::CHUNK {
            std::mem::swap(&mut self.stored, &mut self.records);
            return Ok(());
        }
        let Chunk { size, crc, compression, data } = Fields(&self.stored[RECORD_HEAD..]).chunk()?;
        make_room(&mut self.records, size)?;
        // A chunk that lies about its size can fill all the room that earlier ones have made.
        let allowance = self.allowance;
        spend(&mut self.allowance, self.records.capacity() as u64)?;
        match compression {
            "zstd" => self.zstd.decompress_to_buffer(data, &mut self.records),
            "lz4" => lz4_flex::frame::FrameDecoder::new(data).take(size + 1).read_to_end(&mut self.records),
            "" => data.take(size + 1).read_to_end(&mut self.records),
            _ => return Err(Fault::corrupt(format!("an unknown compression, {compression:?}"))),
        }
        .map_err(Fault::corrupt)?;
        if self.records.len() as u64 != size {
            return Err(Fault::corrupt("a chunk that is not of the size that it declares"));
        }
        self.allowance = allowance - size;
        if crc == 0 || crc == crc32fast::hash(&self.records) { Ok(()) } else { Err(Fault::corrupt("a bad checksum")) }
    }

    /// Takes one of `records`. For a message that we read, gives its channel, its time and where its data lies.
    fn take_record(&mut self) -> Result<Option<(u16, u64, Range<usize>)>, Fault> {
        spend(&mut self.allowance, RECORD_COST_BYTES)?;
        let (opcode, body) = Fields(&self.records[self.position..]).record()?;
        self.position += RECORD_HEAD + body.0.len();
        match opcode {
            op::SCHEMA => {
                let (id, name) = body.schema()?;
                self.schemas.extend(Kind::named(name).map(|kind| (id, kind)));
            }
            op::CHANNEL => {
                let channel = body.channel()?;
                let kind = self.schemas.get(&channel.schema).filter(|_| channel.encoding == "cdr");
                self.channels.extend(kind.map(|&kind| (channel.id, (channel.topic.into(), kind))));
            }
            op::MESSAGE => {
                let (channel, log_time_ns, data) = body.message()?;
                if !self.channels.contains_key(&channel) {
                    return Ok(None);
                } else if data.starts_with(ZSTD_MAGIC) {
                    return Err(Fault::BagStorage("has its messages compressed one by one"));
                }
                return Ok(Some((channel, log_time_ns, self.position - data.len()..self.position)));
            }
            _ => {}
        }
        Ok(None)
    }
}

fn spend(allowance: &mut u64, bytes: u64) -> Result<(), Fault> {
    allowance.checked_sub(bytes).map(|left| *allowance = left).ok_or(Fault::Expands)
}

fn open_file(path: &Path) -> Result<BufReader<File>, Fault> {
    let (mut file, mut magic) = (BufReader::new(input::open(path)?), Vec::new());
    (&mut file).take(mcap::MAGIC.len() as u64).read_to_end(&mut magic)?;
    if mcap::MAGIC.starts_with(&magic) { Ok(file) } else { Err(Fault::corrupt("not an MCAP file")) }
}

/// Empties `buffer`, and gives it room for a record of this length and no more, so that it never has to double.
fn make_room(buffer: &mut Vec<u8>, length: u64) -> Result<(), Fault> {
    buffer.clear();
    if length > MAX_RECORD_BYTES {
        return Err(Fault::TooLong { limit: MAX_RECORD_BYTES >> 20, what: "MiB in one chunk" });
    }
    Ok(buffer.try_reserve_exact(RECORD_HEAD + length as usize).map_err(std::io::Error::from)?)
}
