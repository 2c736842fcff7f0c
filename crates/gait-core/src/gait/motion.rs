//! How every measure of the body moves through the gait cycle.

use std::ops::Range;

use nalgebra::SVector;

use super::Gait;
use super::fourier::{Fit, Series};
use super::profile::{LEG_BANDS, LegMeasure, Profile, UPPER_BANDS, UPPER_MEASURES, Upper};

/// A mean and three harmonics.
pub const TERMS: usize = 7;
/// One measure through the cycle. NaN if it was seen for too little of it.
pub type Curve = Series<TERMS>;

/// Keeps a curve calm in the parts of the cycle that were not seen: see [`Fit::solve`].
const STIFFNESS: f32 = 2e-4;
/// A measure must be seen in this many twelfths of the cycle.
const LEAST_TWELFTHS: u32 = 8;
/// A head that never comes into view is a tall person's.
const UNSEEN_STATURE_M: f32 = 1.85;

/// A walk's measures as curves over its phase.
#[derive(Debug, Clone)]
pub struct Motion {
    /// The stature that the bands are shares of.
    pub stature_m: f32,
    /// How far the chest is to the walker's left of a straight, steady line.
    pub sway: Curve,
    /// How far it is ahead.
    pub surge: Curve,
    /// The height of the top of the head.
    pub crown: Curve,
    /// The height of the top of the shoulders.
    pub shoulders: Curve,
    legs: [[Curve; 6]; LEG_BANDS],
    upper: [[Curve; UPPER_MEASURES]; UPPER_BANDS],
}

struct TimedProfile {
    profile: Profile,
    path: [f32; 3],
    basis: SVector<f32, TERMS>,
    twelfth: u16,
    weight: f32,
}

impl Motion {
    /// Measures every surface of `gait` that has a phase, and fits the curves.
    pub fn of(gait: &Gait) -> Self {
        let stature_m = gait.height_m().unwrap_or(UNSEEN_STATURE_M);
        let instant = |beat: &super::Beat| {
            let surface = gait.surface(beat);
            let departure_m = gait.path.departure_m(beat.index, gait.rhythm.period_s.into());
            TimedProfile {
                profile: Profile::of(surface, stature_m, departure_m.x),
                path: [departure_m.x, departure_m.y, surface.crown_m.unwrap_or(f32::NAN)],
                basis: Curve::basis(beat.phase),
                twelfth: 1 << ((beat.phase / std::f32::consts::TAU * 12.0).floor() as i32).rem_euclid(12),
                weight: gait.path.0[beat.index].weight,
            }
        };
        let instants: Vec<TimedProfile> = gait.rhythm.beats.iter().map(instant).collect();
        let mut all = Fit::default();
        instants.iter().for_each(|instant| all.add(&instant.basis, 0.0, instant.weight));
        let [sway, surge, crown] = curves(&instants, &all, |instant| &instant.path);
        let legs = std::array::from_fn(|band| curves(&instants, &all, |instant| &instant.profile.legs[band]));
        let upper = std::array::from_fn(|band| curves(&instants, &all, |instant| &instant.profile.upper[band]));
        let [shoulders] = curves(&instants, &all, |instant| std::array::from_ref(&instant.profile.shoulders_m));
        Self { stature_m, sway, surge, crown, shoulders, legs, upper }
    }

    /// A measure of the right (0) or left (1) leg.
    pub(crate) fn leg(&self, band: usize, side: usize, measure: LegMeasure) -> Curve {
        self.legs[band][3 * side + measure as usize]
    }

    /// A measure of the upper body.
    pub(crate) fn upper(&self, band: usize, measure: Upper) -> Curve {
        self.upper[band][measure as usize]
    }

    /// Whether the body between these shares of its stature was seen through the cycle.
    pub(crate) fn saw(&self, heights: Range<f32>) -> bool {
        let legs = (0..LEG_BANDS).filter(|&band| heights.contains(&Profile::leg_height(band)));
        let upper = (0..UPPER_BANDS).filter(|&band| heights.contains(&Profile::upper_height(band)));
        // A skirt is taken for one leg or the other, so either will do.
        let legs = legs
            .map(|band| self.leg(band, 0, LegMeasure::Width).mean().max(self.leg(band, 1, LegMeasure::Width).mean()));
        legs.chain(upper.map(|band| self.upper(band, Upper::Width).mean())).all(f32::is_finite)
    }
}

/// Fits each of the `measures`. `all` holds every instant, from which those that a measure lacks are taken back out.
fn curves<const N: usize>(
    instants: &[TimedProfile],
    all: &Fit<TERMS>,
    measures: impl Fn(&TimedProfile) -> &[f32; N],
) -> [Curve; N] {
    std::array::from_fn(|n| {
        let (mut fit, mut seen) = (*all, 0);
        for instant in instants {
            if measures(instant)[n].is_nan() {
                fit.add(&instant.basis, 0.0, -instant.weight);
            } else {
                fit.observe(&instant.basis, measures(instant)[n], instant.weight);
                seen |= instant.twelfth;
            }
        }
        let curve = fit.solve(STIFFNESS).filter(|_| seen.count_ones() >= LEAST_TWELFTHS);
        curve.map_or(Series(SVector::repeat(f32::NAN)), |(curve, _)| curve)
    })
}
