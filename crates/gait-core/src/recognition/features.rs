//! A walk's cues, ready to compare.

use serde::{Deserialize, Serialize};

/// The values of each of [`CUES`](super::cues::CUES) for one walk, end to end. A cue that was hidden has none.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Features {
    values: Vec<f32>,
    ends: Vec<usize>,
}

impl Features {
    /// `None` if the cue was hidden.
    pub fn cue(&self, cue: usize) -> Option<&[f32]> {
        let start = cue.checked_sub(1).map_or(0, |before| self.ends[before]);
        Some(&self.values[start..self.ends[cue]]).filter(|values| !values.is_empty())
    }

    /// Each cue in turn.
    pub fn cues(&self) -> impl Iterator<Item = Option<&[f32]>> {
        (0..self.ends.len()).map(|cue| self.cue(cue))
    }
}

impl<V: AsRef<[f32]>> FromIterator<Option<V>> for Features {
    fn from_iter<I: IntoIterator<Item = Option<V>>>(cues: I) -> Self {
        let mut features = Self::default();
        for cue in cues {
            features.values.extend(cue.iter().flat_map(AsRef::as_ref));
            features.ends.push(features.values.len());
        }
        features
    }
}
