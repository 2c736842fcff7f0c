//! Passing a file, such as a backup, over the control socket.

use std::io::{Read, Write};

use super::{Connection, ControlError};

const BLOCK_BYTES: usize = 1 << 20;

/// Sends a file as blocks, of which the last is empty.
pub fn send_file(connection: &mut Connection, mut file: impl Read) -> Result<(), ControlError> {
    let mut block = vec![0; BLOCK_BYTES];
    loop {
        let length = file.read(&mut block)?;
        connection.send_bytes(&block[..length])?;
        if length == 0 {
            return Ok(());
        }
    }
}

/// Receives what [`send_file`] sends, and gives its length.
pub fn receive_file(connection: &mut Connection, mut file: impl Write) -> Result<u64, ControlError> {
    let mut length = 0;
    loop {
        let block = connection.receive_bytes(BLOCK_BYTES)?;
        if block.is_empty() {
            return Ok(length);
        }
        file.write_all(&block).map_err(|error| ControlError::Refused(error.to_string()))?;
        length += block.len() as u64;
    }
}
