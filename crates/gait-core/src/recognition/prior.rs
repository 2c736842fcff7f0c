//! What is known about each cue before any site has enrolled anyone: how people differ, and how one person varies.
//!
//! Enrolment sees one outfit and one sensor, so this comes from the project's simulator, through `gaitd train`.

use std::sync::LazyLock;

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use super::algebra::{Eigen, scatter, whitener};
use super::cues::CUES;
use super::features::Features;

/// A cue with more than this share of its values hidden is left out. Below it, they are guessed from the others.
const MOST_HIDDEN: f32 = 0.34;

/// What makes a walk differ from the same person's enrolment.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Variation {
    /// Another pace, from slow to very fast.
    Pace,
    /// Other clothes, shoes and hair.
    Outfit,
    /// Another day's gait, in the same clothes.
    Day,
    /// Another device, at any height.
    Mount,
    /// Another device, beside the lane.
    Beside,
}

impl Variation {
    /// Every variation, in the order that a [`TrainingPerson`] has them.
    pub const ALL: [Self; 5] = [Self::Pace, Self::Outfit, Self::Day, Self::Mount, Self::Beside];
}

/// One person's walks, each as [`measure`](super::cues::measure) gives it.
#[derive(Debug, Clone)]
pub struct TrainingPerson {
    /// Two walks such as an enrolment has.
    pub enrolment: [Vec<Vec<f32>>; 2],
    /// One for each of [`Variation::ALL`].
    pub varied: [Vec<Vec<f32>>; 5],
}

/// A matrix, as it is stored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct StoredMatrix {
    rows: usize,
    values: Vec<f32>,
}

impl StoredMatrix {
    fn new(matrix: &DMatrix<f64>) -> Self {
        Self { rows: matrix.nrows(), values: matrix.iter().map(|&value| value as f32).collect() }
    }

    fn view(&self) -> nalgebra::DMatrixView<'_, f32> {
        nalgebra::DMatrixView::from_slice(&self.values, self.rows, self.values.len() / self.rows)
    }

    pub fn matrix(&self) -> DMatrix<f64> {
        self.view().map(f64::from)
    }
}

/// One cue's covariances.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct CuePrior {
    name: String,
    /// Of the values as measured.
    mean: Vec<f32>,
    /// The principal components of a cue that has them, as columns. The covariances are then in their terms.
    basis: Option<StoredMatrix>,
    /// Between people, each in one outfit on one day.
    pub people: StoredMatrix,
    /// Between walks of one sitting.
    pub walk: StoredMatrix,
    /// What each of [`Variation::ALL`] adds to the difference between two walks.
    pub added: [StoredMatrix; 5],
}

/// The covariances of every cue.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Prior(Vec<CuePrior>);

impl Prior {
    /// The one that is built in.
    pub fn shipped() -> &'static Self {
        static SHIPPED: LazyLock<Prior> =
            LazyLock::new(|| postcard::from_bytes(include_bytes!("prior.bin")).expect("`gaitd train` wrote the prior"));
        &SHIPPED
    }

    /// Learns from many people's walks. `None` if they are too few for some cue.
    pub fn learn(people: &[TrainingPerson]) -> Option<Self> {
        (0..CUES.len()).map(|cue| CuePrior::learn(cue, people)).collect::<Option<_>>().map(Self)
    }

    /// The form in which it is built in.
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("every length is known")
    }

    /// Readies a walk's measured cues for comparison.
    pub(super) fn features(&self, measured: &[Vec<f32>]) -> Features {
        // A cue that has changed since training is left out, so that the pipeline can run to train it.
        let prior = |cue: usize| self.of(cue).filter(|prior| prior.mean.len() == measured[cue].len());
        (0..CUES.len()).map(|cue| prior(cue)?.features(&measured[cue])).collect()
    }

    /// The covariances of one of [`CUES`], unless it is newer than the training.
    pub(super) fn of(&self, cue: usize) -> Option<&CuePrior> {
        self.0.iter().find(|prior| prior.name == CUES[cue].name)
    }
}

impl CuePrior {
    fn learn(cue: usize, people: &[TrainingPerson]) -> Option<Self> {
        let whole = |walk: &Vec<Vec<f32>>| {
            let values = DVector::from_iterator(walk[cue].len(), walk[cue].iter().map(|&value| f64::from(value)));
            values.iter().all(|value| value.is_finite()).then_some(values)
        };
        let enrolled = people
            .iter()
            .filter_map(|person| Some((whole(&person.enrolment[0])?, whole(&person.enrolment[1])?, person)));
        let enrolled: Vec<_> = enrolled.map(|(a, b, person)| ((&a + &b) / 2.0, a - b, person)).collect();
        let size = enrolled.first()?.0.len();
        let mean = enrolled.iter().fold(DVector::zeros(size), |sum, person| sum + &person.0) / enrolled.len() as f64;
        let covariance = |rows: Vec<DVector<f64>>| {
            let columns = DMatrix::from_iterator(size, rows.len(), rows.iter().flatten().copied());
            scatter(&columns) / rows.len().max(1) as f64
        };
        let means = covariance(enrolled.iter().map(|person| &person.0 - &mean).collect());
        let basis = CUES[cue].components.map(|count| Eigen::of(means.clone()).vectors.columns(0, count).into_owned());
        let reduce =
            |matrix: DMatrix<f64>| basis.as_ref().map_or_else(|| matrix.clone(), |basis| basis.tr_mul(&matrix) * basis);

        let walk = reduce(covariance(enrolled.iter().map(|person| person.1.clone()).collect())) / 2.0;
        if enrolled.len() < 2 * walk.nrows() {
            return None;
        }
        let added = std::array::from_fn(|variation| {
            let changes =
                enrolled.iter().filter_map(|(mean, _, person)| Some(whole(&person.varied[variation])? - mean));
            StoredMatrix::new(&excess(&reduce(covariance(changes.collect())), &walk, 1.5))
        });
        Some(Self {
            name: CUES[cue].name.to_owned(),
            mean: mean.iter().map(|&value| value as f32).collect(),
            people: StoredMatrix::new(&excess(&reduce(means), &walk, 0.5)),
            walk: StoredMatrix::new(&walk),
            added,
            basis: basis.as_ref().map(StoredMatrix::new),
        })
    }

    fn features(&self, values: &[f32]) -> Option<Vec<f32>> {
        let mut centred =
            DVector::from_iterator(values.len(), values.iter().zip(&self.mean).map(|(value, mean)| value - mean));
        let (seen, hidden): (Vec<usize>, Vec<usize>) = (0..values.len()).partition(|&at| values[at].is_finite());
        if let Some(basis) = &self.basis {
            return hidden.is_empty().then(|| basis.view().tr_mul(&centred).data.into());
        }
        if hidden.len() as f32 > MOST_HIDDEN * values.len() as f32 {
            return None;
        }
        if !hidden.is_empty() {
            // The mean of the hidden values among people who show the seen ones.
            let total = (self.people.view() + self.walk.view()).select_columns(&seen);
            let guess =
                total.select_rows(&hidden) * total.select_rows(&seen).cholesky()?.solve(&centred.select_rows(&seen));
            hidden.iter().zip(&guess).for_each(|(&at, &value)| centred[at] = value);
        }
        Some(centred.data.into())
    }
}

/// `covariance` less `times` the `noise`, in the directions where that leaves anything.
fn excess(covariance: &DMatrix<f64>, noise: &DMatrix<f64>, times: f64) -> DMatrix<f64> {
    let whiten = whitener(noise.clone());
    let Eigen { values, vectors } = Eigen::of(whiten.tr_mul(covariance) * &whiten);
    let back = noise * whiten * vectors;
    &back * DMatrix::from_diagonal(&values.map(|value| (value - times).max(0.0))) * back.transpose()
}

#[cfg(test)]
pub(super) mod tests {
    use rand::SeedableRng;
    use rand_distr::{Distribution, StandardNormal};

    use super::*;

    /// A person drawn from the prior, as if the values were independent.
    pub fn arbitrary_features(seed: u64) -> Features {
        let mut normal = StandardNormal.sample_iter(rand_chacha::ChaCha8Rng::seed_from_u64(seed));
        let mut cue = |prior: &CuePrior| {
            let deviations = prior.people.view().diagonal().map(f32::sqrt);
            Some(deviations.iter().zip(&mut normal).map(|(spread, draw): (_, f32)| spread * draw).collect::<Vec<_>>())
        };
        Prior::shipped().0.iter().map(&mut cue).collect()
    }

    #[test]
    fn the_shipped_prior_has_these_cues() {
        let names = Prior::shipped().0.iter().map(|prior| prior.name.as_str());
        assert!(names.eq(CUES.iter().map(|cue| cue.name)), "run `gaitd train`");
    }

    #[test]
    fn a_hidden_value_is_guessed_from_the_others_and_many_hidden_ones_drop_the_cue() {
        let prior = Prior::shipped().0.iter().find(|prior| prior.name == "leg widths").unwrap();
        let mut stout: Vec<f32> = prior.mean.iter().map(|width_m| width_m + 0.04).collect();
        stout[4] = f32::NAN;
        assert!((prior.features(&stout).unwrap()[4] - 0.04).abs() < 0.015);
        stout[..4].fill(f32::NAN);
        assert_eq!(prior.features(&stout), None);
    }
}
