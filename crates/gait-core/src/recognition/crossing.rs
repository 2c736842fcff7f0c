//! What a gallery's own walks score, each against a model that was fitted without it.

use rayon::prelude::*;

use super::evidence::{Evidence, best};
use super::features::Features;
use super::prior::Prior;
use super::sittings::Sittings;
use crate::gait::quantile;

/// The gallery is split into at least this many groups, which take turns to play strangers to the rest.
const FOLDS: usize = 5;
/// The turns end once this many have played, so that calibration grows only linearly with the gallery.
const PLAYERS: usize = 400;
/// Of each player's scores, those as this many subjects are kept. That also bounds one player's say in the tail.
const CLOSEST: usize = 100;
/// One pair in this many players may be excused as one person enrolled twice.
const PLAYERS_PER_TWIN: usize = 20;

/// One subject, as a stranger to some of the others.
#[derive(Debug, Default)]
pub struct Player {
    pub walks: usize,
    /// How many subjects they met.
    pub subjects: usize,
    /// For each of the closest of those, the score of each walk.
    pub pairs: Vec<Vec<f32>>,
}

impl Player {
    /// The share of their walks that would pass for anyone.
    pub fn share_passing(&self, threshold: f32) -> f32 {
        let passes = |&walk: &usize| self.pairs.iter().any(|pair| pair[walk] > threshold);
        (0..self.walks).filter(passes).count() as f32 / self.walks as f32
    }
}

/// Lets subjects play strangers. `usual_own` is what a subject usually scores as themselves.
pub fn players(gallery: &[Sittings], usual_own: f32) -> Vec<Player> {
    let gallery: Vec<_> = gallery.iter().filter(|sittings| !sittings.is_empty()).collect();
    let (mut players, folds) = (Vec::new(), FOLDS.max(gallery.len().div_ceil(PLAYERS)));
    for fold in (0..folds.min(gallery.len())).filter(|_| gallery.len() > 1) {
        if players.len() >= PLAYERS {
            break;
        }
        let (strangers, others): (Vec<_>, Vec<_>) = gallery.iter().enumerate().partition(|(at, _)| at % folds == fold);
        let others: Vec<Sittings> = others.into_iter().map(|(_, &sittings)| sittings.clone()).collect();
        let evidence = Evidence::fit(Prior::shipped(), &others);
        players.par_extend(strangers.par_iter().map(|(_, sittings)| play(&evidence, &sittings.concat())));
    }
    excuse_twins(&mut players, usual_own);
    players
}

fn play(evidence: &Evidence, walks: &[&Features]) -> Player {
    let scores = evidence.scores_of(walks);
    let pair = |subject: usize| scores.iter().map(move |walk| walk[subject]);
    let peaks: Vec<_> = (0..scores[0].len()).map(|subject| pair(subject).fold(f32::MIN, f32::max)).collect();
    let pairs = best(&peaks, CLOSEST).into_iter().map(|subject| pair(subject).collect()).collect();
    Player { walks: walks.len(), subjects: peaks.len(), pairs }
}

/// One person enrolled twice, or twins, would lift the threshold past everyone. They come out `ambiguous` instead.
/// Only a few pairs are excused: where many are alike, so will strangers be.
fn excuse_twins(players: &mut [Player], usual_own: f32) {
    let mean = |pair: &Vec<f32>| pair.iter().sum::<f32>() / pair.len() as f32;
    let means = players.iter().flat_map(|player| &player.pairs).map(mean);
    let mut alike: Vec<f32> = means.filter(|&mean| mean > usual_own / 2.0).collect();
    alike.sort_unstable_by(|a, b| b.total_cmp(a));
    alike.truncate(2 * players.len().div_ceil(PLAYERS_PER_TWIN));
    if let Some(&least) = alike.last() {
        players.iter_mut().for_each(|player| player.pairs.retain(|pair| mean(pair) < least));
    }
}

/// For each subject, the last walk of their smallest sitting against all their others. `None` if they have no other.
pub fn own_scores(gallery: &[Sittings]) -> Vec<Option<f32>> {
    let (held_out, rest): (Vec<_>, Vec<_>) = gallery.iter().map(hold_one_out).unzip();
    let evidence = Evidence::fit(Prior::shipped(), &rest);
    held_out.into_par_iter().enumerate().map(|(subject, walk)| Some(evidence.score(walk?, subject))).collect()
}

/// The median of [`own_scores`].
pub fn usual(own: &[Option<f32>]) -> f32 {
    quantile(own.iter().flatten().copied(), 0.5).unwrap_or_default()
}

fn hold_one_out<'a>(sittings: &Sittings<'a>) -> (Option<&'a Features>, Sittings<'a>) {
    let mut rest = sittings.clone();
    let has_others = sittings.iter().flatten().count() > 1;
    let walk = rest.last_mut().filter(|_| has_others).and_then(Vec::pop);
    rest.retain(|walks| !walks.is_empty());
    (walk, rest)
}
