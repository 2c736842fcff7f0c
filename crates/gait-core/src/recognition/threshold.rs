//! How much evidence names someone.
//!
//! A calibrated log-likelihood ratio bounds the strangers' rate by itself. If a subject's own scores are normal with
//! mean `I`, a stranger's are normal with mean `−I` and both have variance `2I` (van Leeuwen and Brümmer, Interspeech
//! 2013). The share of strangers above `t` is greatest when `I = t`, where it is `Q(√(2t))`. That holds however much
//! of the walk was seen and however many sittings the subject has, since those change only `I`.
//!
//! But the scores were calibrated on simulated people. So a gallery starts from that bound with a margin, and moves to
//! what its [own subjects score as strangers](super::crossing) as there come to be enough of them. Those can always
//! raise the threshold at once.

use std::f32::consts::PI;

use super::crossing::{self, Player};
use super::sittings::Sittings;
use crate::walker::WalkKind;

/// Added to the bound for a gallery of one, since a site's people may differ from simulated ones in ways that make
/// them all look alike. It falls as the root of the gallery's size, as does the doubt about the site's mean and spread.
const MARGIN: f32 = 4.2;
/// The site's tail is read at this share of the rate that is promised. The rest allows for the error of that reading,
/// and for the second look at a near miss.
const AIM: f32 = 0.5;
/// With this many pairs of subjects, the threshold lies halfway from the bound to the site's own.
const HALF_TRUST_PAIRS: f32 = 30.0;
/// The tail of the strangers' scores is fitted to this top share of them.
const TAIL: f32 = 0.01;
/// But to no more than this many. A large gallery's threshold lies far out in the tail, so that is where to look.
const LONGEST_TAIL: usize = 500;
/// The tail's slope is measured as firmly as it is assumed once it holds this many scores.
const HALF_TRUST_SCORES: f32 = 30.0;
/// A walk that shows nothing scores less than this, and must never pass.
const LEAST: f32 = 1.0;
/// The prior has seen no walks in place. Their threshold lies this share of the way up to the subjects' own scores.
const IN_PLACE_CAUTION: f32 = 0.5;
/// The players are split into this many groups, each of which is tried at the threshold that the others set.
const GROUPS: usize = 5;
/// Fewer players give no estimate of the strangers' rate.
const FEWEST_PLAYERS: usize = 5;
/// The normal deviate of a 95% interval.
const CONFIDENCE_DEVIATE: f32 = 1.96;

/// The thresholds for one kind of walk at one site.
#[derive(Debug, Default)]
pub struct Thresholds {
    tail: Tail,
    /// One walk of each subject against their others.
    pub own: Vec<Option<f32>>,
    /// The share of strangers who would be named, and its interval.
    pub stranger_rate: Option<(f32, [f32; 2])>,
}

/// What some players scored.
#[derive(Debug, Default)]
struct Tail {
    /// The highest scores, highest first.
    scores: Vec<f32>,
    /// How many scores they are the highest of.
    comparisons: usize,
    /// How many subjects there are, and how many pairs of them the scores came from.
    subjects: usize,
    pairs: f32,
    /// What subjects usually score as themselves, for walks in place.
    in_place_own: Option<f32>,
}

impl Thresholds {
    /// For a gallery that may take `max_stranger_rate` of strangers for any of its subjects.
    pub fn of(gallery: &[Sittings], kind: WalkKind, max_stranger_rate: f64) -> Self {
        let own = crossing::own_scores(gallery);
        let usual_own = crossing::usual(&own);
        let players = crossing::players(gallery, usual_own);
        let in_place_own = (kind == WalkKind::InPlace).then_some(usual_own);
        let subjects = gallery.iter().filter(|sittings| !sittings.is_empty()).count();
        let stranger_rate = held_out_rate(&players, in_place_own, max_stranger_rate as f32);
        Self { tail: Tail::of(players.iter(), subjects, in_place_own), own, stranger_rate }
    }

    /// The score that no more than this share of comparisons between different people pass.
    pub fn threshold(&self, rate: f64) -> f32 {
        self.tail.threshold(rate as f32)
    }

    /// How many comparisons between different subjects it rests on.
    pub fn comparisons(&self) -> usize {
        self.tail.comparisons
    }
}

impl Tail {
    fn of<'a>(players: impl Iterator<Item = &'a Player> + Clone, subjects: usize, in_place_own: Option<f32>) -> Self {
        let mut scores: Vec<f32> = players.clone().flat_map(|player| &player.pairs).flatten().copied().collect();
        scores.sort_unstable_by(|a, b| b.total_cmp(a));
        scores.truncate(LONGEST_TAIL + 1);
        Self {
            scores,
            comparisons: players.clone().map(|player| player.walks * player.subjects).sum(),
            subjects,
            pairs: players.map(|player| player.subjects as f32 / 2.0).sum(),
            in_place_own,
        }
    }

    fn threshold(&self, rate: f32) -> f32 {
        let bound = bound(rate) + MARGIN / (self.subjects.max(1) as f32).sqrt();
        let by_site = self.extrapolate(AIM * rate).unwrap_or(bound);
        let trust = self.pairs / (self.pairs + HALF_TRUST_PAIRS);
        let threshold = by_site.max(bound + trust * (by_site - bound)).max(LEAST);
        threshold + self.in_place_own.map_or(0.0, |own| IN_PLACE_CAUTION * (own - threshold).max(0.0))
    }

    /// The score that this share of comparisons would pass, if the tail is exponential.
    fn extrapolate(&self, rate: f32) -> Option<f32> {
        let count = ((TAIL * self.comparisons as f32) as usize).clamp(3, LONGEST_TAIL);
        let start = *self.scores.get(count)?;
        let measured = self.scores[..count].iter().map(|score| score - start).sum::<f32>() / count as f32;
        // A likelihood ratio's tail falls by a factor of e for each unit. A site's may be up to twice as long.
        let trust = count as f32 / (count as f32 + HALF_TRUST_SCORES);
        let scale = 1.0 + trust * (measured.clamp(1.0, 2.0) - 1.0);
        Some(start + scale * (count as f32 / self.comparisons as f32 / rate).ln())
    }
}

/// The `t` at which `exp(−t) / √(4πt)`, which is just above `Q(√(2t))`, is `rate`.
fn bound(rate: f32) -> f32 {
    (0..4).fold(-rate.ln(), |t, _| -rate.ln() - (4.0 * PI * t.max(LEAST)).ln() / 2.0)
}

/// The share of walks that pass for someone else, at a threshold that their own scores had no part in.
fn held_out_rate(players: &[Player], in_place_own: Option<f32>, max_stranger_rate: f32) -> Option<(f32, [f32; 2])> {
    if players.len() < FEWEST_PLAYERS {
        return None;
    }
    let mut passed = 0.0;
    for group in 0..GROUPS {
        let members = |is_wanted| players.iter().enumerate().filter(move |(at, _)| (at % GROUPS == group) == is_wanted);
        let tail = Tail::of(members(false).map(|(_, player)| player), players[group].subjects, in_place_own);
        for (_, player) in members(true) {
            passed += player.share_passing(tail.threshold(max_stranger_rate / player.subjects as f32));
        }
    }
    let rate = passed / players.len() as f32;
    Some((rate, wilson_interval(rate, players.len() as f32)))
}

/// Wilson's interval for a share of this many trials. One person's walks are alike, so a trial is a person.
fn wilson_interval(share: f32, trials: f32) -> [f32; 2] {
    let spread = CONFIDENCE_DEVIATE * CONFIDENCE_DEVIATE / trials;
    let half_width = (spread * share * (1.0 - share) + spread * spread / 4.0).sqrt();
    [-half_width, half_width].map(|offset| ((share + spread / 2.0 + offset) / (1.0 + spread)).clamp(0.0, 1.0))
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_distr::{Distribution, Exp1, Normal};

    use super::*;

    /// Players whose scores' tail falls by a factor of e for each unit, with one in a hundred above `percentile`.
    fn players(count: usize, percentile: f32) -> Vec<Player> {
        let mut draws = Exp1.sample_iter(rand_chacha::ChaCha8Rng::seed_from_u64(1));
        let mut pair = || draws.by_ref().take(4).map(|draw: f32| percentile - 100f32.ln() + draw).collect();
        (0..count).map(|_| Player { walks: 4, subjects: count, pairs: (0..count).map(|_| pair()).collect() }).collect()
    }

    fn threshold(count: usize, percentile: f32, rate: f32) -> f32 {
        Tail::of(players(count, percentile).iter(), count, None).threshold(rate)
    }

    #[test]
    fn the_bound_holds_however_much_a_walk_says_and_is_nearly_met() {
        let (rate, mut random) = (0.005, rand_chacha::ChaCha8Rng::seed_from_u64(1));
        let passing = [0.5f32, 2.0, 3.5, 6.0, 20.0].map(|information| {
            let scores = Normal::new(-information, (2.0 * information).sqrt()).unwrap().sample_iter(&mut random);
            scores.take(200_000).filter(|&score| score > bound(rate)).count() as f32 / 200_000.0
        });
        assert!((0.8 * rate..rate).contains(&passing.into_iter().fold(0.0, f32::max)), "{passing:?}");
    }

    #[test]
    fn a_site_whose_people_are_alike_raises_the_threshold_to_keep_its_rate() {
        let exact = 9.0 + (0.01 / (AIM * 1e-4)).ln();
        assert!((threshold(100, 9.0, 1e-4) - exact).abs() < 0.3);
        assert!(threshold(3, 9.0, 1e-4) > exact - 1.5);
    }

    #[test]
    fn only_a_site_with_many_people_who_differ_lowers_it_and_never_to_nothing() {
        assert!(threshold(2, -4.0, 1e-4) > bound(1e-4) && threshold(60, -4.0, 1e-4) < bound(1e-4) / 2.0);
        assert_eq!(threshold(60, -30.0, 0.5), LEAST);
    }

    #[test]
    fn the_estimate_shows_a_tail_that_the_threshold_missed_and_narrows_with_the_gallery() {
        let (rate, [low, high]) = held_out_rate(&players(300, 2.0), None, 0.05).unwrap();
        assert!((0.02..0.05).contains(&rate) && low < rate && rate < high && high - low < 0.05, "{rate} {low} {high}");
        let mut alike = players(30, 2.0);
        alike.iter_mut().step_by(10).for_each(|player| player.pairs[0].fill(60.0));
        assert_eq!(held_out_rate(&alike, None, 0.01).map(|(rate, _)| rate), Some(0.1));
        assert_eq!(held_out_rate(&players(4, 2.0), None, 0.01), None);
    }

    #[test]
    fn no_passes_in_thirty_trials_allow_a_rate_of_eleven_percent() {
        let [low, high] = wilson_interval(0.0, 30.0);
        assert!(low < 1e-6 && (high - 0.1135).abs() < 1e-3);
    }
}
