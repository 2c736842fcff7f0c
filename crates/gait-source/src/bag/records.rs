//! The MCAP records that a reader needs.
//!
//! The `mcap` crate sets aside as much memory as a string declares before it looks for the string, so one damaged byte
//! can cost 4 GiB. These borrow from the record instead.

use crate::FileFault;

/// A record starts with its kind and its length.
pub(super) const RECORD_HEAD: usize = 9;
/// ROS allows a topic's name 255 bytes, and the other names are shorter.
const MAX_NAME_BYTES: usize = 1024;

/// The fields of a record, in order.
pub(super) struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    fn array<const N: usize>(&mut self) -> Result<[u8; N], FileFault> {
        Ok(self.take(N as u64)?.try_into().expect("N bytes were taken"))
    }

    fn take(&mut self, length: u64) -> Result<&'a [u8], FileFault> {
        let field = usize::try_from(length).ok().and_then(|length| self.0.split_off(..length));
        field.ok_or_else(|| FileFault::corrupt("a record that ends early"))
    }

    fn id(&mut self) -> Result<u16, FileFault> {
        self.array().map(u16::from_le_bytes)
    }

    fn u64(&mut self) -> Result<u64, FileFault> {
        self.array().map(u64::from_le_bytes)
    }

    fn name(&mut self) -> Result<&'a str, FileFault> {
        let length = self.array().map(u32::from_le_bytes)?;
        name(self.take(length.into())?)
    }

    fn block(&mut self) -> Result<&'a [u8], FileFault> {
        self.u64().and_then(|length| self.take(length))
    }

    /// The opcode and the body of the next record of a run.
    pub fn record(&mut self) -> Result<(u8, Self), FileFault> {
        let [opcode] = self.array()?;
        Ok((opcode, Self(self.block()?)))
    }

    /// A schema's id and name.
    pub fn schema(mut self) -> Result<(u16, &'a str), FileFault> {
        Ok((self.id()?, self.name()?))
    }

    pub fn channel(mut self) -> Result<Channel<'a>, FileFault> {
        Ok(Channel { id: self.id()?, schema: self.id()?, topic: self.name()?, encoding: self.name()? })
    }

    /// A message's channel, the time at which it was logged, and its data.
    pub fn message(mut self) -> Result<(u16, u64, &'a [u8]), FileFault> {
        let (channel, _sequence, log_time_ns, _published_ns) = (self.id()?, self.take(4)?, self.u64()?, self.u64()?);
        Ok((channel, log_time_ns, self.0))
    }

    pub fn chunk(mut self) -> Result<Chunk<'a>, FileFault> {
        let (_first_ns, _last_ns, size, crc) = (self.u64()?, self.u64()?, self.u64()?, self.array()?);
        Ok(Chunk { size, crc: u32::from_le_bytes(crc), compression: self.name()?, data: self.block()? })
    }
}

pub(super) struct Channel<'a> {
    pub id: u16,
    pub schema: u16,
    pub topic: &'a str,
    pub encoding: &'a str,
}

pub(super) struct Chunk<'a> {
    /// Of the records, once they are decompressed.
    pub size: u64,
    /// Zero if the writer made none.
    pub crc: u32,
    pub compression: &'a str,
    pub data: &'a [u8],
}

/// Text that is short enough to keep and to quote.
pub(super) fn name(bytes: &[u8]) -> Result<&str, FileFault> {
    if bytes.len() > MAX_NAME_BYTES {
        return Err(FileFault::corrupt(format!("a name of {} bytes", bytes.len())));
    }
    str::from_utf8(bytes).map_err(FileFault::corrupt)
}
