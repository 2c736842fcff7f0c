//! How much evidence names someone.
//!
//! Three things each set a least threshold, and the highest holds: what the evidence is worth by construction, what
//! the site's own subjects score as strangers to each other, and, where they are too few to tell, what they score as
//! themselves.

use rayon::prelude::*;

use super::evidence::Evidence;
use super::features::Features;
use crate::gait::quantile;

/// A true likelihood ratio passes `t` for at most `exp(-t)` of strangers. Strangers mostly differ by far more than the
/// model expects, and pass this much less often in the logarithm.
const SLACK: f32 = 4.2;
/// The gallery is split into this many groups, each of which plays the strangers once.
const FOLDS: usize = 5;
/// The tail of the strangers' scores is fitted to this top share of them.
const TAIL: f32 = 0.01;
/// With no strangers to go by, the threshold lies this share of the way up to the subjects' own scores.
const CAUTION: f32 = 0.3;
/// The same for walks in place, which the prior has not seen. It does not fade as the gallery grows.
const IN_PLACE_CAUTION: f32 = 0.5;

/// Scores from a gallery's own walks, each against a model that was fitted without it.
#[derive(Debug, Default)]
pub struct Calibration {
    /// Walks against other subjects, highest first.
    pub strangers: Vec<f32>,
    /// Each subject's last walk against their others. `None` for a subject with one walk.
    pub own: Vec<Option<f32>>,
    caution: f32,
}

impl Calibration {
    pub fn of(gallery: &[Vec<&Features>], in_place: bool) -> Self {
        let (groups, own) = (gallery.len().div_ceil(200).max(1), own_scores(gallery));
        let sample: Vec<_> = gallery.iter().step_by(groups).cloned().collect();
        let mut pairs = cross_scores(&sample);
        // One person enrolled twice, or twins, would lift the threshold past everyone. They come out `ambiguous` instead.
        // Only a few pairs are excused: where many are alike, so will strangers be.
        pairs.sort_by(|a, b| mean(b).total_cmp(&mean(a)));
        let twins =
            pairs.iter().take(2 * sample.len().div_ceil(20)).take_while(|pair| mean(pair) > typical(&own) / 2.0);
        let mut strangers = pairs[twins.count()..].concat();
        strangers.sort_unstable_by(|a, b| b.total_cmp(a));

        let pairs = (gallery.len() * gallery.len().saturating_sub(1) / 2) as f32;
        Self { strangers, own, caution: if in_place { IN_PLACE_CAUTION } else { CAUTION / (1.0 + pairs / 10.0) } }
    }

    /// The score that no more than this share of comparisons between different people pass.
    pub fn threshold(&self, rate: f64) -> f32 {
        let rate = rate as f32;
        let by_site = self.tail().map_or(f32::MIN, |(score, share, scale)| score + scale * (share / rate).ln());
        // No evidence at all scores zero under each occasion, and must never pass.
        let least = (-rate.ln() - SLACK).max(by_site).max(1.0);
        least + self.caution * (typical(&self.own) - least).max(0.0)
    }

    /// The share of comparisons between different people that the site's own walks suggest would pass `threshold`.
    pub fn rate(&self, threshold: f32) -> Option<f32> {
        self.tail().map(|(score, share, scale)| (share * ((score - threshold) / scale).exp()).min(1.0))
    }

    /// An exponential tail: a score, the share of strangers above it, and the rise for each factor of e in rarity.
    fn tail(&self) -> Option<(f32, f32, f32)> {
        let count = ((TAIL * self.strangers.len() as f32) as usize).max(3);
        let score = *self.strangers.get(count)?;
        let excess: f32 = self.strangers[..count].iter().map(|top| top - score).sum();
        // A likelihood ratio's tail has a scale of one. The few highest scores of a small gallery are not yet in it.
        let (trust, measured) = (count as f32 / (count as f32 + 30.0), (excess / count as f32).clamp(1.0, 2.0));
        Some((score, count as f32 / self.strangers.len() as f32, 1.0 + trust * (measured - 1.0)))
    }
}

fn mean(scores: &[f32]) -> f32 {
    scores.iter().sum::<f32>() / scores.len() as f32
}

fn typical(own: &[Option<f32>]) -> f32 {
    quantile(own.iter().flatten().copied(), 0.5).unwrap_or_default()
}

/// For each subject and each other one outside their fold, the scores of the first's walks as the second's.
fn cross_scores(subjects: &[Vec<&Features>]) -> Vec<Vec<f32>> {
    let mut pairs = Vec::new();
    for fold in 0..FOLDS.min(subjects.len()) {
        let others = subjects.iter().enumerate().filter(|(at, _)| at % FOLDS != fold).map(|(_, walks)| walks.clone());
        let others: Vec<_> = others.collect();
        let evidence = Evidence::fit(&others);
        for walks in subjects.iter().skip(fold).step_by(FOLDS) {
            let scores: Vec<_> = walks.iter().map(|walk| evidence.scores(walk)).collect();
            pairs.extend((0..others.len()).map(|other| scores.iter().map(|walk| walk[other]).collect()));
        }
    }
    pairs
}

fn own_scores(subjects: &[Vec<&Features>]) -> Vec<Option<f32>> {
    let earlier: Vec<Vec<_>> = subjects.iter().map(|walks| walks[..(walks.len() - 1).max(1)].to_vec()).collect();
    let evidence = Evidence::fit(&earlier);
    let score = |(subject, walks): (usize, &Vec<&Features>)| Some(evidence.score(walks[1..].last()?, subject));
    subjects.par_iter().enumerate().map(score).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Scores whose tail falls by a factor of e for each unit, with one in a hundred above `percentile`.
    fn site(percentile: f32) -> Calibration {
        let strangers = (0..10_000).map(|rank| percentile + (100.0 / (rank as f32 + 0.5)).ln()).collect();
        Calibration { strangers, own: vec![Some(20.0)], caution: 0.0 }
    }

    #[test]
    fn a_site_whose_people_are_alike_raises_the_threshold_to_keep_its_rate() {
        let threshold = site(6.0).threshold(1e-4);
        assert!((threshold - (6.0 + 100f32.ln())).abs() < 0.1, "{threshold}");
        assert!((site(6.0).rate(threshold).unwrap() / 1e-4 - 1.0).abs() < 0.01);
    }

    #[test]
    fn a_site_whose_people_differ_never_lowers_it() {
        assert_eq!(site(-30.0).threshold(1e-4), Calibration::default().threshold(1e-4));
        assert!(site(-30.0).threshold(0.5) > 2f32.ln());
    }
}
