//! The cues of the fused method: what is measured of a walk.
//!
//! A walk is nearly its own mirror image half a cycle later. What the two legs share and what they do not vary
//! independently between people, so they make separate, smaller cues, which a few walks estimate better. Each arm is a
//! cue of its own, since one may be busy while the other swings.

use std::f32::consts::{PI, TAU};
use std::ops::Range;

use ndarray::{Array3, Axis, s};
use serde::{Deserialize, Serialize};

use super::signs;
use crate::gait::fourier::Series;
use crate::gait::legs::{self, Signature};
use crate::gait::motion::{Curve, Motion};
use crate::gait::profile::{LegMeasure, Upper};
use crate::gait::{Gait, energy};

/// One piece of evidence.
#[derive(Debug)]
pub struct Cue {
    /// Its name in reports.
    pub name: &'static str,
    /// Whether it outlasts a change of clothes. The others count only within one sitting.
    pub(super) is_lasting: bool,
    /// For a cue of many voxels, how many principal components are kept.
    pub(super) components: Option<usize>,
    measure: fn(&CueInputs) -> Vec<f32>,
}

const fn cue(name: &'static str, measure: fn(&CueInputs) -> Vec<f32>) -> Cue {
    Cue { name, is_lasting: true, components: None, measure }
}

const fn look(name: &'static str, measure: fn(&CueInputs) -> Vec<f32>) -> Cue {
    Cue { name, is_lasting: false, components: None, measure }
}

const fn volume(name: &'static str, measure: fn(&CueInputs) -> Vec<f32>) -> Cue {
    Cue { name, is_lasting: false, components: Some(16), measure }
}

/// Every cue. After a change to what any of them measures, run `gaitd train`.
pub const CUES: &[Cue] = &[
    volume("GEV, shins", |m| m.energy(0..5)),
    volume("GEV, upper body", |m| m.energy(8..16)),
    volume("GEV, head and shoulders", |m| m.energy(12..16)),
    look("leg widths", |m| pooled(LEGS, MEAN, |band| m.legs(band, LegMeasure::Width).shared).collect()),
    look("head and neck widths", |m| pooled(&[9..10, 10..11, 11..12, 12..13], MEAN, m.upper(Upper::Width)).collect()),
    cue("stature", |m| vec![m.gait.height_m().unwrap_or(f32::NAN)]),
    cue("shoulder height", |m| vec![m.motion.shoulders.mean()]),
    cue("build", |m| {
        let widths = pooled(&[2..4, 4..6, 6..8, 8..10], MEAN, m.upper(Upper::Width));
        widths.chain(pooled(&[0..2, 2..4, 4..6, 8..10], MEAN, m.upper(Upper::Front))).collect()
    }),
    cue("leg swing, cadence and speed", |m| {
        pooled(LEGS, 1..7, |band| m.legs(band, LegMeasure::Depth).shared).chain(m.pace()).collect()
    }),
    cue("leg swing asymmetry", |m| pooled(LEGS, 0..3, |band| m.legs(band, LegMeasure::Depth).uneven).collect()),
    cue("thigh and knee signature", |m| signature(&m.motion)),
    cue("stance and sideways leg motion", |m| {
        pooled(LEGS, 0..7, |band| m.legs(band, LegMeasure::Offset).shared).chain(terms(m.motion.sway, FIRST)).collect()
    }),
    cue("stance asymmetry", |m| {
        let uneven = |band| m.legs(band, LegMeasure::Offset).uneven;
        pooled(LEGS, MEAN, uneven).chain(pooled(&LEGS[..3], FIRST, uneven)).collect()
    }),
    cue("tilt and roll", |m| {
        let tilt = pooled(HEAD_AND_CHEST, MEAN, |band| m.outline(band).uneven);
        tilt.chain(pooled(&HEAD_AND_CHEST[1..], FIRST, |band| m.outline(band).shared)).collect()
    }),
    cue("bob and nod", |m| {
        let nod = pooled(&[0..4, 4..8, 8..11, 11..14], SECOND, m.upper(Upper::Front));
        nod.chain(terms(m.motion.surge, SECOND)).chain(terms(m.motion.crown, SECOND)).collect()
    }),
    cue("right arm", |m| m.arm(Upper::RightDepth, Upper::RightEdge)),
    cue("left arm", |m| m.arm(Upper::LeftDepth, Upper::LeftEdge)),
];

// Neighbouring bands of a profile move together, so they are pooled.
const LEGS: &[Range<usize>] = &[0..1, 1..3, 3..5, 5..7, 7..9];
const ARMS: &[Range<usize>] = &[0..2, 2..4, 4..7];
const HEAD_AND_CHEST: &[Range<usize>] = &[6..8, 8..10, 10..12, 12..14];

// The terms of a curve: its mean, and the harmonics that come once a cycle and once a step.
const MEAN: Range<usize> = 0..1;
const FIRST: Range<usize> = 1..3;
const SECOND: Range<usize> = 3..5;

/// Bands of an energy volume from the floor to the crown.
const SLABS: usize = 16;

/// All that is measured of one walk, with NaN for what was hidden.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct WalkMeasures {
    /// The values of each of [`CUES`].
    pub(super) cues: Vec<Vec<f32>>,
    /// The plain [signs](super::signs) of what may spoil a cue.
    pub(super) signs: Vec<f32>,
    /// The whole body's energy volume, in which a bag, a coat or a hat shows.
    pub(super) volume: Vec<f32>,
}

impl WalkMeasures {
    /// Measures a walk.
    pub fn of(gait: &Gait) -> Self {
        let motion = Motion::of(gait);
        // A walk seldom holds both halves of the cycle equally often.
        let [first, second] =
            [0.0, PI].map(|start| coarsen(&energy::volume_at(gait, start..start + PI), motion.stature_m));
        let inputs = CueInputs { gait, motion, volume: (first + second) / 2.0 };
        Self {
            cues: CUES.iter().map(|cue| (cue.measure)(&inputs)).collect(),
            signs: signs::measure(gait, &inputs.motion),
            volume: inputs.volume.into_iter().collect(),
        }
    }
}

struct CueInputs<'a> {
    gait: &'a Gait<'a>,
    motion: Motion,
    volume: Array3<f32>,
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

    fn upper(&self, measure: Upper) -> impl Fn(usize) -> Curve {
        move |band| self.motion.upper(band, measure)
    }

    fn arm(&self, depth: Upper, edge: Upper) -> Vec<f32> {
        pooled(ARMS, 0..5, self.upper(depth)).chain(pooled(ARMS, FIRST, self.upper(edge))).collect()
    }

    fn pace(&self) -> [f32; 2] {
        [self.gait.rhythm.period_s, self.gait.speed_m_s().unwrap_or(f32::NAN)].map(f32::ln)
    }

    /// These slabs of the energy volume.
    fn energy(&self, slabs: Range<usize>) -> Vec<f32> {
        // What was hidden looks empty in a volume, so the profile says whether the part was seen.
        let is_seen = self.motion.saw(slabs.start as f32 / SLABS as f32..slabs.end as f32 / SLABS as f32);
        self.volume.slice(s![slabs, .., ..]).iter().map(|&energy| if is_seen { energy } else { f32::NAN }).collect()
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
