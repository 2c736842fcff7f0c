//! One file being recorded.

use std::path::Path;
use std::time::SystemTime;

use anyhow::{Result, ensure};
use gait_core::Frame;
use gait_source::{FrameWriter, McapWriter};

/// The gap left where a stream's time starts again, as a daemon's does with each recording that it replays.
const SPLICE_S: f64 = 1.0;

/// An MCAP file whose time starts at its first frame and only ever increases.
pub struct Take {
    writer: McapWriter,
    /// The last frame written, in the file's time.
    frame: Frame,
    frames: u64,
    /// What is added to the stream's time to give the file's.
    offset_s: f64,
}

impl Take {
    /// Makes the file. `first` still has to be written.
    pub fn start(path: &Path, first: &Frame) -> Result<Self> {
        let writer = McapWriter::create(path, first.intrinsics)?.starting_at(SystemTime::now());
        Ok(Self { writer, frame: Frame::blank(first.intrinsics), frames: 0, offset_s: -first.time_s })
    }

    pub fn write(&mut self, frame: &Frame) -> Result<()> {
        ensure!(frame.intrinsics == self.frame.intrinsics, "the camera changed, so the recording ends here");
        if self.frames > 0 && frame.time_s + self.offset_s <= self.frame.time_s {
            self.offset_s = self.frame.time_s + SPLICE_S - frame.time_s;
        }
        self.frame.time_s = frame.time_s + self.offset_s;
        self.frame.depth_mm.assign(&frame.depth_mm);
        self.writer.write(&self.frame)?;
        self.frames += 1;
        Ok(())
    }

    pub fn bytes(&self) -> u64 {
        self.writer.bytes()
    }

    pub fn duration_s(&self) -> f64 {
        self.frame.time_s
    }

    /// Completes the file, and gives its number of frames.
    pub fn finish(&mut self) -> Result<u64> {
        self.writer.finish()?;
        Ok(self.frames)
    }
}
