//! The messages of a run of MCAP files, from front to back.
//!
//! It needs no index, so that a file is readable up to a cut, and it passes over a damaged chunk to the next.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use mcap::records::op;

use super::blocks::{Block, Blocks, MAX_RECORD_BYTES};
use super::messages::MessageType;
use super::records::{Fields, RECORD_HEAD};
use crate::recording::Next;
use crate::{FileFault, SourceError};

/// How much may be unpacked between two frames, beyond what the bytes read in that time account for.
const ALLOWANCE_BYTES: u64 = 2 * MAX_RECORD_BYTES;
/// What a stored byte accounts for. Only blank images shrink more, and a frame that is used renews the allowance.
const USUAL_EXPANSION: u64 = 100;
/// Looking at a record takes about as long as unpacking this much.
const RECORD_COST_BYTES: u64 = 512;
const ZSTD_MAGIC: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];

pub(super) struct BagMessage<'a> {
    pub topic: &'a str,
    pub kind: MessageType,
    pub log_time_ns: u64,
    pub data: &'a [u8],
}

pub(super) struct MessageStream {
    pub blocks: Blocks,
    schemas: HashMap<u16, MessageType>,
    channels: HashMap<u16, (String, MessageType)>,
    /// The latest block, and how much of its records has been read.
    block: Block,
    position: usize,
    /// What is left of [`ALLOWANCE_BYTES`].
    allowance: u64,
}

impl MessageStream {
    pub fn new(blocks: Blocks) -> Self {
        let (schemas, channels, block) = Default::default();
        Self { blocks, schemas, channels, block, position: 0, allowance: ALLOWANCE_BYTES }
    }

    /// The file being read.
    pub fn path(&self) -> &Path {
        &self.blocks.paths[self.block.file]
    }

    /// Notes that the stream has given something of use, and so is not a decompression bomb.
    pub fn renew_allowance(&mut self) {
        self.allowance = ALLOWANCE_BYTES;
    }

    /// The next message of a kind that we read.
    pub fn next(&mut self) -> Result<Next<BagMessage<'_>>, SourceError> {
        loop {
            let step = if self.position < self.block.records.len() {
                self.take_record()
            } else if self.advance()? {
                self.pay_for_block().map(|()| None)
            } else {
                return Ok(Next::End);
            };
            match step {
                Ok(Some((channel, log_time_ns, data))) => {
                    let (topic, kind) = &self.channels[&channel];
                    return Ok(Next::Frame(BagMessage {
                        topic,
                        kind: *kind,
                        log_time_ns,
                        data: &self.block.records[data],
                    }));
                }
                Ok(None) => {}
                Err(fault @ FileFault::Expands) => return Err(fault.at(self.path())),
                Err(fault) => {
                    self.block.records.clear();
                    return Ok(Next::Damaged(fault.at(self.path())));
                }
            }
        }
    }

    /// Moves to the next block. False after the last.
    fn advance(&mut self) -> Result<bool, SourceError> {
        let (file, used) = (self.block.file, std::mem::take(&mut self.block));
        (self.block.file, self.position) = (file, 0);
        let Some(block) = self.blocks.next(used)? else { return Ok(false) };
        if block.file != file {
            self.schemas.clear();
            self.channels.clear();
        }
        self.block = block;
        Ok(true)
    }

    fn pay_for_block(&mut self) -> Result<(), FileFault> {
        let Block { stored_bytes, records, fault, .. } = &mut self.block;
        self.allowance = ALLOWANCE_BYTES.min(self.allowance + USUAL_EXPANSION * *stored_bytes);
        // A chunk that fails may first have filled all the room that there was.
        let unpacked_bytes = if fault.is_some() { records.capacity() } else { records.len() };
        spend(&mut self.allowance, unpacked_bytes as u64)?;
        fault.take().map_or(Ok(()), Err)
    }

    /// Takes one of the block's records. For a message that we read, gives its channel, its time and where its data lies.
    fn take_record(&mut self) -> Result<Option<(u16, u64, Range<usize>)>, FileFault> {
        spend(&mut self.allowance, RECORD_COST_BYTES)?;
        let (opcode, body) = Fields(&self.block.records[self.position..]).record()?;
        self.position += RECORD_HEAD + body.0.len();
        match opcode {
            op::SCHEMA => {
                let (id, name) = body.schema()?;
                self.schemas.extend(MessageType::named(name).map(|kind| (id, kind)));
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
                    return Err(FileFault::BagStorage("has its messages compressed one by one"));
                }
                return Ok(Some((channel, log_time_ns, self.position - data.len()..self.position)));
            }
            _ => {}
        }
        Ok(None)
    }
}

fn spend(allowance: &mut u64, bytes: u64) -> Result<(), FileFault> {
    allowance.checked_sub(bytes).map(|left| *allowance = left).ok_or(FileFault::Expands)
}
