//! What the writers of all formats have in common.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use gait_core::Frame;

use super::SourceError;
use super::error::At;

/// Writes a new recording, a frame at a time. No writer replaces anything that exists.
pub trait FrameWriter {
    /// Appends a frame.
    fn write(&mut self, frame: &Frame) -> Result<(), SourceError>;

    /// Completes the recording. Without this it is still readable, as after a crash.
    fn finish(&mut self) -> Result<(), SourceError> {
        Ok(())
    }
}

/// Makes `folder` and its parents. It may exist already only if it is empty.
pub(crate) fn create_folder(folder: &Path) -> Result<(), SourceError> {
    fs::create_dir_all(folder).at(folder)?;
    match fs::read_dir(folder).at(folder)?.next() {
        Some(_) => Err(super::FileFault::Exists.at(folder)),
        None => Ok(()),
    }
}

pub(crate) fn write_new(path: &Path, contents: &[u8]) -> Result<(), SourceError> {
    File::create_new(path).and_then(|mut file| file.write_all(contents)).at(path)
}
