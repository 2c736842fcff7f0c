//! A text file that lists a recording's frames, read a line at a time.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use super::error::At;
use super::{FileFault, SourceError};
use crate::input;

/// Two days of frames at 30 a second.
const MAX_LINES: usize = 5_200_000;
const MAX_BYTES: u64 = 256 << 20;
const MAX_LINE_BYTES: u64 = 8192;

pub(crate) struct Index {
    path: PathBuf,
    file: BufReader<File>,
    line: Vec<u8>,
    line_number: usize,
}

impl Index {
    pub fn open(path: &Path) -> Result<Self, SourceError> {
        let file = input::open(path).at(path)?;
        if file.metadata().at(path)?.len() > MAX_BYTES {
            return Err(FileFault::TooLong { limit: MAX_BYTES >> 20, what: "MiB" }.at(path));
        }
        Ok(Self { path: path.into(), file: BufReader::new(file), line: Vec::new(), line_number: 0 })
    }

    /// Moves to the next line that is neither blank nor a comment. False at the end.
    pub fn advance(&mut self) -> Result<bool, SourceError> {
        loop {
            self.line.clear();
            self.line_number += 1;
            let length = (&mut self.file).take(MAX_LINE_BYTES).read_until(b'\n', &mut self.line).at(&self.path)?;
            if length as u64 == MAX_LINE_BYTES || self.line.starts_with(&[0xff, 0xfe]) {
                return Err(self.error(FileFault::BadLine("a short line of UTF-8 text")));
            }
            if length > 0 && self.line_number > MAX_LINES {
                return Err(FileFault::TooLong { limit: MAX_LINES as u64, what: "lines" }.at(&self.path));
            }
            if self.bytes().contains(&b'\r') {
                return Err(self.error(FileFault::CarriageReturns));
            }
            if length == 0 || !matches!(self.bytes(), [] | [b'#', ..]) {
                return Ok(length > 0);
            }
        }
    }

    /// The current line. It is empty if it is not text.
    pub fn line(&self) -> &str {
        str::from_utf8(self.bytes()).unwrap_or_default()
    }

    /// An error on the current line.
    pub fn error(&self, fault: FileFault) -> SourceError {
        SourceError::Line { path: self.path.clone(), line: self.line_number, fault }
    }

    /// How many of the lines are `wanted`.
    pub fn count(mut self, wanted: impl Fn(&str) -> bool) -> Result<usize, SourceError> {
        let mut count = 0;
        while self.advance()? {
            count += usize::from(wanted(self.line()));
        }
        Ok(count)
    }

    fn bytes(&self) -> &[u8] {
        self.line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.line).trim_ascii()
    }
}
