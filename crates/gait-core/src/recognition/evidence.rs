//! The fused method's score: the log of how much likelier a walk is from a subject than from a stranger.
//!
//! It is summed over the cues' [models](super::model) for each occasion, and the occasions' likelihoods are added.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2};

use multiversion::multiversion;
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::cues::CUES;
use super::features::Features;
use super::model::{GalleryStatistics, Model, OCCASIONS};
use super::prior::Prior;

/// This many subjects are scored at once, one in each lane of a vector.
const LANES: usize = 32;
type Lanes = [f32; LANES];

/// A gallery's models.
#[derive(Debug)]
pub struct Evidence {
    subjects: usize,
    terms: Vec<Term>,
    /// For each block of subjects, the values of every term's prediction in turn.
    blocks: Vec<Vec<Lanes>>,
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
    /// `W x`, in the symbols of [`Model`].
    own: DVector<f32>,
    /// `ln(ν + |B x|²)`: the log of the degrees of freedom plus its squared distance from the gallery's centre.
    log_background_distance: f32,
}

impl Evidence {
    /// Fits each subject's walks.
    pub fn fit(gallery: &[Vec<&Features>]) -> Self {
        let models = |cue: usize| {
            let (prior, site) = (Prior::shipped().of(cue)?, GalleryStatistics::of(gallery, cue)?);
            let weights = CUES[cue].weights.into_iter().enumerate().filter(|(_, weight)| *weight > 0.0);
            Some(weights.map(move |(at, weight)| (cue, at, weight, site.model(prior, &OCCASIONS[at]))))
        };
        let models: Vec<_> = (0..CUES.len()).into_par_iter().filter_map(models).flatten_iter().collect();
        let size = models.iter().map(|(.., (_, predictions))| predictions.nrows()).sum();
        let mut blocks: Vec<_> = gallery.chunks(LANES).map(|_| Vec::with_capacity(size)).collect();
        let mut terms = Vec::new();
        for (cue, occasion, weight, (model, predictions)) in models {
            terms.push(Term { cue, occasion, weight, model, offset: blocks[0].len() });
            blocks.iter_mut().enumerate().for_each(|(block, values)| values.extend(lanes(&predictions, block)));
        }
        Self { subjects: gallery.len(), terms, blocks }
    }

    /// The evidence that `probe` is each subject's.
    pub fn scores(&self, probe: &Features) -> Vec<f32> {
        self.scores_of(&[probe]).remove(0)
    }

    /// The same for a few probes, in one pass. A large gallery takes longer to fetch from memory than to score.
    pub fn scores_of(&self, probes: &[&Features]) -> Vec<Vec<f32>> {
        let probes: Vec<_> = probes.iter().map(|probe| self.whiten(probe)).collect();
        let mut scores = vec![vec![0.0; self.subjects]; probes.len()];
        for (block, first) in self.blocks.iter().zip((0..).step_by(LANES)) {
            for (probe, scores) in probes.iter().zip(&mut scores) {
                scores[first..].iter_mut().zip(weigh(probe, block)).for_each(|(score, evidence)| *score = evidence);
            }
        }
        scores
    }

    /// The evidence that `probe` is one subject's.
    pub fn score(&self, probe: &Features, subject: usize) -> f32 {
        weigh(&self.whiten(probe), &self.blocks[subject / LANES])[subject % LANES]
    }

    /// The evidence that two walks are one person's, with `other` standing in for an enrolment.
    pub fn between(&self, probe: &Features, other: &Features) -> f32 {
        let mut block = vec![[f32::NAN; LANES]; self.blocks.first().map_or(0, Vec::len)];
        // Both walks are noisy, which doubles the variance of their difference.
        for Whitened { term, own, .. } in self.whiten(other) {
            block[term.offset..].iter_mut().zip(&own).for_each(|(lanes, value)| lanes[0] = value * FRAC_1_SQRT_2);
        }
        let mut probe = self.whiten(probe);
        probe.iter_mut().for_each(|whitened| whitened.own *= FRAC_1_SQRT_2);
        weigh(&probe, &block)[0]
    }

    fn whiten(&self, probe: &Features) -> Vec<Whitened<'_>> {
        let seen = self.terms.iter().filter_map(|term| Some((term, probe.cue(term.cue)?)));
        seen.map(|(term, values)| {
            let Model { freedom, centre, own, background, .. } = &term.model;
            let centred = DVector::from_column_slice(values) - centre;
            Whitened {
                term,
                own: own * &centred,
                log_background_distance: ln(freedom + (background * centred).norm_squared()),
            }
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
fn lanes(columns: &DMatrix<f32>, block: usize) -> impl Iterator<Item = Lanes> {
    let value = move |row: usize, lane: usize| columns.get((row, block * LANES + lane)).copied().unwrap_or(f32::NAN);
    (0..columns.nrows()).map(move |row| std::array::from_fn(|lane| value(row, lane)))
}

#[multiversion(targets = "simd")]
fn weigh(probe: &[Whitened], block: &[Lanes]) -> Lanes {
    let mut totals = [[0.0; LANES]; OCCASIONS.len()];
    for Whitened { term, own, log_background_distance } in probe {
        let mut distances = [0.0; LANES];
        for (value, predicted) in own.as_slice().iter().zip(&block[term.offset..]) {
            for lane in 0..LANES {
                distances[lane] += (value - predicted[lane]) * (value - predicted[lane]);
            }
        }
        let (Model { freedom, log_det_ratio, .. }, total) = (&term.model, &mut totals[term.occasion]);
        // ln det W − ln det B + (ν + d) / 2 · (ln(ν + |B x|²) − ln(ν + |W x − W m|²))
        let power = (freedom + own.len() as f32) / 2.0;
        for lane in 0..LANES {
            let evidence =
                term.weight * (log_det_ratio + power * (log_background_distance - ln(freedom + distances[lane])));
            total[lane] += if distances[lane].is_finite() { evidence } else { 0.0 };
        }
    }
    let [other, same] = totals;
    std::array::from_fn(|lane| other[lane].max(same[lane]) + ln(1.0 + (-(other[lane] - same[lane]).abs()).exp()))
}

/// The logarithm of a number that is at least one. Unlike [`f32::ln`], it vectorises.
#[inline(always)]
fn ln(number: f32) -> f32 {
    // The number is a power of two times a factor within √2 of one, whose logarithm is a short series for 2 atanh.
    let power = number.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) >> 23;
    let factor = f32::from_bits(number.to_bits().wrapping_sub(power << 23));
    let ratio = (factor - 1.0) / (factor + 1.0);
    let square = ratio * ratio;
    power.cast_signed() as f32 * LN_2 + ratio * (2.0 + square * (2.0 / 3.0 + square * (0.4 + square * (2.0 / 7.0))))
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::recognition::prior::tests::arbitrary_features;

    #[test]
    fn the_logarithm_is_the_usual_one() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for number in (0..10_000).map(|_| random.random_range(0.0..40f32).exp()).chain([1.0, 2.0, f32::MAX]) {
            assert!((ln(number) - number.ln()).abs() <= 3e-7 * number.ln().max(1.0), "{number}");
        }
    }

    #[test]
    fn each_subject_scores_best_as_themselves_across_blocks_and_a_hidden_cue_says_nothing() {
        let mut people: Vec<_> = (0..2 * LANES as u64 + 3).map(arbitrary_features).collect();
        people[LANES] = CUES.iter().map(|_| None::<Vec<f32>>).collect();
        let evidence = Evidence::fit(&people.iter().map(|walk| vec![walk; 2]).collect::<Vec<_>>());
        for (person, scores) in evidence.scores_of(&people.iter().collect::<Vec<_>>()).iter().enumerate() {
            assert_eq!((scores.len(), scores[LANES]), (people.len(), LN_2));
            assert_eq!(scores[person], evidence.score(&people[person], person));
            assert!(person == LANES || best(scores, 1) == [person]);
        }
    }
}
