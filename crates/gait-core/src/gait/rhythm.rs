//! The period and phase of a signal that swings once per gait cycle, and the cycles cut from it.

use std::f32::consts::{PI, TAU};
use std::ops::{Range, RangeInclusive};

use nalgebra::Complex;

use super::fourier::{Fit, Series};

/// A longer gap in the signal ends a stretch of walking.
const LONGEST_GAP_S: f32 = 0.35;
/// A shorter stretch cannot be given a phase.
const SHORTEST_STRETCH_S: f32 = 0.55;
/// A stretch that falls this little short of a cycle still counts as one.
const WHOLE: f32 = 0.93;
/// A stretch of fewer samples cannot be given a phase.
const FEWEST_SAMPLES: usize = 8;
/// A cycle ends this much short of a turn, so that it does not hold its first phase twice.
const CYCLE_GAP_RAD: f32 = 0.02;
/// A mean and three harmonics describe the signal, and a mean and one its fundamental.
const SIGNAL_TERMS: usize = 7;
const SINUSOID_TERMS: usize = 3;
/// Just enough to keep a fit to part of a cycle solvable: see [`Fit::solve`].
const STIFFNESS: f32 = 1e-4;
/// The weight that holds a sinusoid's mean near zero, as a share of the samples' own.
const ZERO_MEAN_SHARE: f32 = 0.1;
/// The steps in each scan for the period: one of the whole range, then two finer ones about the best.
const SCAN_STEPS: [usize; 3] = [20, 8, 8];
/// The standard deviation of the window over which the phase is measured, which is about a step.
const PHASE_WINDOW_RAD: f32 = 3.5;

/// One sample of the signal.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Beat {
    /// The frame or surface that it came from.
    pub index: usize,
    /// Seconds from any fixed moment.
    pub time_s: f32,
    /// The signal.
    pub value: f32,
    /// Radians, rising through each stretch; a multiple of 2π where the signal's fundamental peaks.
    pub phase: f32,
}

/// The rhythm of a walk.
#[derive(Debug, Clone, PartialEq)]
pub struct Rhythm {
    /// Seconds per cycle, which is two steps.
    pub period_s: f32,
    /// The amplitude of the signal's fundamental.
    pub amplitude: f32,
    /// The share of the signal's variance that the rhythm explains.
    pub regularity: f32,
    /// The samples that have a phase.
    pub beats: Vec<Beat>,
    /// The unbroken stretches of `beats`.
    stretches: Vec<Range<usize>>,
}

impl Rhythm {
    /// The rhythm, with a period within `periods_s`, of `(index, time_s, value)` samples in order of time.
    pub fn of(samples: impl IntoIterator<Item = (usize, f32, f32)>, periods_s: RangeInclusive<f32>) -> Option<Self> {
        let all: Vec<_> =
            samples.into_iter().map(|(index, time_s, value)| Beat { index, time_s, value, phase: 0.0 }).collect();
        let (mut beats, mut stretches) = (Vec::with_capacity(all.len()), Vec::new());
        for stretch in all.chunk_by(|a, b| b.time_s - a.time_s < LONGEST_GAP_S) {
            if stretch.len() >= FEWEST_SAMPLES && duration_s(stretch) >= SHORTEST_STRETCH_S {
                stretches.push(beats.len()..beats.len() + stretch.len());
                beats.extend_from_slice(stretch);
            }
        }
        let explained = |period_s: f32| stretches.iter().map(|range| sinusoid(&beats[range.clone()], period_s).1).sum();
        let period_s = best_period(explained, periods_s);
        let variance: f32 = stretches.iter().map(|range| squares(&beats[range.clone()])).sum();
        if variance <= 0.0 {
            return None;
        }
        stretches.iter().for_each(|range| follow_phase(&mut beats[range.clone()], period_s));
        let mut fit = Fit::<SIGNAL_TERMS>::default();
        beats.iter().for_each(|beat| fit.add(&Series::basis(beat.phase), beat.value, 1.0));
        let series = fit.solve(STIFFNESS)?.0;
        let unexplained: f32 = beats.iter().map(|beat| (beat.value - series.at(beat.phase)).powi(2)).sum();
        let amplitude = series.harmonic(1).norm();
        let regularity = 1.0 - unexplained / variance;
        Some(Self { period_s, amplitude, regularity, beats, stretches })
    }

    /// The number of whole cycles, not counting any part twice.
    pub fn whole_cycles(&self) -> usize {
        self.stretches.iter().map(|range| (turns(&self.beats[range.clone()]) + 1.0 - WHOLE) as usize).sum()
    }

    /// Cycles about a step apart, from the start of each stretch to its end. They overlap, since a short walk holds
    /// little more than one.
    pub fn cycles(&self) -> impl Iterator<Item = &[Beat]> {
        let stretches = self.stretches.iter().map(|range| &self.beats[range.clone()]);
        stretches.filter(|stretch| turns(stretch) >= WHOLE).flat_map(|stretch| {
            let spare = (turns(stretch) - 1.0).max(0.0) * TAU;
            let shifts = (spare / PI).round() as usize;
            (0..=shifts).map(move |shift| {
                let start = stretch[0].phase + if shifts == 0 { spare } else { spare * shift as f32 / shifts as f32 };
                let at = |phase: f32| stretch.partition_point(|beat| beat.phase < phase);
                &stretch[at(start)..at(start + TAU - CYCLE_GAP_RAD)]
            })
        })
    }
}

fn duration_s(stretch: &[Beat]) -> f32 {
    stretch[stretch.len() - 1].time_s - stretch[0].time_s
}

/// The cycles that a stretch covers, with each sample standing for the time up to the next.
fn turns(stretch: &[Beat]) -> f32 {
    let count = stretch.len() as f32;
    (stretch[stretch.len() - 1].phase - stretch[0].phase) / TAU * count / (count - 1.0)
}

fn mean(stretch: &[Beat]) -> f32 {
    stretch.iter().map(|beat| beat.value).sum::<f32>() / stretch.len() as f32
}

fn squares(stretch: &[Beat]) -> f32 {
    let mean = mean(stretch);
    stretch.iter().map(|beat| (beat.value - mean).powi(2)).sum()
}

/// The fundamental that fits a stretch best, and the sum of squares that it explains.
///
/// The legs take turns, so the signal has next to no mean. Holding it near zero fixes the period of a short stretch.
fn fit_sinusoid(samples: impl Iterator<Item = (f32, f32, f32)>) -> (Complex<f32>, f32) {
    let mut fit = Fit::<SINUSOID_TERMS>::default();
    samples.for_each(|(phase, value, weight)| fit.add(&Series::basis(phase), value, weight));
    fit.add(&[1.0, 0.0, 0.0].into(), 0.0, ZERO_MEAN_SHARE * fit.weight());
    fit.solve(STIFFNESS).map_or_else(Default::default, |(series, explained)| (series.harmonic(1), explained))
}

fn sinusoid(stretch: &[Beat], period_s: f32) -> (Complex<f32>, f32) {
    fit_sinusoid(stretch.iter().map(|beat| ((beat.time_s - stretch[0].time_s) * TAU / period_s, beat.value, 1.0)))
}

/// The period that `explained` is highest at: a scan in steps of frequency, then two finer ones.
fn best_period(explained: impl Fn(f32) -> f32, periods_s: RangeInclusive<f32>) -> f32 {
    let (mut low, mut high) = (periods_s.end().recip(), periods_s.start().recip());
    for steps in SCAN_STEPS {
        let step = (high - low) / steps as f32;
        let scan = (0..=steps).map(|n| low + step * n as f32).map(|hertz| (hertz, explained(hertz.recip())));
        let best = scan.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(low, |best| best.0);
        low = best - step;
        high = best + step;
    }
    2.0 / (low + high)
}

/// Sets the phase of each beat. No one keeps perfect time, so the phase is measured afresh once a step, over about a
/// cycle either way, and interpolated between.
fn follow_phase(stretch: &mut [Beat], period_s: f32) {
    let start_s = stretch[0].time_s;
    let steady = |beat: &Beat| (beat.time_s - start_s) * TAU / period_s;
    let (overall, _) = sinusoid(stretch, period_s);
    let span = steady(&stretch[stretch.len() - 1]);
    let knots = (span / PI).ceil() as usize;
    let lags: Vec<f32> = (0..=knots)
        .map(|knot| {
            let weight = |beat: &Beat| {
                (-0.5 * ((steady(beat) - span * knot as f32 / knots as f32) / PHASE_WINDOW_RAD).powi(2)).exp()
            };
            (fit_sinusoid(stretch.iter().map(|beat| (steady(beat), beat.value, weight(beat)))).0 * overall.conj()).arg()
        })
        .collect();
    let mut floor = f32::MIN;
    for beat in stretch {
        let place = steady(beat) / span * knots as f32;
        let knot = (place as usize).min(knots - 1);
        let lag = lags[knot] + (lags[knot + 1] - lags[knot]) * (place - knot as f32);
        floor = floor.max(steady(beat) + overall.arg() + lag);
        beat.phase = floor;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn swing(times_s: impl Iterator<Item = f32>, period_s: f32, phase: f32) -> Option<Rhythm> {
        let samples =
            times_s.enumerate().map(|(index, time_s)| (index, time_s, (TAU * time_s / period_s + phase).cos()));
        Rhythm::of(samples, 0.6..=2.0)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), cases: 64, ..Default::default() })]

        #[test]
        fn period_and_phase_survive_any_rate_and_dropped_frames(
            period_s in 0.8f32..1.5, phase in 0.0..TAU, fps in 15f32..60.0, cycles in 1.2f32..5.0,
        ) {
            let frames = (0..(cycles * period_s * fps) as usize).filter(|frame| frame % 11 != 5);
            let rhythm = swing(frames.map(|frame| frame as f32 / fps), period_s, phase).unwrap();
            prop_assert!((rhythm.period_s - period_s).abs() < 0.01);
            prop_assert!(rhythm.beats.iter().all(|beat| (beat.phase.cos() - beat.value).abs() < 0.05));
            prop_assert!(rhythm.cycles().count() > 0);
            for cycle in rhythm.cycles() {
                // Each end may fall just short of a sample, and that one may have been dropped.
                prop_assert!((duration_s(cycle) - period_s).abs() < 4.3 / fps);
            }
        }
    }

    #[test]
    fn no_cycle_spans_a_pause() {
        let times_s = (0..40).chain(100..180).map(|frame| frame as f32 / 30.0);
        let rhythm = swing(times_s, 1.1, 0.0).unwrap();
        assert_eq!(rhythm.whole_cycles(), 3);
        assert!(rhythm.cycles().all(|cycle| duration_s(cycle) < 1.15));
    }

    #[test]
    fn less_than_a_cycle_is_no_cycle() {
        let rhythm = swing((0..24).map(|frame| frame as f32 / 30.0), 1.1, 1.0).unwrap();
        assert_eq!((rhythm.whole_cycles(), rhythm.cycles().count()), (0, 0));
    }
}
