//! CDR, the wire format of ROS 2 messages: fields in order, each aligned to its own size.

use super::records::name;
use crate::FileFault;

/// The header that marks plain little-endian CDR. Alignment counts from its end.
const LITTLE_ENDIAN: [u8; 4] = [0, 1, 0, 0];

pub(super) struct CdrReader<'a> {
    body: &'a [u8],
    position: usize,
    big_endian: bool,
}

impl<'a> CdrReader<'a> {
    pub fn new(message: &'a [u8]) -> Result<Self, FileFault> {
        match message {
            [0, order @ (0 | 1), _, _, body @ ..] => Ok(Self { body, position: 0, big_endian: *order == 0 }),
            _ => Err(FileFault::corrupt("a message that is not CDR")),
        }
    }

    pub fn u8(&mut self) -> Result<u8, FileFault> {
        self.number().map(u8::from_le_bytes)
    }

    pub fn u32(&mut self) -> Result<u32, FileFault> {
        self.number().map(u32::from_le_bytes)
    }

    pub fn f64(&mut self) -> Result<f64, FileFault> {
        self.number().map(f64::from_le_bytes)
    }

    pub fn bytes(&mut self) -> Result<&'a [u8], FileFault> {
        let length = self.u32()?;
        self.take(length as usize)
    }

    pub fn string(&mut self) -> Result<&'a str, FileFault> {
        Ok(name(self.bytes()?)?.trim_end_matches('\0'))
    }

    /// The next number's bytes, least significant first.
    fn number<const N: usize>(&mut self) -> Result<[u8; N], FileFault> {
        self.position = self.position.next_multiple_of(N);
        let mut bytes = [0; N];
        bytes.copy_from_slice(self.take(N)?);
        if self.big_endian {
            bytes.reverse();
        }
        Ok(bytes)
    }

    fn take(&mut self, length: usize) -> Result<&'a [u8], FileFault> {
        let field = self.body.get(self.position..).and_then(|rest| rest.get(..length));
        self.position = self.position.saturating_add(length);
        field.ok_or_else(|| FileFault::corrupt("a message that ends early"))
    }
}

pub(super) struct CdrWriter<'a>(&'a mut Vec<u8>);

impl<'a> CdrWriter<'a> {
    /// Starts a message in `buffer`, in place of what it held.
    pub fn new(buffer: &'a mut Vec<u8>) -> Self {
        buffer.clear();
        buffer.extend(LITTLE_ENDIAN);
        Self(buffer)
    }

    pub fn u8(&mut self, value: u8) -> &mut Self {
        self.numbers([[value]])
    }

    pub fn u32(&mut self, value: u32) -> &mut Self {
        self.numbers([value.to_le_bytes()])
    }

    pub fn f64s(&mut self, values: &[f64]) -> &mut Self {
        self.numbers(values.iter().map(|value| value.to_le_bytes()))
    }

    pub fn u16s(&mut self, values: &[u16]) -> &mut Self {
        self.numbers(values.iter().map(|value| value.to_le_bytes()))
    }

    pub fn string(&mut self, text: &str) -> &mut Self {
        self.u32(text.len() as u32 + 1).0.extend(text.bytes());
        self.u8(0)
    }

    fn numbers<const N: usize>(&mut self, numbers: impl IntoIterator<Item = [u8; N]>) -> &mut Self {
        let written = self.0.len() - LITTLE_ENDIAN.len();
        self.0.resize(LITTLE_ENDIAN.len() + written.next_multiple_of(N), 0);
        self.0.extend(numbers.into_iter().flatten());
        self
    }
}
