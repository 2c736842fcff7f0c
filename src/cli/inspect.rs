//! `gaitd inspect`

use std::path::PathBuf;

use anyhow::Result;
use gait_core::Intrinsics;
use gait_core::scene::{Floor, RoomModel};
use gait_source::{Format, Recording};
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
    floor: Option<Floor>,
}

pub fn run(args: &Args) -> Result<()> {
    let description = describe(Recording::open(&args.recording)?)?;
    if args.json { output::json(&description) } else { output::line(table(&description)) }
}

fn describe(mut recording: Recording) -> Result<Description> {
    let bar = terminal::progress("Reading", recording.expected_frames(), "frames");
    let (mut median_depth_m, mut floor, mut scene) = (None, None, RoomModel::new(recording.intrinsics()));
    while let Some(frame) = recording.next_frame()? {
        median_depth_m.get_or_insert_with(|| frame.median_depth_m());
        if floor.is_none() {
            scene.look(frame);
            floor = scene.floor();
        }
        bar.inc(1);
    }
    Ok(Description {
        format: recording.format(),
        frames: recording.frames(),
        skipped_frames: recording.skipped(),
        intrinsics: recording.intrinsics(),
        duration_s: recording.duration_s(),
        median_depth_m: median_depth_m.flatten(),
        floor,
    })
}

fn table(description: &Description) -> Table {
    let Description { format, frames, skipped_frames, duration_s, median_depth_m, floor, .. } = *description;
    let Intrinsics { width, height, fx, fy, cx, cy } = description.intrinsics;
    let skipped =
        if skipped_frames > 0 { format!(", and {skipped_frames} damaged ones skipped") } else { String::new() };
    let rate = if frames > 1 {
        format!(", at {:.1} frames a second", (frames - 1) as f64 / duration_s)
    } else {
        String::new()
    };
    let floor = floor.map(|Floor { height_m, pitch_deg, roll_deg }| {
        format!("{height_m:.2} m below the sensor; pitch {pitch_deg:.1}°, roll {roll_deg:.1}°")
    });
    let mut table = Table::default();
    table
        .row(["format", format.into()])
        .row(["frames", &format!("{frames}{skipped}")])
        .row(["duration", &format!("{duration_s:.2} s{rate}")])
        .row(["camera", &format!("{width}x{height}; fx {fx:.1}, fy {fy:.1}, cx {cx:.1}, cy {cy:.1}")])
        .row(["median depth", &median_depth_m.map_or("no readings in the first frame".into(), |m| format!("{m:.2} m"))])
        .row(["floor", floor.as_deref().unwrap_or("not in view")]);
    table
}
