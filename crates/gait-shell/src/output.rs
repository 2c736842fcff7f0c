//! Results, on standard output. Unlike `println!`, these do not panic when the reader has gone.

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::{Context, Result};
use serde::Serialize;

use super::terminal;

/// Whoever was reading standard output has stopped.
#[derive(Debug, thiserror::Error)]
#[error("standard output was closed")]
pub struct Closed;

/// Prints text, or a table, and ends the line.
pub fn line(text: impl Display) -> Result<()> {
    written(terminal::above_progress(|| writeln!(io::stdout().lock(), "{text}")))
}

/// What came of a write to standard output.
pub fn written(outcome: io::Result<()>) -> Result<()> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(Closed.into()),
        result => result.context("cannot write to standard output"),
    }
}

/// Prints a value as one line of JSON.
pub fn json(value: &impl Serialize) -> Result<()> {
    line(serde_json::to_string(value)?)
}
