//! How much evidence names someone.
//!
//! Three things each set a least threshold, and the highest holds: what the evidence is worth by construction, what
//! the site's own subjects score as strangers to each other, and, where they are too few to tell, what they score as
//! themselves.

use rayon::prelude::*;

use super::evidence::{Evidence, best};
use super::features::Features;
use crate::gait::quantile;

/// A true likelihood ratio passes `t` for at most `exp(-t)` of strangers. Strangers mostly differ by far more than the
/// model expects, and pass this much less often in the logarithm.
const SLACK: f32 = 4.2;
/// The gallery is split into at least this many groups, which take turns to play strangers to the rest.
const FOLDS: usize = 5;
/// The turns end once this many have played, so that calibration grows only linearly with the gallery.
const PLAYERS: usize = 400;
/// Of each player's scores, those as this many subjects are kept. That also bounds one player's say in the tail.
const CLOSEST: usize = 100;
/// The tail of the strangers' scores is fitted to this top share of them.
const TAIL: f32 = 0.01;
/// But to no more than this many. A large gallery's threshold lies far out in the tail, so that is where to look.
const LONGEST_TAIL: usize = 500;
/// With no strangers to go by, the threshold lies this share of the way up to the subjects' own scores.
const CAUTION: f32 = 0.3;
/// The same for walks in place, which the prior has not seen. It does not fade as the gallery grows.
const IN_PLACE_CAUTION: f32 = 0.5;

/// Scores from a gallery's own walks, each against a model that was fitted without it.
#[derive(Debug, Default)]
pub struct CrossScores {
    /// The highest scores of walks as other subjects, highest first.
    strangers: Vec<f32>,
    /// How many scores they are the highest of.
    pub comparisons: usize,
    /// Each subject's last walk against their others. `None` for a subject with one walk.
    pub own: Vec<Option<f32>>,
    caution: f32,
}

impl CrossScores {
    pub fn of(gallery: &[Vec<&Features>], in_place: bool) -> Self {
        let (own, Crossings { mut pairs, players, comparisons }) =
            rayon::join(|| own_scores(gallery), || Crossings::of(gallery));
        // One person enrolled twice, or twins, would lift the threshold past everyone. They come out `ambiguous` instead.
        // Only a few pairs are excused: where many are alike, so will strangers be.
        pairs.sort_by(|a, b| mean(b).total_cmp(&mean(a)));
        let alike = typical(&own) / 2.0;
        let twins = pairs.iter().take(2 * players.div_ceil(20)).take_while(|pair| mean(pair) > alike).count();
        let comparisons = comparisons - pairs.drain(..twins).flatten().count();
        let mut strangers = pairs.concat();
        strangers.sort_unstable_by(|a, b| b.total_cmp(a));
        strangers.truncate(LONGEST_TAIL + 1);

        let pairs = (gallery.len() * gallery.len().saturating_sub(1) / 2) as f32;
        Self {
            strangers,
            comparisons,
            own,
            caution: if in_place { IN_PLACE_CAUTION } else { CAUTION / (1.0 + pairs / 10.0) },
        }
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
        // Far out, the true tail is heavier than the fitted one.
        let passed = self.strangers.partition_point(|&score| score > threshold) as f32 / self.comparisons as f32;
        self.tail().map(|(score, share, scale)| (share * ((score - threshold) / scale).exp()).clamp(passed, 1.0))
    }

    /// An exponential tail: a score, the share of strangers above it, and the rise for each factor of e in rarity.
    fn tail(&self) -> Option<(f32, f32, f32)> {
        let count = ((TAIL * self.comparisons as f32) as usize).clamp(3, LONGEST_TAIL);
        let score = *self.strangers.get(count)?;
        let excess: f32 = self.strangers[..count].iter().map(|top| top - score).sum();
        // A likelihood ratio's tail has a scale of one. The few highest scores of a small gallery are not yet in it.
        let (trust, measured) = (count as f32 / (count as f32 + 30.0), (excess / count as f32).clamp(1.0, 2.0));
        Some((score, count as f32 / self.comparisons as f32, 1.0 + trust * (measured - 1.0)))
    }
}

fn mean(scores: &[f32]) -> f32 {
    scores.iter().sum::<f32>() / scores.len() as f32
}

fn typical(own: &[Option<f32>]) -> f32 {
    quantile(own.iter().flatten().copied(), 0.5).unwrap_or_default()
}

/// What subjects score as strangers to the rest.
#[derive(Default)]
struct Crossings {
    /// The scores of one subject's walks as another's, for every pair that may reach the tail.
    pairs: Vec<Vec<f32>>,
    /// The subjects who played a stranger.
    players: usize,
    comparisons: usize,
}

impl Crossings {
    fn of(gallery: &[Vec<&Features>]) -> Self {
        let (mut crossings, folds) = (Self::default(), FOLDS.max(gallery.len().div_ceil(PLAYERS)));
        for fold in 0..folds.min(gallery.len()) {
            if crossings.players >= PLAYERS {
                break;
            }
            let (players, others): (Vec<_>, Vec<_>) =
                gallery.iter().enumerate().partition(|(at, _)| at % folds == fold);
            let evidence = Evidence::fit(&others.iter().map(|&(_, walks)| walks.clone()).collect::<Vec<_>>());
            crossings.pairs.par_extend(players.par_iter().flat_map_iter(|(_, walks)| closest_pairs(&evidence, walks)));
            crossings.players += players.len();
            crossings.comparisons += players.iter().map(|(_, walks)| walks.len() * others.len()).sum::<usize>();
        }
        crossings
    }
}

/// One stranger's scores as each of the subjects whom they come closest to.
fn closest_pairs(evidence: &Evidence, walks: &[&Features]) -> Vec<Vec<f32>> {
    let scores = evidence.scores_of(walks);
    let pair = |subject: usize| scores.iter().map(move |walk| walk[subject]);
    let peaks: Vec<_> = (0..scores[0].len()).map(|subject| pair(subject).fold(f32::MIN, f32::max)).collect();
    best(&peaks, CLOSEST).into_iter().map(|subject| pair(subject).collect()).collect()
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
    fn site(percentile: f32) -> CrossScores {
        let strangers = (0..10_000).map(|rank| percentile + (100.0 / (rank as f32 + 0.5)).ln()).collect();
        CrossScores { strangers, comparisons: 10_000, own: vec![Some(20.0)], caution: 0.0 }
    }

    #[test]
    fn a_site_whose_people_are_alike_raises_the_threshold_to_keep_its_rate() {
        let threshold = site(6.0).threshold(1e-4);
        assert!((threshold - (6.0 + 100f32.ln())).abs() < 0.1, "{threshold}");
        assert!((site(6.0).rate(threshold).unwrap() / 1e-4 - 1.0).abs() < 0.01);
    }

    #[test]
    fn the_rate_is_never_below_the_share_that_did_pass() {
        let mut site = site(0.0);
        site.strangers[..3].fill(30.0);
        assert_eq!(site.rate(25.0), Some(3e-4));
    }

    #[test]
    fn a_site_whose_people_differ_never_lowers_it() {
        assert_eq!(site(-30.0).threshold(1e-4), CrossScores::default().threshold(1e-4));
        assert!(site(-30.0).threshold(0.5) > 2f32.ln());
    }
}
