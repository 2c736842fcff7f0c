//! One cue's model: how likely a walk is from a given subject, and from a stranger.
//!
//! It is probabilistic linear discriminant analysis (Ioffe, ECCV 2006; Prince and Elder, ICCV 2007) with a third level
//! for the sitting, and with heavy tails (Kenny, Odyssey 2010). The values `x` of a cue in one walk are
//!
//! ```text
//! x = centre + person + √s · (sitting + walk),    person ~ N(0, P),  sitting ~ N(0, S),  walk ~ N(0, W)
//! ```
//!
//! Walks of one sitting share its term, so that four of them say less than four on different days. A walk's own
//! [signs](super::signs) give `s`, which is one for a plain walk, and the probability `u` that the cue is usable at all.
//! All the rest is along the axes on which `S + W` is the identity and `P` is diagonal. `W` is taken to be so too.
//!
//! **A subject.** On each axis the belief about `person` starts as `N(0, P)`. A sitting of `n` walks with mean `x̄` adds
//! `r / (s · (S + W / n))` to its precision, and `x̄` times that to its mean times its precision. `r` is the probability
//! that the sitting's cue was usable, given both its `u` and the sittings before it.
//!
//! **A probe.** With the belief `N(m, v)`, their next sitting's walk has mean `m` and variance `v + s`, and a
//! stranger's has mean 0 and variance `P + s`. Doubt about the centre widens both. They are taken as Student's t with
//! `ν` degrees of freedom in `d` dimensions, so with `D²` the squared Mahalanobis distance under each,
//!
//! ```text
//! L = ½ Σ ln((P + s) / (v + s)) + (ν + d) / 2 · (ln(ν + D²_stranger) − ln(ν + D²_subject))
//! ```
//!
//! **A spoilt cue** says nothing, so the evidence is `ln(u · exp L + 1 − u)`. No one cue can veto a walk.

use nalgebra::{DMatrix, DVector};

use super::algebra::Eigen;
use super::maths::{ln, probability, softplus};

/// `ν`. Fewer give heavier tails.
pub const FREEDOM: f32 = 12.0;

/// The covariances of a cue's three levels.
#[derive(Debug, Clone, PartialEq)]
pub struct Levels {
    pub person: DMatrix<f64>,
    pub sitting: DMatrix<f64>,
    pub walk: DMatrix<f64>,
}

/// Where a population's mean lies.
#[derive(Debug, Clone)]
pub struct Centre {
    pub values: DVector<f64>,
    /// It is as certain as the mean of this many people.
    pub people: f64,
}

/// One cue of one sitting, or of a single walk.
#[derive(Debug, Clone)]
pub struct Observation {
    /// The mean of its walks.
    pub values: DVector<f32>,
    pub walks: usize,
    pub quality: CueQuality,
}

/// What a walk's signs say of one of its cues.
#[derive(Debug, Clone, Copy)]
pub struct CueQuality {
    /// `s`.
    pub noise: f32,
    /// The log-odds of `u`.
    pub usable_log_odds: f32,
}

/// One cue's model, on its own axes.
#[derive(Debug)]
pub struct Model {
    centre: DVector<f32>,
    /// An axis in each row.
    axes: DMatrix<f32>,
    /// The diagonal of `P`.
    person: DVector<f32>,
    /// The diagonal of `W`. That of `S` is one less this.
    walk: DVector<f32>,
    centre_variance: DVector<f32>,
}

/// What is believed of `N` subjects on one axis, side by side so that they can be scored at once.
#[derive(Debug, Clone, Copy)]
pub struct Belief<const N: usize = 1> {
    /// `m`.
    pub mean: [f32; N],
    /// `v`, with the doubt about the centre.
    pub variance: [f32; N],
}

/// One cue of a probe, on the model's axes.
#[derive(Debug, Clone)]
pub struct CueProbe {
    pub values: DVector<f32>,
    quality: CueQuality,
    /// `P + s`, with the doubt about the centre.
    background_variance: DVector<f32>,
    /// `ln(ν + D²_stranger)`.
    log_background_distance: f32,
}

/// A later sitting, as it is taken in.
pub struct Return<'a> {
    pub sitting: &'a Observation,
    /// Its mean, on the model's axes.
    pub values: &'a DVector<f32>,
    /// What was believed before it.
    pub beliefs: &'a [Belief],
    /// `r`.
    pub usable: f32,
}

impl Model {
    pub fn new(levels: &Levels, centre: &Centre) -> Self {
        let Eigen { values, vectors } = Eigen::relative(&levels.person, &(&levels.sitting + &levels.walk));
        let person = values.cast::<f32>();
        Self {
            centre: centre.values.clone().cast(),
            axes: vectors.transpose().cast(),
            walk: (vectors.tr_mul(&levels.walk) * &vectors).diagonal().cast(),
            centre_variance: person.add_scalar(1.0) / centre.people as f32,
            person,
        }
    }

    /// The axes, one in each row.
    pub fn axes(&self) -> &DMatrix<f32> {
        &self.axes
    }

    pub fn probe(&self, Observation { values, quality, .. }: &Observation) -> CueProbe {
        let values = &self.axes * (values - &self.centre);
        let background_variance = (&self.person + &self.centre_variance).add_scalar(quality.noise);
        let distance =
            values.zip_fold(&background_variance, 0.0, |sum, value, variance| sum + value * value / variance);
        CueProbe { values, quality: *quality, background_variance, log_background_distance: ln(FREEDOM + distance) }
    }

    /// Takes in a subject's sittings in turn. `watch` is shown each after the first.
    pub fn believe(&self, sittings: &[Observation], mut watch: impl FnMut(Return)) -> Vec<Belief> {
        let mut precision = self.person.map(f32::recip);
        let mut weighted = DVector::zeros(precision.len());
        for (number, sitting) in sittings.iter().enumerate() {
            let (probe, CueQuality { noise, usable_log_odds }) = (self.probe(sitting), sitting.quality);
            let mut usable = probability(usable_log_odds);
            if number > 0 {
                let beliefs = &self.beliefs(&precision, &weighted);
                usable = probability(usable_log_odds + probe.log_ratio(beliefs)[0]);
                watch(Return { sitting, values: &probe.values, beliefs, usable });
            }
            let gain = self.walk.map(|walk| usable / (noise * (1.0 - walk + walk / sitting.walks as f32)));
            weighted += gain.component_mul(&probe.values);
            precision += gain;
        }
        self.beliefs(&precision, &weighted)
    }

    fn beliefs(&self, precision: &DVector<f32>, weighted: &DVector<f32>) -> Vec<Belief> {
        let belief = |axis: usize| {
            let variance = precision[axis].recip();
            // The share of the mean that rests on the centre, and not on the subject's own walks.
            let borrowed = variance / self.person[axis];
            Belief {
                mean: [weighted[axis] * variance],
                variance: [variance + borrowed * borrowed * self.centre_variance[axis]],
            }
        };
        (0..precision.len()).map(belief).collect()
    }
}

impl CueProbe {
    /// `L`.
    #[inline(always)]
    pub fn log_ratio<const N: usize>(&self, beliefs: &[Belief<N>]) -> [f32; N] {
        let (mut distances, mut determinant_ratios) = ([0.0; N], [1.0; N]);
        let axes = self.values.as_slice().iter().zip(self.background_variance.as_slice());
        for ((value, background_variance), Belief { mean, variance }) in axes.zip(beliefs) {
            for lane in 0..N {
                let precision = (variance[lane] + self.quality.noise).recip();
                distances[lane] += (value - mean[lane]) * (value - mean[lane]) * precision;
                determinant_ratios[lane] *= background_variance * precision;
            }
        }
        let power = (FREEDOM + self.values.len() as f32) / 2.0;
        let mut log_ratios = [0.0; N];
        for lane in 0..N {
            let log_distance_ratio = self.log_background_distance - ln(FREEDOM + distances[lane]);
            log_ratios[lane] = ln(determinant_ratios[lane]) / 2.0 + power * log_distance_ratio;
        }
        log_ratios
    }

    /// `ln(u · exp L + 1 − u)`.
    #[inline(always)]
    pub fn evidence<const N: usize>(&self, beliefs: &[Belief<N>]) -> [f32; N] {
        let (log_odds, mut evidence) = (self.quality.usable_log_odds, self.log_ratio(beliefs));
        let unseen = softplus(log_odds);
        evidence.iter_mut().for_each(|log_ratio| *log_ratio = softplus(log_odds + *log_ratio) - unseen);
        evidence
    }
}

/// The weight of a residual at this squared distance in the estimate of a t distribution's scale.
pub fn robust_weight(distance: f64, size: usize) -> f64 {
    (f64::from(FREEDOM) + size as f64) / (f64::from(FREEDOM) + distance)
}

#[cfg(test)]
pub(super) mod tests {
    use rand::SeedableRng;
    use rand_chacha::ChaCha8Rng;
    use rand_distr::{ChiSquared, Distribution, StandardNormal};

    use super::*;

    const PLAIN: CueQuality = CueQuality { noise: 1.0, usable_log_odds: 4.0 };

    fn square(rows: [f64; 4]) -> DMatrix<f64> {
        DMatrix::from_row_slice(2, 2, &rows)
    }

    pub fn levels() -> Levels {
        Levels {
            person: square([9.0, 2.0, 2.0, 4.0]),
            sitting: square([0.6, 0.1, 0.1, 0.4]),
            walk: square([0.3, 0.0, 0.0, 0.5]),
        }
    }

    pub fn draw(covariance: &DMatrix<f64>, random: &mut ChaCha8Rng) -> DVector<f64> {
        covariance.clone().cholesky().unwrap().l() * DVector::from_fn(2, |_, _| StandardNormal.sample(random))
    }

    pub fn seen(values: &DVector<f64>, walks: usize) -> Observation {
        Observation { values: values.clone().cast(), walks, quality: PLAIN }
    }

    fn at(x: f64, y: f64, walks: usize) -> Observation {
        seen(&DVector::from_vec(vec![x, y]), walks)
    }

    fn model(levels: &Levels) -> Model {
        Model::new(levels, &Centre { values: DVector::zeros(2), people: f64::INFINITY })
    }

    fn evidence(model: &Model, sittings: &[Observation], probe: &Observation) -> f32 {
        model.probe(probe).evidence(&model.believe(sittings, |_| ()))[0]
    }

    #[test]
    fn four_days_say_more_than_any_number_of_walks_on_one() {
        let variance = |sittings: &[Observation]| model(&levels()).believe(sittings, |_| ())[0].variance[0];
        let [one, four, many] = [1, 4, 1000].map(|walks| variance(&[at(3.0, 1.0, walks)]));
        let days = variance(&vec![at(3.0, 1.0, 1); 4]);
        assert!(one > four && four > many && many > 1.5 * days, "{one} {four} {many} {days}");
    }

    #[test]
    fn a_strangers_likelihood_ratio_averages_one_however_noisy_the_walk_or_well_known_the_subject() {
        let (levels, mut random) = (levels(), ChaCha8Rng::seed_from_u64(1));
        let (model, freedom) = (model(&levels), f64::from(FREEDOM));
        for (sittings, noise) in [(1, 1.0), (6, 1.0), (1, 5.0)] {
            let beliefs = model.believe(&vec![at(2.0, -1.0, 2); sittings], |_| ());
            let spread = &levels.person + (&levels.sitting + &levels.walk) * f64::from(noise);
            let mut ratio = || {
                let tail = (freedom / ChiSquared::new(freedom).unwrap().sample(&mut random)).sqrt();
                let probe = Observation {
                    quality: CueQuality { noise, ..PLAIN },
                    ..seen(&(draw(&spread, &mut random) * tail), 1)
                };
                model.probe(&probe).evidence(&beliefs)[0].exp()
            };
            let mean = (0..20_000).map(|_| ratio()).sum::<f32>() / 20_000.0;
            assert!((mean - 1.0).abs() < 0.04, "{sittings} {noise}: {mean}");
        }
    }

    #[test]
    fn evidence_does_not_depend_on_the_units_or_mixture_of_the_values() {
        let (plain, change) = (levels(), square([1000.0, 300.0, -2.0, 0.5]));
        let changed = |covariance: &DMatrix<f64>| &change * covariance * change.transpose();
        let mixed =
            Levels { person: changed(&plain.person), sitting: changed(&plain.sitting), walk: changed(&plain.walk) };
        let mix = |walk: Observation| seen(&(&change * walk.values.cast()), walk.walks);
        let before = evidence(&model(&plain), &[at(3.0, 1.0, 4)], &at(2.5, 1.5, 1));
        let after = evidence(&model(&mixed), &[mix(at(3.0, 1.0, 4))], &mix(at(2.5, 1.5, 1)));
        assert!(before > 1.0 && (before - after).abs() < 1e-2, "{before} {after}");
    }

    #[test]
    fn no_cue_can_veto_and_one_that_is_spoilt_noisy_or_never_enrolled_says_nothing() {
        let (model, subject) = (model(&levels()), [at(3.0, 1.0, 4)]);
        let of = |probe: Observation, quality| evidence(&model, &subject, &Observation { quality, ..probe });
        assert!((-PLAIN.usable_log_odds - 0.1..-3.0).contains(&of(at(-9.0, 9.0, 1), PLAIN)));
        for probe in [at(3.0, 1.0, 1), at(-3.0, 2.0, 1)] {
            assert!(of(probe.clone(), CueQuality { usable_log_odds: -12.0, ..PLAIN }).abs() < 0.01);
            assert!(of(probe.clone(), CueQuality { noise: 1e4, ..PLAIN }).abs() < 0.01);
            assert!(evidence(&model, &[], &probe).abs() < 0.01);
        }
    }

    #[test]
    fn a_sitting_that_is_nothing_like_the_others_hardly_moves_the_subject() {
        let mean =
            |last: Observation| model(&levels()).believe(&[at(3.0, 1.0, 4), at(3.0, 1.0, 1), last], |_| ())[0].mean[0];
        let [same, near, wild] = [at(3.0, 1.0, 1), at(4.0, 1.0, 1), at(-7.0, 1.0, 1)].map(mean);
        assert!((wild - same).abs() < (near - same).abs() / 2.0, "{same} {near} {wild}");
    }
}
