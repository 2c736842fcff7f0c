//! The fused method's score: the log of how much likelier a walk is from a subject than from a stranger.
//!
//! For each cue, a walk is a person's mean, plus a change for the occasion, plus noise from walk to walk. A subject's
//! enrolment predicts their next walk with one covariance, and the whole gallery predicts a stranger's with a wider one.
//! Both predictions are Student's t, whose heavy tails let a spoilt cue say little instead of vetoing the rest.

use nalgebra::{DMatrix, DVector};

use super::algebra::{Eigen, scatter, whitener};
use super::cues::CUES;
use super::prior::{CuePrior, Features, Prior, Table};

/// The covariances rest on at most this many subjects, so that a fit grows only linearly with the gallery.
pub const MOST_FITTED: usize = 200;
/// How many of a site's own people the simulator's count as, for how people differ.
const PRIOR_PEOPLE: f64 = 40.0;

/// One account of how a walk may differ from the enrolment. The score is the sum of the evidence under both.
struct Occasion {
    /// The share of what each [`Variation`](super::prior::Variation) adds that is allowed for.
    shares: [f64; 5],
    /// Allowance for what the simulator lacks, as a share of each value's whole variance within a person.
    unforeseen: f64,
    /// How many of a site's own walks the simulator's count as, for the noise between walks.
    prior_walks: f64,
    /// The degrees of freedom of the t distributions. Fewer give heavier tails.
    freedom: f32,
}

/// In the order of a cue's weights: other clothes or another sensor; then as enrolled, at any pace.
const OCCASIONS: [Occasion; 2] = [
    Occasion { shares: [0.15, 0.2, 0.3, 0.1, 0.1], unforeseen: 0.1, prior_walks: 100.0, freedom: 12.0 },
    Occasion { shares: [1.0, 0.0, 0.1, 0.01, 0.01], unforeseen: 0.003, prior_walks: 60.0, freedom: 5.0 },
];

/// One cue, on one occasion.
#[derive(Debug)]
struct Model {
    cue: usize,
    weight: f32,
    freedom: f32,
    centre: DVector<f32>,
    /// Whiten a walk about a subject's prediction, and about the gallery's.
    own: DMatrix<f32>,
    anyone: DMatrix<f32>,
    /// The log of the ratio of the two predictions' densities at their peaks.
    sharpness: f32,
    /// Each subject's prediction, whitened, as a column. NaN where the cue was hidden in all their walks.
    predictions: DMatrix<f32>,
}

/// A gallery's models.
#[derive(Debug)]
pub struct Evidence {
    subjects: usize,
    models: [Vec<Model>; 2],
}

impl Evidence {
    /// Fits each subject's walks.
    pub fn fit(gallery: &[Vec<&Features>]) -> Self {
        let mut models = [Vec::new(), Vec::new()];
        for (cue, prior) in Prior::shipped().0.iter().enumerate().take(CUES.len()) {
            let Some(site) = Site::of(gallery, cue) else { continue };
            for (index, occasion) in OCCASIONS.iter().enumerate().filter(|(index, _)| CUES[cue].weights[*index] > 0.0) {
                models[index].push(site.model(cue, CUES[cue].weights[index], prior, occasion));
            }
        }
        Self { subjects: gallery.len(), models }
    }

    /// The evidence that `probe` is each subject's.
    pub fn scores(&self, probe: &Features) -> Vec<f32> {
        let [other, same] = self.models.each_ref().map(|models| {
            let mut totals = vec![0.0; self.subjects];
            models
                .iter()
                .filter_map(|model| Some((model, probe[model.cue].as_ref()?)))
                .for_each(|(model, values)| model.add(values, &mut totals));
            totals
        });
        other.iter().zip(same).map(|(&other, same)| other.max(same) + (-(other - same).abs()).exp().ln_1p()).collect()
    }
}

impl Model {
    fn add(&self, values: &DVector<f32>, totals: &mut [f32]) {
        let centred = values - &self.centre;
        let (own, anyone) = (&self.own * &centred, (&self.anyone * &centred).norm_squared());
        let power = (self.freedom + own.len() as f32) / 2.0;
        for (total, prediction) in totals.iter_mut().zip(self.predictions.as_slice().chunks_exact(own.len())) {
            let distance: f32 = own.iter().zip(prediction).map(|(value, predicted)| (value - predicted).powi(2)).sum();
            if !distance.is_nan() {
                *total +=
                    self.weight * (self.sharpness + power * ((self.freedom + anyone) / (self.freedom + distance)).ln());
            }
        }
    }
}

/// What a gallery's own walks say about one cue.
struct Site {
    /// Each subject's mean less `centre`, as a column.
    means: DMatrix<f64>,
    centre: DVector<f64>,
    people: f64,
    walks_each: f64,
    /// Sums of squares: of the means, and of the walks about them.
    between: DMatrix<f64>,
    within: DMatrix<f64>,
}

impl Site {
    /// `None` if no one showed the cue.
    fn of(gallery: &[Vec<&Features>], cue: usize) -> Option<Self> {
        fn walks<'a>(subject: &'a [&Features], cue: usize) -> impl Iterator<Item = DVector<f64>> + use<'a> {
            subject.iter().filter_map(move |walk| Some(walk[cue].as_ref()?.map(f64::from)))
        }
        let size = gallery.iter().find_map(|subject| walks(subject, cue).next())?.len();
        let mean = |subject: &Vec<&Features>| {
            walks(subject, cue).fold(DVector::zeros(size), |sum, walk| sum + walk) / walks(subject, cue).count() as f64
        };
        let mut means: Vec<_> = gallery.iter().map(mean).collect();
        let shown: Vec<usize> = (0..gallery.len()).filter(|&subject| means[subject][0].is_finite()).collect();
        let fitted: Vec<usize> = shown.iter().copied().step_by(shown.len().div_ceil(MOST_FITTED)).collect();
        let residuals: Vec<_> = fitted
            .iter()
            .flat_map(|&subject| walks(&gallery[subject], cue).zip(std::iter::repeat(&means[subject])))
            .map(|(walk, mean)| walk - mean)
            .collect();
        // The simulator's own mean is not trusted: beside it, everyone at a site would look rare, and so alike.
        let centre =
            fitted.iter().fold(DVector::zeros(size), |sum, &subject| sum + &means[subject]) / fitted.len() as f64;
        means.iter_mut().for_each(|mean| *mean -= &centre);
        Some(Self {
            between: scatter(size, fitted.iter().map(|&subject| &means[subject])),
            within: scatter(size, &residuals),
            people: fitted.len() as f64,
            walks_each: residuals.len() as f64 / fitted.len() as f64,
            means: DMatrix::from_columns(&means),
            centre,
        })
    }

    fn model(&self, cue: usize, weight: f32, prior: &CuePrior, occasion: &Occasion) -> Model {
        let diagonal = |matrix: &DMatrix<f64>| DMatrix::from_diagonal(&matrix.diagonal());
        let [pace, outfit, day, mount, beside] = prior.added.each_ref().map(Table::matrix);
        let whole = diagonal(&(prior.walk.matrix() + (&outfit + &day + &mount) / 2.0));
        let [pace_share, shares @ ..] = occasion.shares;
        // Enrolment and probe each have their own change for the occasion, so each gets half of what it adds.
        let changes = [outfit, day, mount, beside].into_iter().zip(shares);
        let change = changes.fold(&whole * occasion.unforeseen, |sum, (added, share)| sum + added * (share / 2.0));

        let freedom = self.people * (self.walks_each - 1.0);
        let walk = (&self.within + prior.walk.matrix() * occasion.prior_walks) / (freedom + occasion.prior_walks);
        let walk = diagonal(&walk) * 0.02 + walk;
        let expected = prior.people.matrix() + &walk / self.walks_each;
        let spread = (&self.between + expected * PRIOR_PEOPLE) / (self.people - 1.0 + PRIOR_PEOPLE);
        let (enrolment_noise, probe_noise) = (&change + &walk / self.walks_each, change + walk + pace * pace_share);

        // Along these axes an enrolment's noise has unit variance, and people's true means have variance `signal`.
        let whiten = whitener(enrolment_noise.clone());
        let Eigen { values, vectors } = Eigen::of(whiten.tr_mul(&spread) * &whiten);
        let (axes, signal) = (whiten * vectors, values.map(|value| (value - 1.0).max(1e-3)));
        let back = enrolment_noise * &axes;
        let along = |variance: &dyn Fn(f64) -> f64| &back * DMatrix::from_diagonal(&signal.map(variance));
        let shrink = along(&|signal| signal / (signal + 1.0)) * axes.transpose();
        // The terms over `people` are the doubt about the centre.
        let own = along(&|signal| (signal + self.people.recip()) / (signal + 1.0)) * back.transpose();
        let anyone = along(&|signal| signal + (signal + 1.0) / self.people) * back.transpose();
        let [own, anyone] = [own, anyone].map(|doubt| whitener(doubt + &probe_noise).transpose());

        let log_determinant = |triangular: &DMatrix<f64>| triangular.diagonal().map(f64::ln).sum();
        Model {
            cue,
            weight,
            freedom: occasion.freedom,
            centre: self.centre.clone().cast(),
            sharpness: (log_determinant(&own) - log_determinant(&anyone)) as f32,
            predictions: (&own * shrink * &self.means).cast(),
            own: own.cast(),
            anyone: anyone.cast(),
        }
    }
}
