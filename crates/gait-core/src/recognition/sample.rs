//! A walk, reduced to what recognition compares.

use ndarray::{Array, RemoveAxis};
use serde::{Deserialize, Serialize};

use super::cues::WalkMeasures;
use super::features::Features;
use super::prior::{Prior, is_seen};
use super::{Method, Reason};
use crate::gait::{Gait, energy};
use crate::walker::{Walk, WalkKind};

/// The features of one walk.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    /// Whole gait cycles in the walk.
    pub cycles: usize,
    /// Seconds per cycle.
    pub cycle_s: f32,
    /// The walking speed, unless the walk was in place.
    pub speed_m_s: Option<f32>,
    /// The standing height with shoes and hair, if the head was in view.
    pub height_m: Option<f32>,
    pub(super) features: Features,
    /// For the paper's methods, the lower body's energy in each cycle, in 255ths.
    pub(super) energies: Vec<Vec<u8>>,
}

impl Sample {
    /// What `method` needs of `walk`.
    pub fn of(walk: &Walk, method: Method) -> Result<Self, Reason> {
        let gait = Gait::of(walk)?;
        let measures = WalkMeasures::of(&gait);
        // A few cues agree by chance far too often.
        if 2 * measures.cues.iter().filter(|values| is_seen(values)).count() < measures.cues.len() {
            return Err(Reason::Occluded);
        }
        let energies = match method {
            Method::Fused => Vec::new(),
            Method::Gev => gait.cycles().map(|cycle| pack(&energy::volume(cycle))).collect(),
            Method::Gei => gait.cycles().map(|cycle| pack(&energy::image(cycle))).collect(),
        };
        Ok(Self {
            cycles: gait.rhythm.whole_cycles(),
            cycle_s: gait.rhythm.period_s,
            speed_m_s: gait.speed_m_s(),
            height_m: gait.height_m(),
            features: Prior::shipped().features(&measures),
            energies,
        })
    }

    /// Names the way in which this build makes samples for `method`. Those of different recipes cannot be compared.
    pub fn recipe(method: Method) -> String {
        format!("{method:?}/{}", env!("GAITD_MEASURING"))
    }

    /// Drops one of [`CUES`](super::cues::CUES), as if it had been hidden, to see what it is worth.
    pub fn without_cue(mut self, cue: usize) -> Self {
        let cues = self.features.cues().enumerate().map(|(at, values)| values.filter(|_| at != cue));
        self.features = Features::new(cues, self.features.signs.clone());
        self
    }

    /// How the person walked.
    pub fn kind(&self) -> WalkKind {
        if self.speed_m_s.is_some() { WalkKind::Approach } else { WalkKind::InPlace }
    }
}

fn pack<D: RemoveAxis>(energy: &Array<f32, D>) -> Vec<u8> {
    energy::lower_body(energy).iter().map(|energy| (energy * 255.0 + 0.5) as u8).collect()
}
