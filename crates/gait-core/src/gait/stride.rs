//! The steady part of a walk: its rhythm, its speed and the walker's height.

use std::ops::RangeInclusive;

use super::path::{Travel, velocity};
use super::profile::lead_m;
use super::rhythm::{Beat, Rhythm};
use crate::walker::{Surface, Walk, WalkKind};

/// Below this rate the harmonics of a step alias.
pub const LEAST_FPS: f64 = 11.0;
/// Slower than this share of the walk's own pace is starting or stopping.
const STEADY_SHARE: f32 = 0.72;
/// Even at the peak of their bob, a walker is this much shorter than when standing: the stance knee stays a little bent.
const STOOP_M: f32 = 0.01;
/// The quantile of the head's heights that is the peak of its bob, clear of stray readings.
const PEAK_QUANTILE: f32 = 0.85;
/// Fewer sights of the head may all miss that peak.
const FEWEST_CROWNS: usize = 8;
/// The quantile of a walk's speeds that is its own pace. It is above the median, since starts and stops are slower.
const PACE_QUANTILE: f32 = 0.7;
/// A speed is taken over this long either way, which spans about a step and so cancels its surge.
const HALF_STEP_S: f64 = 0.27;
/// A walk with no rhythm is put down to hidden legs if they showed in fewer than this many quarters of it.
const LEAST_SEEN_QUARTERS: usize = 3;
/// The median, as a quantile.
const MEDIAN: f32 = 0.5;

/// What the rhythm of the legs must be like to count as walking.
struct RhythmLimits {
    periods_s: RangeInclusive<f32>,
    least_amplitude_m: f32,
    least_regularity: f32,
}

const APPROACH: RhythmLimits = RhythmLimits { periods_s: 0.62..=2.0, least_amplitude_m: 0.06, least_regularity: 0.6 };
/// Stepping on the spot swings the legs less, and less evenly.
const IN_PLACE: RhythmLimits = RhythmLimits { periods_s: 0.5..=2.6, least_amplitude_m: 0.03, least_regularity: 0.35 };

/// Why a walk cannot be measured.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shortfall {
    /// It does not hold one whole cycle.
    TooFewCycles,
    /// Its frames are too far apart.
    LowFrameRate,
    /// The legs were hidden for too much of it.
    Occluded,
}

/// A walk that holds at least one gait cycle.
#[derive(Debug, Clone)]
pub struct Gait<'a> {
    /// The walk.
    pub walk: &'a Walk,
    /// The rhythm of how far the left leg leads the right, in metres. Its beats index the walk's surfaces.
    pub rhythm: Rhythm,
    pub(crate) path: Travel,
    /// The usual time from one surface to the next.
    pub(crate) frame_interval_s: f32,
}

impl<'a> Gait<'a> {
    /// Finds the cycles of `walk`.
    pub fn of(walk: &'a Walk) -> Result<Self, Shortfall> {
        let surfaces = &walk.surfaces;
        let gaps_s = surfaces.windows(2).map(|pair| (pair[1].time_s - pair[0].time_s) as f32);
        let frame_interval_s = quantile(gaps_s, MEDIAN).ok_or(Shortfall::TooFewCycles)?;
        if frame_interval_s > LEAST_FPS.recip() as f32 {
            return Err(Shortfall::LowFrameRate);
        }
        let path = Travel::of(walk);
        let steady = steady(&path, walk.kind);
        let leads: Vec<_> = steady.iter().filter_map(|&index| Some((index, lead_m(&surfaces[index])?))).collect();
        let samples =
            leads.iter().map(|&(index, lead_m)| (index, (surfaces[index].time_s - surfaces[0].time_s) as f32, lead_m));
        let RhythmLimits { periods_s, least_amplitude_m, least_regularity } = match walk.kind {
            WalkKind::Approach => APPROACH,
            WalkKind::InPlace => IN_PLACE,
        };
        let walking = |rhythm: &Rhythm| {
            rhythm.whole_cycles() > 0 && rhythm.amplitude > least_amplitude_m && rhythm.regularity > least_regularity
        };
        match Rhythm::of(samples, periods_s).filter(walking) {
            Some(rhythm) => Ok(Self { walk, rhythm, path, frame_interval_s }),
            None if 4 * leads.len() < LEAST_SEEN_QUARTERS * steady.len() => Err(Shortfall::Occluded),
            None => Err(Shortfall::TooFewCycles),
        }
    }

    /// The surface of a beat.
    pub fn surface(&self, beat: &Beat) -> &'a Surface {
        &self.walk.surfaces[beat.index]
    }

    /// The surfaces of each cycle.
    pub fn cycles(&self) -> impl Iterator<Item = impl Iterator<Item = &'a Surface> + Clone> {
        self.rhythm.cycles().map(|cycle| cycle.iter().map(|beat| self.surface(beat)))
    }

    /// The walking speed, unless the walk is in place.
    pub fn speed_m_s(&self) -> Option<f32> {
        let ends = self.rhythm.cycles().filter_map(|cycle| cycle.first().zip(cycle.last()));
        let speeds = ends.map(|(first, last)| velocity(&self.path.0[first.index..=last.index]).norm());
        quantile(speeds, MEDIAN).filter(|_| self.walk.kind == WalkKind::Approach)
    }

    /// The standing height with shoes and hair, from the peak of the head's bob.
    pub fn height_m(&self) -> Option<f32> {
        let crowns_m = || self.rhythm.beats.iter().filter_map(|beat| self.surface(beat).crown_m);
        quantile(crowns_m(), PEAK_QUANTILE)
            .filter(|_| crowns_m().count() >= FEWEST_CROWNS)
            .map(|peak_m| peak_m + STOOP_M)
    }
}

/// The surfaces taken while the walker kept their pace.
fn steady(path: &Travel, kind: WalkKind) -> Vec<usize> {
    let speeds: Vec<f32> = (0..path.0.len()).map(|index| velocity(path.around(index, HALF_STEP_S)).norm()).collect();
    let least = quantile(speeds.iter().copied(), PACE_QUANTILE).map_or(0.0, |pace| STEADY_SHARE * pace);
    (0..speeds.len()).filter(|&index| kind == WalkKind::InPlace || speeds[index] >= least).collect()
}

/// The value that this share of `values` lie below.
pub fn quantile(values: impl Iterator<Item = f32>, share: f32) -> Option<f32> {
    let mut values: Vec<f32> = values.collect();
    values.sort_unstable_by(f32::total_cmp);
    let place = share * values.len().checked_sub(1)? as f32;
    let (below, above) = (values[place as usize], values[place.ceil() as usize]);
    Some(below + (above - below) * place.fract())
}
