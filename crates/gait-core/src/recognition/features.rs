//! A walk's cues, ready to compare.

use serde::{Deserialize, Serialize};

/// The values of each of [`CUES`](super::cues::CUES) for one walk, less the simulated population's means.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Features {
    /// The cues end to end. One that was hidden has no values.
    values: Vec<f32>,
    ends: Vec<usize>,
    /// The [signs](super::signs) of what may spoil a cue, in deviations.
    pub signs: Vec<f32>,
}

impl Features {
    pub fn new(cues: impl IntoIterator<Item = Option<impl AsRef<[f32]>>>, signs: Vec<f32>) -> Self {
        let mut features = Self { signs, ..Self::default() };
        for cue in cues {
            features.values.extend(cue.iter().flat_map(AsRef::as_ref));
            features.ends.push(features.values.len());
        }
        features
    }

    /// `None` if the cue was hidden.
    pub fn cue(&self, cue: usize) -> Option<&[f32]> {
        let end = *self.ends.get(cue)?;
        let start = cue.checked_sub(1).map_or(0, |before| self.ends[before]);
        Some(&self.values[start..end]).filter(|values| !values.is_empty())
    }

    /// Each cue in turn.
    pub fn cues(&self) -> impl Iterator<Item = Option<&[f32]>> {
        (0..self.ends.len()).map(|cue| self.cue(cue))
    }
}
