//! `gaitd inspect`

use std::path::PathBuf;

use anyhow::Result;
use gaitd::source::{Format, Intrinsics, Recording};
use serde::Serialize;

use super::table::Table;
use super::{output, terminal};

/// Read a recording through, and say what it holds
#[derive(clap::Args)]
pub struct Args {
    /// A folder of depth images, a fakenect dump, or a .png, .pgm, .mcap or .npy file
    recording: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Description {
    format: Format,
    frames: usize,
    skipped_frames: usize,
    #[serde(flatten)]
    intrinsics: Intrinsics,
    duration_s: f64,
    median_depth_m: Option<f32>,
}

pub fn run(args: &Args) -> Result<()> {
    let description = describe(Recording::open(&args.recording)?)?;
    if args.json { output::json(&description) } else { output::line(table(&description)) }
}

fn describe(mut recording: Recording) -> Result<Description> {
    let bar = terminal::progress("Reading", recording.expected_frames(), "frames");
    let mut median_depth_m = None;
    while let Some(frame) = recording.next_frame()? {
        median_depth_m.get_or_insert_with(|| frame.median_depth_m());
        bar.inc(1);
    }
    Ok(Description {
        format: recording.format(),
        frames: recording.frames(),
        skipped_frames: recording.skipped(),
        intrinsics: recording.intrinsics(),
        duration_s: recording.duration_s(),
        median_depth_m: median_depth_m.flatten(),
    })
}

fn table(description: &Description) -> Table {
    let mut table = Table::new(["recording", description.format.into()]);
    table.row(["frames".into(), description.frames.to_string()]);
    table
}
