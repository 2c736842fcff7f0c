//! The messages of a run of MCAP files, from front to back.
//!
//! It needs no index, so that a file is readable up to a cut, and it passes over a damaged chunk to the next.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use mcap::records::{ChunkHeader, Record, op};

use super::messages::Kind;
use crate::source::error::At;
use crate::source::image::open_ordinary;
use crate::source::recording::Next;
use crate::source::{Fault, SourceError};

/// Recorders write chunks of about a megabyte, or of one message if that is larger.
const MAX_RECORD_BYTES: u64 = 256 << 20;
/// A record starts with its kind and its length.
const RECORD_HEAD: usize = 9;
/// Before a message's data come its channel, its sequence number and two times.
const MESSAGE_HEAD: usize = 22;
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
            zstd: zstd::bulk::Decompressor::default(),
        })
    }

    /// The file being read.
    pub fn path(&self) -> &Path {
        &self.paths[self.current.min(self.paths.len() - 1)]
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
                    self.stored.clear();
                    self.stored.extend(head);
                    let read = (&mut self.file).take(within_limit(length)? as u64).read_to_end(&mut self.stored)?;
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
        self.records.clear();
        let chunk = mcap::parse_record(op::CHUNK, &self.stored[RECORD_HEAD..]).map_err(Fault::corrupt)?;
        let Record::Chunk { header: ChunkHeader { uncompressed_size, uncompressed_crc, compression, .. }, data } =
            chunk
        else {
            return Ok(());
        };
        self.records.reserve(within_limit(uncompressed_size)?);
        match compression.as_str() {
            "zstd" => self.zstd.decompress_to_buffer(&data, &mut self.records),
            "lz4" => lz4_flex::frame::FrameDecoder::new(&*data).take(uncompressed_size).read_to_end(&mut self.records),
            "" => (&*data).read_to_end(&mut self.records),
            _ => return Err(Fault::corrupt(format!("an unknown compression, {compression:?}"))),
        }
        .map_err(Fault::corrupt)?;
        let whole = uncompressed_crc == 0 || uncompressed_crc == crc32fast::hash(&self.records);
        if whole { Ok(()) } else { Err(Fault::corrupt("a bad checksum")) }
    }

    /// Takes one of `records`. For a message that we read, gives its channel, its time and where its data lies.
    fn take_record(&mut self) -> Result<Option<(u16, u64, Range<usize>)>, Fault> {
        let split = self.records[self.position..].split_first_chunk::<RECORD_HEAD>();
        let record = split.and_then(|(&[opcode, ref length @ ..], rest)| {
            Some((opcode, rest.get(..usize::try_from(u64::from_le_bytes(*length)).ok()?)?))
        });
        let (opcode, body) = record.ok_or_else(|| Fault::corrupt("a record that overruns its chunk"))?;
        let start = self.position + RECORD_HEAD;
        self.position = start + body.len();
        if !matches!(opcode, op::SCHEMA | op::CHANNEL | op::MESSAGE) {
            return Ok(None);
        }
        match mcap::parse_record(opcode, body).map_err(Fault::corrupt)? {
            Record::Schema { header, .. } => {
                self.schemas.extend(Kind::named(&header.name).map(|kind| (header.id, kind)));
            }
            Record::Channel(channel) if channel.message_encoding == "cdr" => {
                self.channels
                    .extend(self.schemas.get(&channel.schema_id).map(|&kind| (channel.id, (channel.topic, kind))));
            }
            Record::Message { header, data } if self.channels.contains_key(&header.channel_id) => {
                if data.starts_with(ZSTD_MAGIC) {
                    return Err(Fault::BagStorage("has its messages compressed one by one"));
                }
                return Ok(Some((header.channel_id, header.log_time, start + MESSAGE_HEAD..self.position)));
            }
            _ => {}
        }
        Ok(None)
    }
}

fn open_file(path: &Path) -> Result<BufReader<File>, Fault> {
    let (mut file, mut magic) = (BufReader::new(open_ordinary(path)?), Vec::new());
    (&mut file).take(mcap::MAGIC.len() as u64).read_to_end(&mut magic)?;
    if mcap::MAGIC.starts_with(&magic) { Ok(file) } else { Err(Fault::corrupt("not an MCAP file")) }
}

fn within_limit(bytes: u64) -> Result<usize, Fault> {
    let too_long = Fault::TooLong { limit: MAX_RECORD_BYTES >> 20, what: "MiB in one chunk" };
    if bytes <= MAX_RECORD_BYTES { Ok(bytes as usize) } else { Err(too_long) }
}
