//! Noticing someone who keeps trying. Each try is another chance for a stranger to be taken for a subject.
//!
//! The refused walks could identify a stranger, so they are held only here, and only for minutes.

use std::collections::VecDeque;

use crate::recognition::{Recogniser, Sample};

/// A walker with this many refusals within [`MEMORY_S`] meets a tighter threshold.
const REFUSALS: usize = 3;
const MEMORY_S: f64 = 180.0;
/// More than a door can refuse in that time, short of a crowd.
const MOST_WALKS: usize = 64;

#[derive(Debug, Default)]
pub struct Retries {
    /// When each walk was refused, oldest first.
    refused: VecDeque<(f64, Sample)>,
}

impl Retries {
    /// Whether this is a walk by someone who has been refused again and again.
    pub fn keeps_trying(&self, sample: &Sample, recogniser: &Recogniser) -> bool {
        self.refused.len() >= REFUSALS && self.refusals(sample, recogniser) >= REFUSALS
    }

    /// Counts a refusal. True if it is the one that tightens the threshold for this walker.
    pub fn refuse(&mut self, sample: &Sample, recogniser: &Recogniser, now_s: f64) -> bool {
        self.refused.drain(..self.refused.len().saturating_sub(MOST_WALKS - 1));
        let earlier = self.refusals(sample, recogniser);
        self.refused.push_back((now_s, sample.clone()));
        earlier + 1 == REFUSALS
    }

    /// Lets go of the walks that are too old to count.
    pub fn forget(&mut self, now_s: f64) {
        self.refused.retain(|(refused_s, _)| now_s - refused_s < MEMORY_S);
    }

    fn refusals(&self, sample: &Sample, recogniser: &Recogniser) -> usize {
        self.refused.iter().filter(|(_, refused)| recogniser.is_same_walker(sample, refused)).count()
    }
}
