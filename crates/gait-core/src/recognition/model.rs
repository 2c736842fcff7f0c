//! One cue's model: what a subject's enrolment predicts of their next walk, and the gallery of a stranger's.
//!
//! A walk is a person's mean, plus a change for the occasion, plus noise from walk to walk. Both predictions are
//! Student's t, whose heavy tails let a spoilt cue say little instead of vetoing the rest.

use nalgebra::{DMatrix, DVector};

use super::algebra::{Eigen, scatter, whitener};
use super::features::Features;
use super::prior::{CuePrior, StoredMatrix};

/// How many of a site's own people the simulator's count as, for how people differ.
const PRIOR_PEOPLE: f64 = 40.0;

/// One account of how a walk may differ from the enrolment. The score is the sum of the evidence under both.
pub struct Occasion {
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
pub const OCCASIONS: [Occasion; 2] = [
    Occasion { shares: [0.15, 0.2, 0.3, 0.1, 0.1], unforeseen: 0.1, prior_walks: 100.0, freedom: 12.0 },
    Occasion { shares: [1.0, 0.0, 0.1, 0.01, 0.01], unforeseen: 0.003, prior_walks: 60.0, freedom: 5.0 },
];

/// One cue, on one occasion.
///
/// For a walk `x` of `d` values and a subject's prediction `m`, both less `centre`, the evidence is the log of the
/// ratio of two t densities with `ν` degrees of freedom:
///
/// ```text
/// ln det W − ln det B + (ν + d) / 2 · (ln(ν + |B x|²) − ln(ν + |W (x − m)|²))
/// ```
#[derive(Debug)]
pub struct Model {
    /// `ν`.
    pub freedom: f32,
    pub centre: DVector<f32>,
    /// `W = L⁻¹`, where `L Lᵀ` is the scale matrix of a subject's next walk about their prediction.
    pub own: DMatrix<f32>,
    /// `B = L⁻¹`, where `L Lᵀ` is the scale matrix of a stranger's walk about `centre`.
    pub background: DMatrix<f32>,
    /// `ln det W − ln det B`: the log of the ratio of the two predictions' densities at their peaks.
    pub log_det_ratio: f32,
}

/// What a gallery's own walks say about one cue.
pub struct GalleryStatistics {
    /// Each subject's mean less `centre`, as a column.
    means: DMatrix<f64>,
    centre: DVector<f64>,
    people: f64,
    walks_each: f64,
    /// Sums of squares: of the means, and of the walks about them.
    between: DMatrix<f64>,
    within: DMatrix<f64>,
}

impl GalleryStatistics {
    /// `None` if no one showed the cue.
    pub fn of(gallery: &[Vec<&Features>], cue: usize) -> Option<Self> {
        let size = gallery.iter().flatten().find_map(|walk| walk.cue(cue))?.len();
        let (mut means, mut residuals) = (DMatrix::from_element(size, gallery.len(), f64::NAN), Vec::new());
        let mut shown = Vec::new();
        for (subject, walks) in gallery.iter().enumerate() {
            let walks = || walks.iter().filter_map(|walk| walk.cue(cue));
            let count = walks().count();
            if count > 0 {
                let mut mean = means.column_mut(subject);
                mean.fill(0.0);
                for walk in walks() {
                    mean.iter_mut().zip(walk).for_each(|(mean, &value)| *mean += f64::from(value) / count as f64);
                }
                for walk in walks() {
                    residuals.extend(walk.iter().zip(mean.iter()).map(|(&value, mean)| f64::from(value) - mean));
                }
                shown.push(subject);
            }
        }
        // The simulator's own mean is not trusted: beside it, everyone at a site would look rare, and so alike.
        let centre = means.select_columns(&shown).column_mean();
        means.column_iter_mut().for_each(|mut mean| mean -= &centre);
        let residuals = DMatrix::from_vec(size, residuals.len() / size, residuals);
        Some(Self {
            between: scatter(&means.select_columns(&shown)),
            within: scatter(&residuals),
            people: shown.len() as f64,
            walks_each: residuals.ncols() as f64 / shown.len() as f64,
            means,
            centre,
        })
    }

    /// The model, and each subject's prediction, whitened, as a column. That is NaN if all their walks hid the cue.
    pub fn model(&self, prior: &CuePrior, occasion: &Occasion) -> (Model, DMatrix<f32>) {
        let diagonal = |matrix: &DMatrix<f64>| DMatrix::from_diagonal(&matrix.diagonal());
        let [pace, outfit, day, mount, beside] = prior.added.each_ref().map(StoredMatrix::matrix);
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
        let background = along(&|signal| signal + (signal + 1.0) / self.people) * back.transpose();
        let [own, background] = [own, background].map(|doubt| whitener(doubt + &probe_noise).transpose());

        let log_determinant = |triangular: &DMatrix<f64>| triangular.diagonal().map(f64::ln).sum();
        let predictions = (&own * shrink * &self.means).cast();
        let model = Model {
            freedom: occasion.freedom,
            centre: self.centre.clone().cast(),
            log_det_ratio: (log_determinant(&own) - log_determinant(&background)) as f32,
            own: own.cast(),
            background: background.cast(),
        };
        (model, predictions)
    }
}
