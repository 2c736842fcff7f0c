//! `--timings`

use std::ops::AddAssign;
use std::time::Duration;

use anyhow::Result;
use gait_core::pipeline::Timings;
use gait_source::Recording;
use serde_json::json;

use crate::cli::output;
use crate::cli::table::Table;

const STAGES: [&str; 5] = ["decode", "scene", "walker", "gait", "recognition"];

/// Processor time by stage, over some frames.
#[derive(Default)]
pub struct Costs {
    frames: usize,
    spent: [Duration; STAGES.len()],
}

impl Costs {
    pub fn of(recording: &Recording, Timings { scene, walker, gait, recognition }: Timings) -> Self {
        Self { frames: recording.frames(), spent: [recording.decode_time(), scene, walker, gait, recognition] }
    }

    pub fn print(&self, as_json: bool) -> Result<()> {
        let sums = [("compute", self.spent[1..].iter().sum()), ("total", self.spent.iter().sum())];
        let per_frame_ms = |spent: Duration| (spent.as_nanos() / self.frames.max(1) as u128) as f64 / 1e6;
        let rows = STAGES.into_iter().zip(self.spent).chain(sums).map(|(stage, spent)| (stage, per_frame_ms(spent)));
        if as_json {
            let mut event = json!({"event": "timings", "frames": self.frames});
            rows.for_each(|(stage, ms)| event[format!("{stage}_ms")] = ms.into());
            return output::json(&event);
        }
        let mut table = Table::new(["stage", "ms a frame"]);
        for (stage, ms) in rows {
            table.row([stage, &format!("{ms:.4}")]);
        }
        output::line(format!("\nProcessor time over {} frames; compute is all but decoding.\n{table}", self.frames))
    }
}

impl AddAssign for Costs {
    fn add_assign(&mut self, other: Self) {
        self.frames += other.frames;
        self.spent.iter_mut().zip(other.spent).for_each(|(own, other)| *own += other);
    }
}
