//! The cues of the fused method: what is measured of a walk, and how much each measure counts.
//!
//! A walk is nearly its own mirror image half a cycle later. What the two sides share and what they do not vary
//! independently between people, so they make separate, smaller cues, which a few walks estimate better.

use std::f32::consts::{PI, TAU};
use std::ops::Range;

use ndarray::{Array3, Axis, s};

use crate::gait::fourier::Series;
use crate::gait::legs::{self, Signature};
use crate::gait::motion::{Curve, Motion};
use crate::gait::profile::{LEG_BANDS, LegMeasure, UPPER_BANDS, Upper};
use crate::gait::{Gait, energy};

/// One independent piece of evidence.
#[derive(Debug)]
pub struct Cue {
    /// Its name in reports.
    pub name: &'static str,
    /// Its weight if the walker is in other clothes or at another sensor than when enrolled, and if they are not.
    /// Cues overlap, so the weights are well under one.
    pub(super) weights: [f32; 2],
    /// For a cue of many voxels, how many principal components are kept.
    pub(super) components: Option<usize>,
    measure: fn(&CueInputs) -> Vec<f32>,
}

const fn cue(name: &'static str, weights: [f32; 2], measure: fn(&CueInputs) -> Vec<f32>) -> Cue {
    Cue { name, weights, components: None, measure }
}

const fn volume(name: &'static str, weights: [f32; 2], measure: fn(&CueInputs) -> Vec<f32>) -> Cue {
    Cue { name, weights, components: Some(20), measure }
}

/// Every cue. After a change here, run `gaitd train`.
pub const CUES: &[Cue] = &[
    volume("GEV, shins", [0.0, 0.3], |m| m.energy(0..5)),
    volume("GEV, upper body", [0.07, 0.3], |m| m.energy(8..16)),
    volume("GEV, head and shoulders", [0.0, 0.3], |m| m.energy(12..16)),
    cue("stature", [0.7, 0.4], |m| vec![m.gait.height_m().unwrap_or(f32::NAN)]),
    cue("body widths", [0.0, 0.3], |m| {
        let widths = (0..UPPER_BANDS).map(|band| m.motion.upper(band, Upper::Width).mean());
        widths.chain((0..8).map(|band| m.outline(band).shared.mean())).collect()
    }),
    cue("leg widths", [0.0, 0.4], |m| {
        (0..LEG_BANDS).map(|band| m.legs(band, LegMeasure::Width).shared.mean()).collect()
    }),
    cue("depth gradients", [0.1, 0.2], |m| {
        (0..UPPER_BANDS).map(|band| m.motion.upper(band, Upper::Bulge).mean()).collect()
    }),
    cue("cadence and speed", [0.2, 0.2], |m| m.pace().map(f32::ln).into()),
    cue("leg swing", [0.2, 0.2], |m| {
        pooled(LEGS, 0..7, |band| m.legs(band, LegMeasure::Depth).shared).chain(m.pace()).collect()
    }),
    cue("leg swing asymmetry", [0.2, 0.1], |m| {
        pooled(LEGS, 0..5, |band| m.legs(band, LegMeasure::Depth).uneven).collect()
    }),
    cue("thigh and knee signature", [0.15, 0.15], |m| signature(&m.motion)),
    cue("stance width", [0.35, 0.2], |m| pooled(LEGS, 0..1, |band| m.legs(band, LegMeasure::Offset).shared).collect()),
    cue("sideways leg motion", [0.35, 0.2], |m| {
        pooled(LEGS, 1..7, |band| m.legs(band, LegMeasure::Offset).shared).chain(terms(m.motion.sway, 1..3)).collect()
    }),
    cue("sideways posture", [0.25, 0.2], |m| {
        let upper = pooled(BODY, 0..1, |band| m.outline(band).uneven);
        upper.chain(pooled(LEGS, 0..1, |band| m.legs(band, LegMeasure::Offset).uneven)).collect()
    }),
    cue("arm swing", [0.25, 0.0], |m| pooled(ARMS, 0..5, |band| m.arms(band).shared).collect()),
    cue("sideways arm motion", [0.15, 0.0], |m| pooled(ARMS, 1..5, |band| m.outline(band).shared).collect()),
    cue("arm asymmetry", [0.15, 0.2], |m| pooled(ARMS, 1..3, |band| m.outline(band).uneven).collect()),
    cue("bob and nod", [0.1, 0.2], |m| {
        let nod = pooled(BODY, 3..5, |band| m.motion.upper(band, Upper::Front));
        nod.chain(terms(m.motion.surge, 3..5)).chain(terms(m.motion.crown, 3..5)).collect()
    }),
];

// Neighbouring bands of a profile move together, so they are pooled.
const LEGS: &[Range<usize>] = &[0..1, 1..3, 3..5, 5..7, 7..9];
const ARMS: &[Range<usize>] = &[0..1, 1..2, 2..4, 4..6, 6..8];
const BODY: &[Range<usize>] = &[0..2, 2..4, 4..6, 6..8, 8..10, 10..12, 12..14];

/// Bands of an energy volume from the floor to the crown.
const SLABS: usize = 16;

/// The values of each of [`CUES`] for one walk, with NaN for what was hidden.
pub fn measure(gait: &Gait) -> Vec<Vec<f32>> {
    let motion = Motion::of(gait);
    let halves = [0.0, PI].map(|start| coarsen(&energy::volume_at(gait, start..start + PI), motion.stature_m));
    let measures = CueInputs { gait, motion, halves };
    CUES.iter().map(|cue| (cue.measure)(&measures)).collect()
}

struct CueInputs<'a> {
    gait: &'a Gait<'a>,
    motion: Motion,
    /// The energy volume of each half of the cycle. A walk seldom holds both equally often.
    halves: [Array3<f32>; 2],
}

/// The sum and the difference of the right side's curve and the left's, half a cycle later.
struct Sides {
    shared: Curve,
    uneven: Curve,
}

impl Sides {
    fn of(right: Curve, left: Curve) -> Self {
        let left = left.starting_at(TAU / 2.0);
        Self { shared: Series(right.0 + left.0), uneven: Series(right.0 - left.0) }
    }
}

impl CueInputs<'_> {
    fn legs(&self, band: usize, measure: LegMeasure) -> Sides {
        let mirror = if measure == LegMeasure::Offset { -1.0 } else { 1.0 };
        Sides::of(self.motion.leg(band, 0, measure), Series(self.motion.leg(band, 1, measure).0 * mirror))
    }

    fn outline(&self, band: usize) -> Sides {
        Sides::of(self.motion.upper(band, Upper::RightEdge), self.motion.upper(band, Upper::LeftEdge))
    }

    fn arms(&self, band: usize) -> Sides {
        Sides::of(self.motion.upper(band, Upper::RightDepth), self.motion.upper(band, Upper::LeftDepth))
    }

    fn pace(&self) -> [f32; 2] {
        [self.gait.rhythm.period_s, self.gait.speed_m_s().unwrap_or(f32::NAN)]
    }

    /// These slabs of the whole cycle's energy volume.
    fn energy(&self, slabs: Range<usize>) -> Vec<f32> {
        let [first, second] = self.halves.each_ref().map(|half| half.slice(s![slabs.clone(), .., ..]));
        // What was hidden looks empty in a volume, so the profile says whether the part was seen.
        let shares = slabs.start as f32 / SLABS as f32..slabs.end as f32 / SLABS as f32;
        let seen = if self.motion.saw(shares) { 0.5 } else { f32::NAN };
        first.iter().zip(second).map(|(first, second)| (first + second) * seen).collect()
    }
}

/// The phase-weighted signature of Cunado et al., summed over both legs.
fn signature(motion: &Motion) -> Vec<f32> {
    let [left, right] = legs::fit(motion).map(|leg| {
        let leg = leg.from_heel_strike();
        [leg.thigh, leg.knee].iter().flat_map(|angle| Signature::PhaseWeighted.of(angle)).collect::<Vec<_>>()
    });
    left.iter().zip(right).map(|(left, right)| left + right).collect()
}

fn terms(curve: Curve, terms: Range<usize>) -> impl Iterator<Item = f32> {
    terms.map(move |term| curve.0[term])
}

/// These terms of the mean curve of each group of bands.
fn pooled(groups: &[Range<usize>], wanted: Range<usize>, curve: impl Fn(usize) -> Curve) -> impl Iterator<Item = f32> {
    groups.iter().flat_map(move |bands| {
        let sum = bands.clone().map(|band| curve(band).0).sum::<nalgebra::SVector<f32, _>>();
        terms(Series(sum / bands.len() as f32), wanted.clone())
    })
}

/// A volume in slabs that are shares of stature, 8 cm columns and 16 cm layers, without the columns at its sides.
fn coarsen(volume: &Array3<f32>, stature_m: f32) -> Array3<f32> {
    let (rows, columns, layers) = volume.dim();
    let (mut coarse, height) =
        (Array3::zeros((SLABS, columns / 2 - 2, layers / 4)), stature_m / energy::VOXEL_M / SLABS as f32);
    let voxels = volume.as_slice().expect("volumes are in standard layout");
    for (slab, mut blocks) in coarse.axis_iter_mut(Axis(0)).enumerate() {
        let (low, high) = (slab as f32 * height, (slab + 1) as f32 * height);
        for row in low as usize..rows.min(high as usize + 1) {
            let share = (high.min(row as f32 + 1.0) - low.max(row as f32)) / (8.0 * height);
            for ((column, layer), block) in blocks.indexed_iter_mut() {
                let first = (row * columns + 2 * column + 2) * layers + 4 * layer;
                *block += share * voxels[first..first + 4].iter().chain(&voxels[first + layers..][..4]).sum::<f32>();
            }
        }
    }
    coarse
}
