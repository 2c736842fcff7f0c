//! `gaitd convert`

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use clap::ValueEnum;
use gait_core::Intrinsics;
use gait_source::{FakenectWriter, FrameWriter, McapWriter, PngFolderWriter, Recording};

use super::{output, terminal, usage};

/// Write a recording in another format
#[derive(clap::Args)]
pub struct Args {
    /// Any recording that `replay` reads
    recording: PathBuf,
    /// The file or folder to make; it must not exist
    output: PathBuf,
    /// The format to write [default: mcap if OUTPUT ends in .mcap, otherwise png]
    #[arg(long, value_name = "FORMAT")]
    to: Option<Target>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Target {
    /// One file of ROS 2 messages, compressed with zstd; lossless
    Mcap,
    /// A folder of 16-bit PNG files; lossless
    Png,
    /// A dump for libfreenect's player, resampled to the nominal Kinect
    Fakenect,
}

pub fn run(args: &Args) -> Result<()> {
    let (path, shown) = (&args.output, args.output.display());
    let ending = path.extension().and_then(OsStr::to_str).map(str::to_lowercase);
    let target = match (args.to, ending.as_deref()) {
        (None | Some(Target::Mcap), Some("mcap")) => Target::Mcap,
        (Some(Target::Mcap), _) => return Err(usage(anyhow!("{shown}: an MCAP file's name must end in .mcap"))),
        (_, Some(ending @ ("mcap" | "npy" | "png" | "pgm"))) => {
            return Err(usage(anyhow!("{shown}: this output is a folder, so leave .{ending} off its name")));
        }
        (to, _) => to.unwrap_or(Target::Png),
    };
    if path.symlink_metadata().is_ok() {
        return Err(usage(anyhow!("{shown}: already exists, and is never overwritten; choose another name")));
    }
    let mut recording = Recording::open(&args.recording)?;
    let writer = create(target, path, recording.intrinsics())?;
    // Half a copy could be taken for the whole. It is ours to remove, since it was not there before.
    copy(&mut recording, writer).inspect_err(|_| {
        drop(if target == Target::Mcap { fs::remove_file(path) } else { fs::remove_dir_all(path) });
    })?;
    output::line(format!("Wrote {} frames to {}", recording.frames(), terminal::printable(&shown.to_string())))
}

fn create(target: Target, path: &Path, intrinsics: Intrinsics) -> Result<Box<dyn FrameWriter>> {
    if let Some(parent) = path.parent() {
        fs::create_dir_all(parent).with_context(|| format!("{}: cannot be made", parent.display()))?;
    }
    Ok(match target {
        Target::Mcap => Box::new(McapWriter::create(path, intrinsics)?),
        Target::Png => Box::new(PngFolderWriter::create(path, intrinsics)?),
        Target::Fakenect => Box::new(FakenectWriter::create(path, intrinsics)?),
    })
}

fn copy(recording: &mut Recording, mut writer: Box<dyn FrameWriter>) -> Result<()> {
    let bar = terminal::progress("Converting", recording.expected_frames(), "frames");
    while let Some(frame) = recording.next_frame()? {
        writer.write(frame)?;
        bar.inc(1);
    }
    Ok(writer.finish()?)
}
