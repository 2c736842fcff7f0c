//! The fused method's score: the log of how much likelier a walk is from a subject than from a stranger.
//!
//! It is summed over the cues' [models](super::model) for each occasion, and the occasions' likelihoods are added.

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;
use wide::f32x8;

use super::cues::CUES;
use super::features::Features;
use super::model::{Model, OCCASIONS, Site};
use super::prior::Prior;

/// This many subjects are scored at once, one in each lane of a vector.
const LANES: usize = 8;

/// A gallery's models.
#[derive(Debug)]
pub struct Evidence {
    subjects: usize,
    terms: Vec<Term>,
    /// For each block of subjects, the values of every term's prediction in turn.
    blocks: Vec<Vec<f32x8>>,
}

/// One cue's part in one occasion's sum.
#[derive(Debug)]
struct Term {
    cue: usize,
    occasion: usize,
    weight: f32,
    model: Model,
    /// Where its values start in a block.
    offset: usize,
}

/// A walk as one term sees it.
struct Whitened<'a> {
    term: &'a Term,
    own: Vec<f32x8>,
    /// The squared distance from the gallery's centre.
    anyone: f32,
}

impl Evidence {
    /// Fits each subject's walks.
    pub fn fit(gallery: &[Vec<&Features>]) -> Self {
        let models = |cue: usize| {
            let (prior, site) = (Prior::shipped().of(cue)?, Site::of(gallery, cue)?);
            let weights = CUES[cue].weights.into_iter().enumerate().filter(|(_, weight)| *weight > 0.0);
            Some(weights.map(move |(at, weight)| (cue, at, weight, site.model(prior, &OCCASIONS[at]))))
        };
        let models: Vec<_> = (0..CUES.len()).into_par_iter().filter_map(models).flatten_iter().collect();
        let size = models.iter().map(|(.., (_, predictions))| predictions.nrows()).sum();
        let mut blocks = vec![Vec::with_capacity(size); gallery.len().div_ceil(LANES)];
        let mut terms = Vec::new();
        for (cue, occasion, weight, (model, predictions)) in models {
            terms.push(Term { cue, occasion, weight, model, offset: blocks[0].len() });
            blocks.iter_mut().enumerate().for_each(|(block, values)| values.extend(lanes(&predictions, block)));
        }
        Self { subjects: gallery.len(), terms, blocks }
    }

    /// The evidence that `probe` is each subject's.
    pub fn scores(&self, probe: &Features) -> Vec<f32> {
        let probe = self.whiten(probe);
        self.blocks.iter().flat_map(|block| weigh(&probe, block).to_array()).take(self.subjects).collect()
    }

    /// The evidence that `probe` is one subject's.
    pub fn score(&self, probe: &Features, subject: usize) -> f32 {
        weigh(&self.whiten(probe), &self.blocks[subject / LANES]).to_array()[subject % LANES]
    }

    fn whiten(&self, probe: &Features) -> Vec<Whitened<'_>> {
        let seen = self.terms.iter().filter_map(|term| Some((term, probe.cue(term.cue)?)));
        seen.map(|(term, values)| {
            let centred = DVector::from_column_slice(values) - &term.model.centre;
            let own = (&term.model.own * &centred).iter().copied().map(f32x8::splat).collect();
            Whitened { term, own, anyone: (&term.model.anyone * centred).norm_squared() }
        })
        .collect()
    }
}

/// The places of the `count` highest scores, highest first.
pub fn best(scores: &[f32], count: usize) -> Vec<usize> {
    let by_score = |a: &usize, b: &usize| scores[*b].total_cmp(&scores[*a]).then(a.cmp(b));
    let mut order: Vec<usize> = (0..scores.len()).collect();
    if count < order.len() {
        order.select_nth_unstable_by(count, by_score);
        order.truncate(count);
    }
    order.sort_unstable_by(by_score);
    order
}

/// Each row of one block's columns. Lanes past the last subject are NaN.
fn lanes(columns: &DMatrix<f32>, block: usize) -> impl Iterator<Item = f32x8> {
    let value = move |row: usize, lane: usize| columns.get((row, block * LANES + lane)).copied().unwrap_or(f32::NAN);
    (0..columns.nrows()).map(move |row| f32x8::from_array(std::array::from_fn(|lane| value(row, lane))))
}

fn weigh(probe: &[Whitened], block: &[f32x8]) -> f32x8 {
    let mut totals = [f32x8::ZERO; OCCASIONS.len()];
    for Whitened { term, own, anyone } in probe {
        let Model { freedom, sharpness, .. } = term.model;
        let gaps = own.iter().zip(&block[term.offset..]).map(|(&value, &predicted)| value - predicted);
        let distance = gaps.fold(f32x8::ZERO, |sum, gap| sum + gap * gap);
        let power = (freedom + own.len() as f32) / 2.0;
        let evidence = term.weight * (sharpness + power * ((freedom + anyone) / (freedom + distance)).ln());
        totals[term.occasion] += distance.is_nan().select(f32x8::ZERO, evidence);
    }
    let most = totals.into_iter().fold(f32x8::splat(f32::MIN), f32x8::max);
    most + totals.into_iter().map(|total| (total - most).exp()).sum::<f32x8>().ln()
}
