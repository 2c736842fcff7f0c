//! Cunado's tests on a synthetic line.

use std::time::Duration;

use gait_eval::picture::{Axis, Chart, ChartSeries, PALETTE};
use gait_shell::terminal;
use gait_source::cpu_time;

use super::{Reproduction, headings, percent};
use crate::cunado::model::MovingLine;
use crate::cunado::synthetic::Sequence;
use crate::cunado::{hough, per_frame};

const TRIALS: u64 = 10;
/// How many values each parameter but x0 and y0 takes, in the tests of accuracy and in that of speed.
const FEW_VALUES: i32 = 4;
const MANY_VALUES: i32 = 8;

/// The errors in steps of the velocity Hough transform and of the per-frame baseline.
fn errors(sequence: &Sequence) -> [f32; 2] {
    let votes = sequence.votes(FEW_VALUES);
    [hough::search(&votes, &votes.space), per_frame::search(&votes)].map(|model| model.steps_from(&sequence.truth))
}

fn chart(label: &str, points: &[(f64, [f32; 2])]) -> Chart {
    // Beyond this an error says only that the line was lost.
    const LOST: f64 = 20.0;
    let line = |method: usize| points.iter().map(move |(x, errors)| [*x, f64::from(errors[method]).min(LOST)]);
    let series = ["velocity Hough", "per-frame Hough"]
        .iter()
        .zip(0..)
        .map(|(name, i)| ChartSeries::line(name, PALETTE[i], line(i)).with_dots());
    Chart {
        x: Axis::around(label, points.iter().map(|point| point.0)),
        y: Axis::around("error in steps, cut at 20", [0.0, LOST]),
        series: series.collect(),
    }
}

pub fn noise() -> Reproduction {
    let levels = [0_u8, 10, 20, 26, 30, 34, 38, 40, 42, 44, 46, 48, 50];
    let bar = terminal::progress("Searching", Some(levels.len()), "levels of noise");
    let (mut table, mut points) =
        (headings(&["noise", "VHT exact", "VHT mean error", "per-frame mean error"]), Vec::new());
    for level in bar.wrap_iter(levels.into_iter()) {
        let trial = |seed| errors(&Sequence::default().with_noise(f32::from(level) / 100.0, seed));
        let trials: Vec<_> = (0..TRIALS).map(trial).collect();
        let means = [0, 1].map(|method| trials.iter().map(|errors| errors[method]).sum::<f32>() / TRIALS as f32);
        let exact = trials.iter().filter(|errors| errors[0] == 0.0).count();
        table.push(vec![
            format!("{level}%"),
            format!("{exact} of {TRIALS}"),
            format!("{:.1}", means[0]),
            format!("{:.1}", means[1]),
        ]);
        points.push((level.into(), means));
    }
    Reproduction {
        caption: "A synthetic line with a share of all pixels flipped. Errors are in quantisation steps.".into(),
        table,
        charts: vec![("noise".into(), chart("pixels flipped, %", &points))],
    }
}

pub fn occlusion() -> Reproduction {
    let (mut table, mut points) =
        (headings(&["column px", "frames with no line", "VHT error", "per-frame error"]), Vec::new());
    for width_px in [0, 30, 60, 90, 110, 120, 130, 150, 170, 190] {
        let sequence = Sequence::default().with_column(width_px);
        let errors = errors(&sequence);
        let row = [width_px.to_string(), percent(sequence.blank_share().into())];
        table.push(row.into_iter().chain(errors.map(|error| format!("{error:.1}"))).collect());
        points.push((width_px.into(), errors));
    }
    Reproduction {
        caption: "A synthetic line behind a blank column, in images 225 px wide. Errors are in quantisation steps."
            .into(),
        table,
        charts: vec![("occlusion".into(), chart("width of the column, px", &points))],
    }
}

pub fn search() -> Reproduction {
    let sequence = Sequence::default().with_noise(0.05, 0);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().expect("one more thread can be started");
    let bar = terminal::progress("Searching", Some(2), "ways");
    let timed = |runs: u64, search: &(dyn Fn(u64) -> MovingLine + Sync)| {
        let mut time = Duration::ZERO;
        let exact = pool.install(|| {
            cpu_time::charge(&mut time, || (0..runs).filter(|&seed| search(seed) == sequence.truth).count())
        });
        bar.inc(1);
        (time.as_secs_f64() / runs as f64, format!("{exact} of {runs}"))
    };
    let genetic = timed(TRIALS, &|seed| sequence.evolve(MANY_VALUES, seed));
    let votes = sequence.votes(MANY_VALUES);
    let exhaustive = timed(1, &|_| hough::search(&votes, &votes.space));
    let mut table = headings(&["search", "processor s", "times faster", "exact"]);
    for (name, (time_s, exact)) in [("exhaustive", &exhaustive), ("genetic, with its fine search", &genetic)] {
        table.push(vec![name.into(), format!("{time_s:.2}"), format!("{:.0}", exhaustive.0 / time_s), exact.clone()]);
    }
    let size = votes.space.size();
    Reproduction {
        caption: format!("A synthetic line in 5% noise, sought among {size:.1e} models on one core."),
        table,
        charts: Vec::new(),
    }
}
