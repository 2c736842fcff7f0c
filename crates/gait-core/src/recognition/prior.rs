//! What is known about each cue before any site has enrolled anyone: how people differ, how one person varies, what
//! spoils the cue and how much it counts.
//!
//! Enrolment sees one outfit and one sensor, so this comes from the project's simulator: see [`training`](super::training).

use std::sync::LazyLock;

use nalgebra::{DMatrix, DMatrixView, DVector};
use serde::{Deserialize, Serialize};

use super::cues::{CUES, WalkMeasures};
use super::features::Features;
use super::model::Levels;
use super::signs::SignFactors;

/// A cue with more than this share of its values hidden is left out. Below it, they are guessed from the others.
const MOST_HIDDEN: f32 = 0.34;

/// When a probe was walked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Occasion {
    /// In other clothes, and perhaps at another door.
    AnotherDay,
    /// In the subject's main sitting, but at any pace and with anything in hand.
    SameSitting,
}

impl Occasion {
    pub const ALL: [Self; 2] = [Self::AnotherDay, Self::SameSitting];
}

/// A matrix, as it is stored.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct StoredMatrix {
    rows: usize,
    values: Vec<f32>,
}

impl StoredMatrix {
    pub fn new(matrix: &DMatrix<f64>) -> Self {
        Self { rows: matrix.nrows(), values: matrix.iter().map(|&value| value as f32).collect() }
    }

    fn view(&self) -> DMatrixView<'_, f32> {
        DMatrixView::from_slice(&self.values, self.rows, self.values.len() / self.rows.max(1))
    }

    fn matrix(&self) -> DMatrix<f64> {
        self.view().map(f64::from)
    }
}

/// Takes measured values to features.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct FeatureMap {
    pub mean: Vec<f32>,
    pub shape: Shape,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum Shape {
    /// The values are kept. This is their covariance, by which a few hidden ones are guessed.
    Whole(StoredMatrix),
    /// They are reduced to their components along these columns.
    Reduced(StoredMatrix),
    /// They are divided by these deviations, and a hidden one is taken to be ordinary.
    Scaled(Vec<f32>),
}

impl Default for Shape {
    fn default() -> Self {
        Self::Scaled(Vec::new())
    }
}

/// One cue on one occasion.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct TermPrior {
    /// Between people, between sittings, and between walks.
    pub covariances: [StoredMatrix; 3],
    pub signs: SignFactors,
}

impl TermPrior {
    pub fn levels(&self) -> Levels {
        let [person, sitting, walk] = self.covariances.each_ref().map(StoredMatrix::matrix);
        Levels { person, sitting, walk }
    }
}

/// All that training learns.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Prior {
    /// One for each of [`CUES`].
    pub(super) cues: Vec<FeatureMap>,
    pub(super) signs: FeatureMap,
    pub(super) volume: FeatureMap,
    /// For each [`Occasion`], one for each cue.
    pub(super) terms: [Vec<TermPrior>; 2],
    /// One for each cue. They overlap, so each counts for well under one.
    pub(super) weights: Vec<f32>,
    /// Added to the cues' weighted sum.
    pub(super) offset: f32,
    /// The first walk of the training, as it was measured then.
    pub(super) witness: WalkMeasures,
}

impl Prior {
    /// The one that is built in. If its layout has changed, it is empty and names no one, so that the pipeline can run
    /// to train another.
    pub fn shipped() -> &'static Self {
        static SHIPPED: LazyLock<Prior> =
            LazyLock::new(|| postcard::from_bytes(include_bytes!("prior.bin")).unwrap_or_default());
        &SHIPPED
    }

    /// The form in which it is built in.
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("every length is known")
    }

    /// What this prior no longer fits, given the first walk of its training as it is measured now.
    pub fn stale(&self, first_walk: &WalkMeasures) -> Vec<&'static str> {
        /// Processors round differently, which moves a value by less than this share of the spread between people.
        const ROUNDING: f32 = 0.02;
        let (then, now) = (self.features(&self.witness), self.features(first_walk));
        let has_moved = |then: &[f32], now: &[f32], variance: f32| {
            let squares: f32 = then.iter().zip(now).map(|(then, now)| (then - now).powi(2)).sum();
            then.len() != now.len() || squares.is_nan() || squares > ROUNDING * ROUNDING * variance
        };
        let is_stale = |&cue: &usize| match (then.cue(cue), now.cue(cue), self.terms(Occasion::AnotherDay).get(cue)) {
            (Some(then), Some(now), Some(term)) => has_moved(then, now, term.covariances[0].view().trace()),
            _ => true,
        };
        let cues = (0..CUES.len()).filter(is_stale).map(|cue| CUES[cue].name);
        let signs = has_moved(&then.signs, &now.signs, then.signs.len() as f32).then_some("the signs");
        cues.chain(signs).chain((self.cues.len() != CUES.len()).then_some("the number of cues")).collect()
    }

    /// Readies a walk's measures for comparison.
    pub(super) fn features(&self, measures: &WalkMeasures) -> Features {
        let cues = self.cues.iter().zip(&measures.cues).map(|(projection, values)| projection.apply(values));
        let signs = [self.signs.apply(&measures.signs), self.volume.apply(&measures.volume)];
        Features::new(cues, signs.into_iter().flatten().flatten().collect())
    }

    pub(super) fn terms(&self, occasion: Occasion) -> &[TermPrior] {
        &self.terms[occasion as usize]
    }
}

/// Whether enough of a cue's values were seen for it to be used.
pub(super) fn is_seen(values: &[f32]) -> bool {
    values.iter().filter(|value| !value.is_finite()).count() as f32 <= MOST_HIDDEN * values.len() as f32
}

impl FeatureMap {
    /// `None` if too much was hidden, or if what is measured has changed since training.
    pub fn apply(&self, values: &[f32]) -> Option<Vec<f32>> {
        if values.len() != self.mean.len() {
            return None;
        }
        let mut centred = DVector::from_column_slice(values) - DVector::from_column_slice(&self.mean);
        let (seen, hidden): (Vec<usize>, Vec<usize>) = (0..values.len()).partition(|&at| values[at].is_finite());
        match &self.shape {
            Shape::Reduced(basis) => hidden.is_empty().then(|| basis.view().tr_mul(&centred).data.into()),
            Shape::Scaled(deviations) => {
                hidden.iter().for_each(|&at| centred[at] = 0.0);
                Some(centred.iter().zip(deviations).map(|(value, deviation)| value / deviation).collect())
            }
            Shape::Whole(_) if hidden.is_empty() => Some(centred.data.into()),
            Shape::Whole(_) if !is_seen(values) => None,
            Shape::Whole(covariance) => {
                // The mean of the hidden values among people who show the seen ones.
                let shared = covariance.view().select_columns(&seen);
                let solved = shared.select_rows(&seen).cholesky()?.solve(&centred.select_rows(&seen));
                hidden
                    .iter()
                    .zip(&(shared.select_rows(&hidden) * solved))
                    .for_each(|(&at, &guess)| centred[at] = guess);
                Some(centred.data.into())
            }
        }
    }
}

#[cfg(test)]
pub(super) mod tests {
    use rand::SeedableRng;
    use rand_distr::{Distribution, StandardNormal};

    use super::*;

    /// A plain walk by a person drawn from the prior.
    pub fn arbitrary_features(seed: u64) -> Features {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(seed);
        let mut cue = |term: &TermPrior| {
            let factor = term.levels().person.cholesky().unwrap().l().cast::<f32>();
            Some(Vec::from(
                (&factor * DVector::from_fn(factor.nrows(), |_, _| StandardNormal.sample(&mut random))).data,
            ))
        };
        let prior = Prior::shipped();
        let signs = vec![0.0; prior.features(&prior.witness).signs.len()];
        Features::new(prior.terms(Occasion::SameSitting).iter().map(&mut cue), signs)
    }

    #[test]
    fn a_hidden_value_is_guessed_from_the_others_and_many_hidden_ones_drop_the_cue() {
        let build = &Prior::shipped().cues[CUES.iter().position(|cue| cue.name == "build").unwrap()];
        let mut stout = build.mean.clone();
        stout[..4].iter_mut().for_each(|width_m| *width_m += 0.04);
        stout[2] = f32::NAN;
        assert!((build.apply(&stout).unwrap()[2] - 0.04).abs() < 0.015);
        stout[..3].fill(f32::NAN);
        assert_eq!(build.apply(&stout), None);
    }

    #[test]
    fn a_cue_that_is_measured_otherwise_than_in_training_is_named() {
        let (prior, cue) = (Prior::shipped(), CUES.len() - 1);
        let (mut scaled, mut longer) = (prior.witness.clone(), prior.witness.clone());
        scaled.cues[cue].iter_mut().for_each(|value| *value *= 1.05);
        longer.cues[cue].push(0.0);
        assert_eq!(
            [&prior.witness, &scaled, &longer].map(|walk| prior.stale(walk)),
            [vec![], vec![CUES[cue].name], vec![CUES[cue].name]]
        );
    }
}
