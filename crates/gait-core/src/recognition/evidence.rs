//! The fused method's score: the log of how much likelier a walk is from a subject than from a stranger.
//!
//! For each [occasion](Occasion) it is a weighted sum over the cues' [models](super::model), with weights and an offset
//! from logistic regression (Brümmer and others, IEEE TASLP 2007). The occasions' likelihoods are then added.

use multiversion::multiversion;
use nalgebra::{DVector, DVectorView};
use rayon::prelude::*;

use super::adaptation::SiteWalks;
use super::algebra::{columns, scatter};
use super::cues::CUES;
use super::features::Features;
use super::maths::softplus;
use super::model::{Belief, CueProbe, Model, Observation};
use super::prior::{Occasion, Prior};
use super::signs::{SignFactors, regressors};
use super::sittings::Sittings;

/// This many subjects are scored at once, one in each lane of a vector.
const LANES: usize = 32;
/// The log-odds that a subject's probe is of their main sitting.
const SAME_SITTING_LOG_ODDS: f32 = -3.5;
/// The weights make true likelihood ratios of simulated people. For anyone else they claim too much, by about this.
const DISCOUNT: f32 = 0.75;
/// The better a subject is known, the more their scores rest on knowing how the site's people differ. So this is taken
/// off for each factor of e in their sittings, divided by the root of the gallery's size.
const SITTINGS_DOUBT: f32 = 2.2;
/// This many sittings are plenty to show how walks differ within one.
const MOST_SITTINGS: usize = 1000;
/// The simulator's usual signs count as those of this many of a site's own people.
const PRIOR_SIGN_PEOPLE: f32 = 2.0;

/// A gallery's models.
#[derive(Debug)]
pub struct Evidence {
    /// What each occasion's sum starts from.
    offset: f32,
    /// What is taken off each subject's score: see [`SITTINGS_DOUBT`].
    doubts: Vec<f32>,
    /// The signs of an ordinary walk at this site.
    usual_signs: Vec<f32>,
    terms: Vec<Term>,
}

/// One cue's part in one occasion's sum.
#[derive(Debug)]
struct Term {
    cue: usize,
    occasion: Occasion,
    weight: f32,
    signs: SignFactors,
    model: Model,
    /// For each block of subjects, each axis in turn.
    blocks: Vec<Belief<LANES>>,
}

/// What one cue says on one occasion.
pub struct Item {
    pub cue: usize,
    pub occasion: Occasion,
    weight: f32,
    pub evidence: f32,
}

/// A sitting's walks, and the regressors of their mean signs.
struct Sitting<'a> {
    walks: &'a [&'a Features],
    regressors: Vec<f32>,
}

impl Evidence {
    /// Fits each subject's sittings.
    pub fn fit(prior: &Prior, gallery: &[Sittings]) -> Self {
        let usual_signs = usual_signs(gallery.iter().filter_map(|sittings| sittings.first()));
        let gallery: Vec<_> = gallery.iter().map(|sittings| Sitting::all(sittings, &usual_signs)).collect();
        let cues = 0..CUES.len().min(prior.weights.len());
        let counts = |&(cue, occasion): &(usize, Occasion)| CUES[cue].is_lasting || occasion == Occasion::SameSitting;
        let terms: Vec<_> = cues.flat_map(|cue| Occasion::ALL.map(|occasion| (cue, occasion))).filter(counts).collect();
        // The empty gallery is fitted under a lock. Waiting on the pool there could take up a job that needs that lock.
        let terms = terms.into_par_iter().with_min_len(if gallery.is_empty() { usize::MAX } else { 1 });
        let terms = terms.map(|(cue, occasion)| Term::fit(cue, occasion, prior, &gallery));
        let doubts = gallery.iter().map(|sittings| doubt(sittings.len(), gallery.len())).collect();
        Self { offset: DISCOUNT * prior.offset, doubts, terms: terms.collect(), usual_signs }
    }

    /// The evidence that `probe` is each subject's.
    pub fn scores(&self, probe: &Features) -> Vec<f32> {
        self.scores_of(&[probe]).remove(0)
    }

    /// The same for a few probes, in one pass. A large gallery takes longer to fetch from memory than to score.
    pub fn scores_of(&self, probes: &[&Features]) -> Vec<Vec<f32>> {
        let probes: Vec<_> = probes.iter().map(|probe| self.probes(probe)).collect();
        let mut scores = vec![vec![0.0; self.doubts.len()]; probes.len()];
        for (block, first) in (0..self.doubts.len()).step_by(LANES).enumerate() {
            for (probe, scores) in probes.iter().zip(&mut scores) {
                let evidence = weigh(probe, block, self.offset);
                for ((score, doubt), evidence) in scores[first..].iter_mut().zip(&self.doubts[first..]).zip(evidence) {
                    *score = evidence - doubt;
                }
            }
        }
        scores
    }

    /// The evidence that `probe` is one subject's.
    pub fn score(&self, probe: &Features, subject: usize) -> f32 {
        weigh(&self.probes(probe), subject / LANES, self.offset)[subject % LANES] - self.doubts[subject]
    }

    /// The evidence that `probe` is by whoever made `sittings`, who need not be in the gallery.
    pub fn compare(&self, probe: &Features, sittings: &Sittings) -> f32 {
        let mut sums = [self.offset; 2];
        for Item { occasion, weight, evidence, .. } in self.itemise(probe, sittings) {
            sums[occasion as usize] += weight * evidence;
        }
        either(sums) - doubt(sittings.len(), self.doubts.len())
    }

    /// The parts of that.
    pub fn itemise(&self, probe: &Features, sittings: &Sittings) -> Vec<Item> {
        let sittings = Sitting::all(sittings, &self.usual_signs);
        let item = |(term, probe): (&Term, CueProbe)| {
            let &Term { cue, occasion, weight, .. } = term;
            let [evidence] =
                probe.evidence(&term.model.believe(&observe(cue, occasion, &term.signs, &sittings), |_| ()));
            Item { cue, occasion, weight, evidence }
        };
        self.probes(probe).into_iter().map(item).collect()
    }

    /// A walk as each term sees it, unless its cue was hidden.
    fn probes(&self, probe: &Features) -> Vec<(&Term, CueProbe)> {
        let walks = &[probe];
        let sitting = Sitting { walks, regressors: regressors(&probe.signs, &self.usual_signs) };
        let seen = self.terms.iter().filter_map(|term| Some((term, sitting.observe(term.cue, &term.signs)?)));
        seen.map(|(term, observation)| (term, term.model.probe(&observation))).collect()
    }
}

impl Term {
    fn fit(cue: usize, occasion: Occasion, prior: &Prior, gallery: &[Vec<Sitting>]) -> Self {
        let (weight, prior) = (DISCOUNT * prior.weights[cue], &prior.terms(occasion)[cue]);
        let levels = prior.levels();
        let size = levels.walk.nrows();
        let residuals: Vec<_> =
            gallery.iter().flatten().take(MOST_SITTINGS).map(|sitting| sitting.residuals(cue)).collect();
        let site = SiteWalks {
            subjects: gallery.iter().map(|sittings| observe(cue, occasion, &prior.signs, sittings)).collect(),
            within_freedom: residuals.iter().map(|walks| walks.len().saturating_sub(1)).sum::<usize>() as f64,
            within: scatter(&columns(size, residuals.into_iter().flatten())),
        };
        let (levels, centre) = site.levels_and_centre(&levels);
        let model = Model::new(&site.refine(&levels, &centre), &centre);
        let mut blocks =
            vec![Belief { mean: [0.0; LANES], variance: [0.0; LANES] }; gallery.len().div_ceil(LANES) * size];
        for (subject, sittings) in site.subjects.iter().enumerate() {
            for (block, belief) in blocks[subject / LANES * size..].iter_mut().zip(model.believe(sittings, |_| ())) {
                block.mean[subject % LANES] = belief.mean[0];
                block.variance[subject % LANES] = belief.variance[0];
            }
        }
        Self { cue, occasion, weight, signs: prior.signs.clone(), model, blocks }
    }
}

/// One cue of the sittings that bear on an occasion.
fn observe(cue: usize, occasion: Occasion, signs: &SignFactors, sittings: &[Sitting]) -> Vec<Observation> {
    let count = if occasion == Occasion::SameSitting { 1 } else { sittings.len() };
    sittings.iter().take(count).filter_map(|sitting| sitting.observe(cue, signs)).collect()
}

impl<'a> Sitting<'a> {
    fn all(sittings: &'a Sittings, usual_signs: &[f32]) -> Vec<Self> {
        sittings.iter().map(|walks| Self { walks, regressors: regressors(&mean_signs(walks), usual_signs) }).collect()
    }

    fn values(&self, cue: usize) -> impl Iterator<Item = DVectorView<'a, f32>> + Clone {
        self.walks.iter().filter_map(move |walk| walk.cue(cue)).map(DVectorView::from)
    }

    fn mean(&self, cue: usize) -> Option<DVector<f32>> {
        let mut values = self.values(cue);
        let (count, first) = (values.clone().count(), values.next()?);
        Some(values.fold(first.into_owned(), |sum, values| sum + values) / count as f32)
    }

    fn observe(&self, cue: usize, signs: &SignFactors) -> Option<Observation> {
        let quality = signs.quality(&self.regressors);
        Some(Observation { values: self.mean(cue)?, walks: self.values(cue).count(), quality })
    }

    fn residuals(&self, cue: usize) -> Vec<DVector<f64>> {
        self.mean(cue).map_or_else(Vec::new, |mean| self.values(cue).map(|values| (values - &mean).cast()).collect())
    }
}

/// The signs of an ordinary walk at a site whose subjects have these main sittings.
pub fn usual_signs<'a>(sittings: impl Iterator<Item = impl AsRef<[&'a Features]>>) -> Vec<f32> {
    let means: Vec<_> = sittings.map(|walks| mean_signs(walks.as_ref())).collect();
    let usual = |sign| means.iter().map(|signs| signs[sign]).sum::<f32>() / (means.len() as f32 + PRIOR_SIGN_PEOPLE);
    (0..means.first().map_or(0, Vec::len)).map(|sign: usize| usual(sign)).collect()
}

fn doubt(sittings: usize, subjects: usize) -> f32 {
    SITTINGS_DOUBT * (sittings.max(1) as f32).ln() / (subjects.max(1) as f32).sqrt()
}

fn mean_signs(walks: &[&Features]) -> Vec<f32> {
    let mean = |sign: usize| walks.iter().map(|walk| walk.signs[sign]).sum::<f32>() / walks.len() as f32;
    (0..walks[0].signs.len()).map(mean).collect()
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

#[multiversion(targets = "simd")]
fn weigh(probes: &[(&Term, CueProbe)], block: usize, offset: f32) -> [f32; LANES] {
    let mut sums = [[offset; LANES]; 2];
    for (term, probe) in probes {
        let evidence = probe.evidence(&term.blocks[block * probe.values.len()..]);
        sums[term.occasion as usize]
            .iter_mut()
            .zip(evidence)
            .for_each(|(sum, evidence)| *sum += term.weight * evidence);
    }
    std::array::from_fn(|lane| either([sums[0][lane], sums[1][lane]]))
}

/// The evidence for a probe that may be of either occasion.
#[inline(always)]
fn either([another_day, same_sitting]: [f32; 2]) -> f32 {
    another_day + softplus(SAME_SITTING_LOG_ODDS + same_sitting - another_day) - softplus(SAME_SITTING_LOG_ODDS)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recognition::prior::tests::arbitrary_features;

    #[test]
    fn each_subject_scores_best_as_themselves_across_blocks_and_one_who_showed_nothing_matches_no_one() {
        let mut people: Vec<_> = (0..2 * LANES as u64 + 3).map(arbitrary_features).collect();
        people[LANES] = Features::new(people[0].cues().map(|_| None::<Vec<f32>>), people[0].signs.clone());
        let gallery: Vec<_> =
            people.iter().zip([1, 2].iter().cycle()).map(|(walk, &days)| vec![vec![walk]; days]).collect();
        let evidence = Evidence::fit(Prior::shipped(), &gallery);
        for (person, scores) in evidence.scores_of(&people.iter().collect::<Vec<_>>()).iter().enumerate() {
            assert!(scores.len() == people.len() && scores[LANES] < 0.1);
            assert_eq!(scores[person], evidence.score(&people[person], person));
            assert!((scores[person] - evidence.compare(&people[person], &gallery[person])).abs() < 1e-2);
            assert!(person == LANES || best(scores, 1) == [person]);
        }
    }
}
