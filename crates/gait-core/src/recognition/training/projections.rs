//! What takes a walk's measures to its features.

use nalgebra::DMatrix;

use super::TrainingPerson;
use crate::recognition::algebra::{Eigen, columns, scatter, widen};
use crate::recognition::cues::CUES;
use crate::recognition::prior::{FeatureMap, Shape, StoredMatrix};
use crate::recognition::signs::VOLUME_SIGNS;

/// The walks in which none of some values was hidden, one in each column, less their mean; and that mean.
fn centred<'a>(walks: impl Iterator<Item = &'a Vec<f32>>) -> (DMatrix<f64>, Vec<f32>) {
    let whole: Vec<_> = walks.filter(|values| values.iter().all(|value| value.is_finite())).collect();
    let mut walks = columns(whole[0].len(), whole.into_iter().map(|values| widen(values)));
    let mean = walks.column_mean();
    walks.column_iter_mut().for_each(|mut walk| walk -= &mean);
    (walks, mean.cast().data.into())
}

fn covariance(columns: &DMatrix<f64>) -> DMatrix<f64> {
    scatter(columns) / columns.ncols() as f64
}

pub fn cue(cue: usize, people: &[&TrainingPerson]) -> FeatureMap {
    let (walks, mean) = centred(people.iter().flat_map(|person| &person.enrolment).map(|walk| &walk.cues[cue]));
    let shape = match CUES[cue].components {
        Some(count) => {
            Shape::Reduced(StoredMatrix::new(&Eigen::of(covariance(&walks)).vectors.columns(0, count).into()))
        }
        None => Shape::Whole(StoredMatrix::new(&covariance(&walks))),
    };
    FeatureMap { mean, shape }
}

pub fn signs(people: &[&TrainingPerson]) -> FeatureMap {
    let (_, mean) = centred(people.iter().flat_map(|person| &person.enrolment).map(|walk| &walk.signs));
    let (walks, _) = centred(people.iter().flat_map(|person| &person.other_days).map(|walk| &walk.signs));
    FeatureMap {
        mean,
        shape: Shape::Scaled(walks.column_variance().iter().map(|variance| variance.sqrt() as f32).collect()),
    }
}

/// The ways in which one person's energy volume changes most, each in units of its deviation.
pub fn volume(people: &[&TrainingPerson]) -> FeatureMap {
    let (_, mean) = centred(people.iter().flat_map(|person| &person.enrolment).map(|walk| &walk.volume));
    let changes = people.iter().flat_map(|person| {
        person.other_days.iter().map(|walk| widen(&walk.volume) - widen(&person.enrolment[0].volume))
    });
    let Eigen { values, vectors } = Eigen::of(covariance(&columns(mean.len(), changes)));
    let scales = DMatrix::from_diagonal(&values.rows(0, VOLUME_SIGNS).map(|variance| variance.sqrt().recip()));
    FeatureMap { mean, shape: Shape::Reduced(StoredMatrix::new(&(vectors.columns(0, VOLUME_SIGNS) * scales))) }
}
