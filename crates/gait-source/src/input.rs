//! Opens the files that people name, which may turn out to be pipes, devices or far too large.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// Why a file was not read. The message follows the file's name.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum InputError {
    #[error("cannot be read: {0}")]
    Io(io::Error),
    #[error("is not an ordinary file; copy its contents to one")]
    NotAFile,
    #[error("is larger than {limit_kib} KiB; check that this is the right file")]
    TooLarge { limit_kib: u64 },
    #[error("is not UTF-8 text; save it as UTF-8")]
    NotUtf8,
}

/// Opens a file, unless it is a pipe or a device, which could block or never end.
pub fn open(path: &Path) -> Result<File, InputError> {
    if !path.metadata().map_err(InputError::Io)?.is_file() {
        return Err(InputError::NotAFile);
    }
    File::open(path).map_err(InputError::Io)
}

/// All of `source` as text, without a byte-order mark.
pub fn read_text(source: impl Read, limit_kib: u64) -> Result<String, InputError> {
    let mut bytes = Vec::new();
    if source.take((limit_kib << 10) + 1).read_to_end(&mut bytes).map_err(InputError::Io)? as u64 > limit_kib << 10 {
        return Err(InputError::TooLarge { limit_kib });
    }
    if bytes.starts_with("\u{feff}".as_bytes()) {
        bytes.drain(..3);
    }
    String::from_utf8(bytes).map_err(|_| InputError::NotUtf8)
}

/// The text of an ordinary file.
pub fn read_text_file(path: &Path, limit_kib: u64) -> Result<String, InputError> {
    read_text(open(path)?, limit_kib)
}
