//! Fitting one cue's model to a site. The prior counts as a few people and walks, which the site's own soon outweigh.

use nalgebra::{DMatrix, DVector};

use super::algebra::{Eigen, columns, excess, scatter, whitener};
use super::maths::probability;
use super::model::{Centre, Levels, Model, Observation, Return, robust_weight};

/// How many of a site's own walks, people and returns on another day the prior's covariances count as.
const PRIOR_WALKS: f64 = 15.0;
const PRIOR_PEOPLE: f64 = 25.0;
const PRIOR_RETURNS: f64 = 40.0;
/// The variation between days is fitted in this many rounds, to at most this many subjects.
const REFINEMENTS: usize = 3;
const MOST_RETURNERS: usize = 300;
/// One number is learnt sooner than a matrix. So the prior's covariances are first scaled to the site's: that between
/// walks with this much resistance for each root of a dimension, and that between people by a factor whose logarithm is
/// expected to have this deviation.
const WALK_SCALE_RESISTANCE: f64 = 4.0;
const PEOPLE_SCALE_DEVIATION: f64 = 0.5;
/// The simulator's mean person counts as at most this many of a site's own, and as this many while there are none.
const CENTRE_PEOPLE: f64 = 3.0;
const UNCHECKED_CENTRE_PEOPLE: f64 = 1.0;
/// The first of those is believed as firmly as if this many values had borne it out.
const CENTRE_RESISTANCE: f64 = 3.0;

/// What a gallery's walks say about one cue.
pub struct SiteWalks {
    /// Each subject's sittings, best first. One who never showed the cue has none.
    pub subjects: Vec<Vec<Observation>>,
    /// The sum of the squares of walks about their sittings' means, and its degrees of freedom.
    pub within: DMatrix<f64>,
    pub within_freedom: f64,
}

impl SiteWalks {
    /// The model of a site at which each subject has only their first sitting.
    pub fn levels_and_centre(&self, prior: &Levels) -> (Levels, Centre) {
        let size = prior.walk.nrows();
        let firsts = || self.subjects.iter().filter_map(|sittings| sittings.first());
        let mut means = columns(size, firsts().map(|sitting| sitting.values.clone().cast()));
        if means.is_empty() {
            return (prior.clone(), Centre { values: DVector::zeros(size), people: UNCHECKED_CENTRE_PEOPLE });
        }
        let (people, mean) = (means.ncols() as f64, means.column_mean());
        means.column_iter_mut().for_each(|mut column| column -= &mean);
        let walk = self.walk(&prior.walk);
        let noise = &walk * (firsts().map(|sitting| 1.0 / sitting.walks as f64).sum::<f64>() / people);

        // One sitting each shows only the sum of two levels.
        let expected = &prior.person + &prior.sitting;
        let between = scatter(&means);
        let scaled = &expected * likeliest_scale(&expected, &noise, &between, people - 1.0) + &noise;
        let both = excess(&((between + scaled * PRIOR_PEOPLE) / (people - 1.0 + PRIOR_PEOPLE)), &noise);
        // Where the site differs from the prior, its sittings may or may not differ in proportion.
        let stretch = stretch(&expected, &both);
        let sitting = (&stretch * &prior.sitting * stretch.transpose() + &prior.sitting) / 2.0;
        let everyday = columns(size, self.subjects.iter().filter_map(|sittings| rough_mean(sittings))).column_mean();
        let centre = centre(&everyday, people, expected + noise);
        (Levels { person: excess(&both, &sitting), sitting, walk }, centre)
    }

    fn walk(&self, prior: &DMatrix<f64>) -> DMatrix<f64> {
        let (whiten, size) = (whitener(prior.clone()), prior.nrows() as f64);
        let resistance = WALK_SCALE_RESISTANCE * size.sqrt();
        let scale =
            ((whiten.tr_mul(&self.within) * whiten).trace() + resistance) / (self.within_freedom * size + resistance);
        (&self.within + prior * scale * PRIOR_WALKS) / (self.within_freedom + PRIOR_WALKS)
    }

    /// `prior`, with the variation between days refined by how far subjects' later sittings lie from their earlier.
    pub fn refine(&self, prior: &Levels, centre: &Centre) -> Levels {
        let returners: Vec<_> =
            self.subjects.iter().filter(|sittings| sittings.len() > 1).take(MOST_RETURNERS).collect();
        let rounds = if returners.is_empty() { 0 } else { REFINEMENTS };
        (0..rounds).fold(prior.clone(), |levels, _| refine(&returners, &levels, prior, centre))
    }
}

/// One round of [`SiteWalks::refine`], which starts from `levels`.
fn refine(returners: &[&Vec<Observation>], levels: &Levels, prior: &Levels, centre: &Centre) -> Levels {
    let (model, size) = (Model::new(levels, centre), levels.walk.nrows());
    let (mut residuals, mut doubt, mut averaged, mut returns) = (Vec::new(), DVector::zeros(size), 0.0, 0.0);
    for sittings in returners {
        model.believe(sittings, |Return { sitting, values, beliefs, usable }| {
            let (usable, noise) = (f64::from(usable), f64::from(sitting.quality.noise));
            let residual = DVector::from_fn(size, |axis, _| f64::from(values[axis] - beliefs[axis].mean[0]));
            let variance = DVector::from_fn(size, |axis, _| f64::from(beliefs[axis].variance[0]));
            let distance = residual.component_mul(&residual).component_div(&variance.add_scalar(noise)).sum();
            residuals.push(residual * (usable * robust_weight(distance, size) / noise).sqrt());
            doubt += variance * usable / noise;
            averaged += usable * (1.0 - 1.0 / sitting.walks as f64);
            returns += usable;
        });
    }
    // A residual holds a sitting, a share of a walk, and the doubt that was left about the person.
    let back = (&levels.sitting + &levels.walk) * model.axes().transpose().cast();
    let seen = &back * (scatter(&columns(size, residuals)) - DMatrix::from_diagonal(&doubt)) * back.transpose();
    let both =
        (seen + &levels.walk * averaged + (&prior.sitting + &prior.walk) * PRIOR_RETURNS) / (returns + PRIOR_RETURNS);
    let sitting = excess(&both, &levels.walk);
    Levels { person: excess(&(&prior.person + &prior.sitting), &sitting), sitting, walk: prior.walk.clone() }
}

/// The mean of one subject's sittings, by how far each is to be trusted.
fn rough_mean(sittings: &[Observation]) -> Option<DVector<f64>> {
    let trust =
        |sitting: &Observation| probability(sitting.quality.usable_log_odds).max(f32::EPSILON) / sitting.quality.noise;
    let sum = sittings.iter().map(|sitting| &sitting.values * trust(sitting)).reduce(|sum, values| sum + values)?;
    Some((sum / sittings.iter().map(trust).sum::<f32>()).cast())
}

/// The factor on `expected` that, with `noise`, best explains a `scatter` with these degrees of freedom.
fn likeliest_scale(expected: &DMatrix<f64>, noise: &DMatrix<f64>, scatter: &DMatrix<f64>, freedom: f64) -> f64 {
    let Eigen { values, vectors } = Eigen::relative(expected, noise);
    let squares = (vectors.tr_mul(scatter) * vectors).diagonal();
    let cost = |log_scale: f64| {
        let variances = (&values * log_scale.exp()).add_scalar(1.0);
        let misfit = variances.zip_map(&squares, |variance, square| freedom * variance.ln() + square / variance);
        misfit.sum() + (log_scale / PEOPLE_SCALE_DEVIATION).powi(2)
    };
    let tried = (-30..=15).map(|tenths| f64::from(tenths) / 10.0).map(|log_scale| (cost(log_scale), log_scale));
    tried.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(1.0, |best| best.1.exp())
}

/// The map `M`, with no needless turn, for which `M · from · Mᵀ` is `to`.
fn stretch(from: &DMatrix<f64>, to: &DMatrix<f64>) -> DMatrix<f64> {
    let Eigen { values, vectors } = Eigen::relative(to, from);
    from * &vectors * DMatrix::from_diagonal(&values.map(f64::sqrt)) * vectors.transpose()
}

/// Between the site's `mean` and the simulator's, which is zero.
///
/// Beside a centre that is not their own, all of a site's people would look rare, and so alike. So the farther the
/// site's mean lies from the simulator's, the less that counts (James and Stein, 1961).
fn centre(mean: &DVector<f64>, people: f64, spread: DMatrix<f64>) -> Centre {
    let distance = whitener(spread).tr_mul(mean).norm_squared();
    let usual = people.recip() + CENTRE_PEOPLE.recip();
    let apart = (distance + CENTRE_RESISTANCE * usual) / (mean.len() as f64 + CENTRE_RESISTANCE) - people.recip();
    let counted = people + apart.max(CENTRE_PEOPLE.recip()).recip();
    Centre { values: mean * people / counted, people: counted }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::recognition::model::tests::{draw, levels, seen};

    /// Each person has two walks in each sitting.
    fn site(truth: &Levels, people: usize, sittings: usize, offset: f64) -> SiteWalks {
        let (random, mut within) = (&mut ChaCha8Rng::seed_from_u64(1), DMatrix::zeros(2, 2));
        let mut subject = |_| {
            let person = draw(&truth.person, random).add_scalar(offset);
            let mut sitting = |_| {
                let [first, second] = [(); 2].map(|()| draw(&truth.walk, random));
                within += (&first - &second) * (&first - &second).transpose() / 2.0;
                seen(&(&person + draw(&truth.sitting, random) + (first + second) / 2.0), 2)
            };
            (0..sittings).map(&mut sitting).collect()
        };
        let subjects = (0..people).map(&mut subject).collect();
        SiteWalks { subjects, within, within_freedom: (people * sittings) as f64 }
    }

    fn ratio(found: &DMatrix<f64>, truth: &DMatrix<f64>) -> f64 {
        found.trace() / truth.trace()
    }

    #[test]
    fn a_large_site_is_fitted_by_its_own_walks() {
        let truth = Levels { person: levels().person / 3.0, walk: levels().walk * 4.0, ..levels() };
        let (found, centre) = site(&truth, 600, 1, 5.0).levels_and_centre(&levels());
        assert!((ratio(&found.walk, &truth.walk) - 1.0).abs() < 0.1);
        assert!((ratio(&(found.person + found.sitting), &(truth.person + truth.sitting)) - 1.0).abs() < 0.15);
        assert!(centre.values.add_scalar(-5.0).amax() < 0.25);
    }

    #[test]
    fn only_walks_on_several_days_show_how_much_days_differ() {
        for factor in [0.3, 3.0] {
            let truth = Levels { sitting: levels().sitting * factor, ..levels() };
            let fit = |sittings| {
                let site = site(&truth, 200, sittings, 0.0);
                let (levels, centre) = site.levels_and_centre(&levels());
                ratio(&site.refine(&levels, &centre).sitting, &truth.sitting).ln().abs()
            };
            assert!(fit(5) < fit(1) / 2.0, "{factor}: {} {}", fit(5), fit(1));
        }
    }

    #[test]
    fn a_small_site_leans_on_the_simulators_mean_only_if_it_is_near() {
        let counted = |offset| site(&levels(), 2, 1, offset).levels_and_centre(&levels()).1.people - 2.0;
        assert!(counted(0.0) > 2.0 && counted(20.0) < 0.1, "{} {}", counted(0.0), counted(20.0));
    }
}
