//! A few snapshots of each person in view, kept until their passage.

use std::collections::HashMap;

use gait_core::Frame;
use gait_core::pipeline::Pipeline;
use ndarray::Array2;

use super::sheets::{GAP, HEADING, LINE};
use super::{Canvas, Colour, views};

/// When a reel holds this many, every other one is dropped and later ones are taken half as often.
const MOST_SNAPSHOTS: usize = 24;
const FIRST_INTERVAL_S: f64 = 0.2;
/// Longer than a track outlives its last sighting.
const FORGET_S: f64 = 10.0;
const WALKER: Colour = [40, 190, 255];
const OTHERS: Colour = [255, 150, 30];

struct Snapshot {
    time_s: f64,
    caption: String,
    view: Array2<Colour>,
}

#[derive(Default)]
struct Reel {
    snapshots: Vec<Snapshot>,
    thinned: i32,
    seen_s: f64,
}

impl Reel {
    fn is_due(&self, time_s: f64) -> bool {
        self.snapshots.last().is_none_or(|last| time_s - last.time_s >= FIRST_INTERVAL_S * 2_f64.powi(self.thinned))
    }

    fn add(&mut self, snapshot: Snapshot) {
        if self.snapshots.len() == MOST_SNAPSHOTS {
            self.snapshots = std::mem::take(&mut self.snapshots).into_iter().step_by(2).collect();
            self.thinned += 1;
        }
        self.snapshots.push(snapshot);
    }
}

/// Watches a pipeline, to show afterwards whom it took for what. Its memory does not grow with time.
#[derive(Default)]
pub struct Snapshots {
    by_track: HashMap<u64, Reel>,
    overall: Reel,
}

impl Snapshots {
    /// Looks at `frame`, which must be the last one pushed.
    pub fn watch(&mut self, pipeline: &Pipeline, frame: &Frame) {
        let time_s = frame.time_s;
        let mut masks = None;
        let mut snapshot = |walker, caption| {
            let everyone = || pipeline.people().map(|person| (person.id, pipeline.mask(frame, person))).collect();
            let masks: &Vec<_> = masks.get_or_insert_with(everyone);
            let tints = masks.iter().map(|(id, mask)| (mask, if Some(*id) == walker { WALKER } else { OTHERS }));
            Snapshot { time_s, caption, view: views::scene(frame, &tints.collect::<Vec<_>>()) }
        };
        for person in pipeline.people() {
            let reel = self.by_track.entry(person.id).or_default();
            reel.seen_s = time_s;
            if reel.is_due(time_s) {
                reel.add(snapshot(Some(person.id), format!("{time_s:.1} s, {:.1} m away", person.range_m())));
            }
        }
        if self.overall.is_due(time_s) {
            self.overall.add(snapshot(None, format!("{time_s:.1} s")));
        }
        self.by_track.retain(|_, reel| time_s - reel.seen_s < FORGET_S);
    }

    /// The person of this track as they were cut out of the scene, from `start_s` until now.
    pub fn walker(&self, track: u64, start_s: f64) -> Strip<'_> {
        let snapshots = self.by_track.get(&track).map_or(&[][..], |reel| &reel.snapshots);
        let snapshots = &snapshots[snapshots.partition_point(|snapshot| snapshot.time_s < start_s)..];
        Strip { snapshots, key: "The walker is blue, and anyone else orange. Black has no reading." }
    }

    /// The whole recording so far.
    pub fn overview(&self) -> Strip<'_> {
        Strip {
            snapshots: &self.overall.snapshots,
            key: "Whoever was taken for a person is orange. Black has no reading.",
        }
    }
}

/// A run of snapshots.
pub struct Strip<'a> {
    snapshots: &'a [Snapshot],
    key: &'static str,
}

impl Strip<'_> {
    /// Four of them, with their times, under a title.
    pub fn sheet(&self, title: &str) -> Canvas {
        let ([width, height], count) = (views::VIEW, 4);
        let mut canvas = Canvas::new(GAP + count * (width + GAP), HEADING + height + LINE + GAP);
        canvas.heading(title, self.key);
        for (left, snapshot) in self.spread(count) {
            canvas.panel([GAP + left, HEADING], &snapshot.view, 1, &snapshot.caption);
        }
        canvas
    }

    /// Three of them, without words.
    pub fn thumbnail(&self) -> Canvas {
        let ([width, height], count) = (views::VIEW, 3);
        let mut canvas = Canvas::new(count * (width + GAP) - GAP, height);
        self.spread(count).for_each(|(left, snapshot)| canvas.paste([left, 0], &snapshot.view, 1));
        canvas
    }

    /// Up to `count` snapshots from the first to the last, each with its place in a row.
    fn spread(&self, count: usize) -> impl Iterator<Item = (usize, &Snapshot)> {
        let (all, count) = (self.snapshots, count.min(self.snapshots.len()));
        (0..count).map(move |k| (k * (views::VIEW[0] + GAP), &all[k * (all.len() - 1) / (count - 1).max(1)]))
    }
}
