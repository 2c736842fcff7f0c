//! One cue's covariances on one occasion, and what spoils it.
//!
//! No walk is labelled as spoilt. Expectation and maximisation take a cue to have been usable so far as it bears out
//! the enrolment, and learn which signs foretell that.

use nalgebra::{DMatrix, DVector};

use super::Site;
use super::regression::{least_squares, newton_step, probabilities, weighted_scatter};
use crate::recognition::algebra::{columns, excess, scatter, whitener, widen};
use crate::recognition::evidence::usual_signs;
use crate::recognition::model::{Centre, CueQuality, Levels, Model, Observation, robust_weight};
use crate::recognition::prior::{Occasion, StoredMatrix, TermPrior};
use crate::recognition::signs::{SignFactors, regressors};

/// Rounds of expectation and maximisation, of reweighting for a robust covariance, and of Newton's method.
const ROUNDS: usize = 3;
const REWEIGHTINGS: usize = 6;
const NEWTON_STEPS: usize = 8;
/// The log-odds that a cue is usable, before anything is learnt.
const FIRST_LOG_ODDS: f64 = 2.0;
/// The penalties on the square of each sign's factors, for each walk.
const USABLE_RIDGE: f64 = 1e-3;
const NOISE_RIDGE: f64 = 0.02;
/// Added to a squared change, so that a lucky one does not have a logarithm far below the rest.
const LEAST_SQUARE: f64 = 0.3;

/// One cue of everyone's walks, less the mean of their site.
#[derive(Default)]
struct CueWalks {
    /// For each person: the mean of their enrolment, its two walks' difference over √2, and its regressors.
    means: Vec<DVector<f64>>,
    repeats: Vec<DVector<f64>>,
    plain_signs: Vec<DVector<f64>>,
    /// For each probe: whose it is, its values and its regressors.
    owners: Vec<usize>,
    probes: Vec<DVector<f64>>,
    signs: Vec<DVector<f64>>,
}

impl CueWalks {
    fn add(&mut self, site: &Site, cue: usize, occasion: Occasion) {
        let shown = site.iter().filter_map(|person| {
            let [first, second] = person.enrolment.each_ref().map(|walk| walk.cue(cue).map(widen));
            Some((first?, second?, person))
        });
        let shown: Vec<_> = shown.collect();
        let shares = shown.iter().map(|(first, second, _)| (first + second) / (2.0 * shown.len() as f64));
        let Some(centre) = shares.reduce(|sum, share| sum + share) else { return };
        let usual = usual_signs(site.iter().map(|person| person.enrolment.each_ref()));
        for (first, second, person) in &shown {
            for (walk, values) in person.probes(occasion).iter().filter_map(|walk| Some((walk, walk.cue(cue)?))) {
                self.owners.push(self.means.len());
                self.probes.push(widen(values) - &centre);
                self.signs.push(widen(&regressors(&walk.signs, &usual)));
            }
            self.means.push((first + second) / 2.0 - &centre);
            self.repeats.push((first - second) / 2f64.sqrt());
            self.plain_signs.push(widen(&regressors(&person.enrolment[0].signs, &usual)));
        }
    }

    /// Each probe's log-likelihood ratio as its owner's, if it is usable.
    fn log_ratios(&self, levels: &Levels, noise: &DVector<f64>) -> DVector<f64> {
        let centre = Centre { values: DVector::zeros(levels.walk.nrows()), people: f64::INFINITY };
        let model = Model::new(levels, &centre);
        let usable = |values: &DVector<f64>, walks, noise: f64| {
            let quality = CueQuality { noise: noise as f32, usable_log_odds: f32::MAX };
            Observation { values: values.clone().cast(), walks, quality }
        };
        DVector::from_fn(self.probes.len(), |at, _| {
            let beliefs = model.believe(&[usable(&self.means[self.owners[at]], 2, 1.0)], |_| ());
            model.probe(&usable(&self.probes[at], 1, noise[at])).log_ratio(&beliefs)[0].into()
        })
    }
}

pub fn learn(cue: usize, occasion: Occasion, sites: &[Site]) -> TermPrior {
    let mut walks = CueWalks::default();
    sites.iter().for_each(|site| walks.add(site, cue, occasion));
    let matrix = |vectors: &[DVector<f64>]| DMatrix::from_columns(vectors);
    let walk = robust_covariance(&matrix(&walks.repeats), &DVector::repeat(walks.repeats.len(), 1.0));
    let both = excess(&(scatter(&matrix(&walks.means)) / (walks.means.len() - sites.len()) as f64), &(&walk / 2.0));
    let changes = walks.probes.iter().zip(&walks.owners).map(|(probe, &owner)| probe - &walks.means[owner]);
    let (changes, signs) = (columns(walk.nrows(), changes), matrix(&walks.signs));
    let spread = |noise: &DVector<f64>, usable: &DVector<f64>| {
        robust_covariance(&changes.map_with_location(|_, at, change| change / noise[at].sqrt()), usable)
    };

    let mut usable = DVector::repeat(changes.ncols(), 1.0);
    let mut noise = usable.clone();
    let mut usable_factors = DVector::from_fn(signs.nrows(), |row, _| if row == 0 { FIRST_LOG_ODDS } else { 0.0 });
    let mut noise_factors = DVector::zeros(signs.nrows());
    let mut levels = Levels { person: both.clone(), sitting: walk.clone(), walk };
    for _ in 0..ROUNDS {
        noise_factors = fit_noise(&signs, &(whitener(spread(&noise, &usable)).transpose() * &changes), &usable);
        noise_factors[0] -= matrix(&walks.plain_signs).tr_mul(&noise_factors).mean();
        noise = signs.tr_mul(&noise_factors).map(f64::exp);
        // A change holds two sittings, the probe's walk and half a walk of the enrolment's.
        levels.sitting = excess(&spread(&noise, &usable), &(&levels.walk * 1.5)) / 2.0;
        levels.person = excess(&both, &levels.sitting);
        usable = fit_usable(&mut usable_factors, &signs, &walks.log_ratios(&levels, &noise));
    }
    TermPrior {
        covariances: [&levels.person, &levels.sitting, &levels.walk].map(StoredMatrix::new),
        signs: SignFactors { noise: noise_factors.cast().data.into(), usable: usable_factors.cast().data.into() },
    }
}

/// The scale matrix of a t distribution about zero, from columns with these weights.
fn robust_covariance(columns: &DMatrix<f64>, weights: &DVector<f64>) -> DMatrix<f64> {
    let weighted = |weights: &DVector<f64>| weighted_scatter(columns, weights) / weights.sum();
    (0..REWEIGHTINGS).fold(weighted(weights), |scale, _| {
        let whitened = whitener(scale).transpose() * columns;
        let robust = |at: usize| robust_weight(whitened.column(at).norm_squared(), columns.nrows());
        weighted(&weights.map_with_location(|at, _, weight| weight * robust(at)))
    })
}

/// Regresses the logarithm of the square of each whitened change on its signs.
fn fit_noise(signs: &DMatrix<f64>, changes: &DMatrix<f64>, weights: &DVector<f64>) -> DVector<f64> {
    let log_square = |at, _| ((changes.column(at).norm_squared() + LEAST_SQUARE) / changes.nrows() as f64).ln();
    least_squares(signs, &DVector::from_fn(changes.ncols(), log_square), weights, &penalty(signs, NOISE_RIDGE))
}

/// Moves the signs' `factors` towards the likeliest, and gives the probability that each walk's cue was usable.
fn fit_usable(factors: &mut DVector<f64>, signs: &DMatrix<f64>, log_ratios: &DVector<f64>) -> DVector<f64> {
    let usable = |factors: &DVector<f64>| probabilities(&(signs.tr_mul(factors) + log_ratios));
    let (weights, penalty) = (DVector::repeat(signs.ncols(), 1.0), penalty(signs, USABLE_RIDGE));
    for _ in 0..NEWTON_STEPS {
        newton_step(factors, signs, &usable(factors), &weights, &penalty);
    }
    usable(factors)
}

/// It all but spares the constant.
fn penalty(signs: &DMatrix<f64>, ridge: f64) -> DMatrix<f64> {
    let mut penalty = DMatrix::identity(signs.nrows(), signs.nrows()) * ridge * signs.ncols() as f64;
    penalty[(0, 0)] = 1.0;
    penalty
}
