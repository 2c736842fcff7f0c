//! The steady part of a walk: its rhythm, its speed and the walker's height.

use nalgebra::Vector2;

use super::profile::lead_m;
use super::rhythm::{Beat, Rhythm};
use crate::walker::{Surface, Walk, WalkKind};

/// Below this rate the harmonics of a step alias.
pub const LEAST_FPS: f64 = 11.0;
/// Slower than this share of the walk's own pace is starting or stopping.
const STEADY_SHARE: f32 = 0.72;
/// Even at the peak of their bob, a walker is this much shorter than when standing: the stance knee stays a little bent.
const STOOP_M: f32 = 0.01;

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
}

impl<'a> Gait<'a> {
    /// Finds the cycles of `walk`.
    pub fn of(walk: &'a Walk) -> Result<Self, Shortfall> {
        let surfaces = &walk.surfaces;
        let gaps_s = surfaces.windows(2).map(|pair| (pair[1].time_s - pair[0].time_s) as f32);
        if quantile(gaps_s, 0.5).ok_or(Shortfall::TooFewCycles)? > LEAST_FPS.recip() as f32 {
            return Err(Shortfall::LowFrameRate);
        }
        let steady = steady(walk);
        let leads: Vec<_> = steady.iter().filter_map(|&index| Some((index, lead_m(&surfaces[index])?))).collect();
        let samples =
            leads.iter().map(|&(index, lead_m)| (index, (surfaces[index].time_s - surfaces[0].time_s) as f32, lead_m));
        let (periods_s, least_m, least_regularity) = match walk.kind {
            WalkKind::Approach => (0.62..=2.0, 0.06, 0.6),
            WalkKind::InPlace => (0.5..=2.6, 0.03, 0.35),
        };
        let walking = |rhythm: &Rhythm| {
            rhythm.whole_cycles() > 0 && rhythm.amplitude > least_m && rhythm.regularity > least_regularity
        };
        match Rhythm::of(samples, periods_s).filter(walking) {
            Some(rhythm) => Ok(Self { walk, rhythm }),
            None if 4 * leads.len() < 3 * steady.len() => Err(Shortfall::Occluded),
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
        let speeds = self.rhythm.cycles().map(|cycle| velocity(cycle.iter().map(|beat| self.surface(beat))).norm());
        quantile(speeds, 0.5).filter(|_| self.walk.kind == WalkKind::Approach)
    }

    /// The standing height with shoes and hair, from the peak of the head's bob.
    pub fn height_m(&self) -> Option<f32> {
        let crowns_m = || self.rhythm.beats.iter().filter_map(|beat| self.surface(beat).crown_m);
        quantile(crowns_m(), 0.85).filter(|_| crowns_m().count() >= 8).map(|peak_m| peak_m + STOOP_M)
    }
}

/// The surfaces taken while the walker kept their pace.
fn steady(walk: &Walk) -> Vec<usize> {
    let surfaces = &walk.surfaces;
    let speed_at = |surface: &Surface| {
        let from = |offset_s: f64| surfaces.partition_point(|other| other.time_s < surface.time_s + offset_s);
        velocity(surfaces[from(-0.27)..from(0.27)].iter()).norm()
    };
    let speeds: Vec<f32> = surfaces.iter().map(speed_at).collect();
    let least = quantile(speeds.iter().copied(), 0.7).map_or(0.0, |pace| STEADY_SHARE * pace);
    (0..surfaces.len()).filter(|&index| walk.kind == WalkKind::InPlace || speeds[index] >= least).collect()
}

/// The slope of position against time.
pub(super) fn velocity<'a>(surfaces: impl Iterator<Item = &'a Surface> + Clone) -> Vector2<f32> {
    let middle_s = surfaces.clone().map(|surface| surface.time_s).sum::<f64>() / surfaces.clone().count() as f64;
    let (travel, spread) = surfaces.fold((Vector2::zeros(), 1e-6), |(travel, spread), surface| {
        let offset_s = (surface.time_s - middle_s) as f32;
        (travel + surface.position_m * offset_s, spread + offset_s * offset_s)
    });
    travel / spread
}

/// The value that this share of `values` lie below.
pub fn quantile(values: impl Iterator<Item = f32>, share: f32) -> Option<f32> {
    let mut values: Vec<f32> = values.collect();
    values.sort_unstable_by(f32::total_cmp);
    let place = share * values.len().checked_sub(1)? as f32;
    let (below, above) = (values[place as usize], values[place.ceil() as usize]);
    Some(below + (above - below) * place.fract())
}
