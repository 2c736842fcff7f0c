//! `gaitd convert`

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::ValueEnum;
use gaitd::source::{FakenectWriter, FrameWriter, PngFolderWriter, Recording};

use super::{output, terminal, usage};

/// Write a recording in another format
#[derive(clap::Args)]
pub struct Args {
    /// Any recording that `replay` reads
    recording: PathBuf,
    /// The file or folder to make; it must not exist
    output: PathBuf,
    /// The format to write
    #[arg(long, value_name = "FORMAT", default_value = "png")]
    to: Target,
}

#[derive(Clone, Copy, ValueEnum)]
enum Target {
    /// A folder of 16-bit PNG files; lossless
    Png,
    /// A dump for libfreenect's player, resampled to the nominal Kinect
    Fakenect,
}

pub fn run(args: &Args) -> Result<()> {
    let path = &args.output;
    if path.symlink_metadata().is_ok() {
        return Err(usage(anyhow!(
            "{}: already exists, and is never overwritten; choose another name",
            path.display()
        )));
    }
    let mut recording = Recording::open(&args.recording)?;
    let mut writer: Box<dyn FrameWriter> = match args.to {
        Target::Png => Box::new(PngFolderWriter::create(path, recording.intrinsics())?),
        Target::Fakenect => Box::new(FakenectWriter::create(path, recording.intrinsics())?),
    };
    let bar = terminal::progress("Converting", recording.expected_frames(), "frames");
    while let Some(frame) = recording.next_frame()? {
        writer.write(frame)?;
        bar.inc(1);
    }
    writer.finish()?;
    output::line(format!("Wrote {} frames to {}", recording.frames(), path.display()))
}
