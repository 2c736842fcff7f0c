//! Telling people apart by their signatures.

use gait_core::recognition::subspace::{Subspace, sequence_distance};
use nalgebra::{DMatrix, DVector};
use ndarray::{Array2, Axis};
use rayon::prelude::*;

/// One walk's feature vectors: one for each cycle, or one for all.
#[derive(Debug, Clone, PartialEq)]
pub struct WalkFeatures {
    /// Who walked, counting from zero.
    pub person: usize,
    /// All of one length.
    pub vectors: Vec<Vec<f32>>,
}

/// How a probe is given a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Classifier {
    /// The most common person among this many nearest walks. A tie goes to the nearest.
    Neighbours(usize),
    /// PCA, MDA and the median-of-minima distance.
    Discriminant,
    /// The same for features in different units, which are first scaled by how they vary within a person.
    ScaledDiscriminant,
}

impl Classifier {
    /// Who in the gallery the probe is most like. `None` if it is empty.
    pub fn identify(self, gallery: &[&WalkFeatures], probe: &WalkFeatures) -> Option<usize> {
        gallery.first()?;
        let nearest = |gallery: &[&WalkFeatures], probe: &WalkFeatures| {
            let gallery = Discriminant::fit(gallery);
            gallery
                .distances(&gallery.project(&probe.vectors))
                .min_by(|a, b| a.1.total_cmp(&b.1))
                .map(|nearest| nearest.0)
        };
        match self {
            Self::Neighbours(k) => vote(gallery, &probe.vectors[0], k),
            Self::Discriminant => nearest(gallery, probe),
            Self::ScaledDiscriminant => {
                let deviations = within_covariance(gallery).diagonal().map(|variance| variance.sqrt().max(1e-6));
                let scale = |walk: &WalkFeatures| {
                    let scaled =
                        |vector: &Vec<f32>| vector.iter().zip(&deviations).map(|(value, by)| value / by).collect();
                    WalkFeatures { person: walk.person, vectors: walk.vectors.iter().map(scaled).collect() }
                };
                let scaled: Vec<_> = gallery.iter().map(|walk| scale(walk)).collect();
                nearest(&scaled.iter().collect::<Vec<_>>(), &scale(probe))
            }
        }
    }

    /// Names each walk with all the others as the gallery. Nothing is learnt from the walk that is left out.
    pub fn leave_one_out(self, walks: &[WalkFeatures], done: impl Fn() + Sync) -> Vec<Option<usize>> {
        let name = |(left_out, probe)| {
            let gallery: Vec<_> = walks[..left_out].iter().chain(&walks[left_out + 1..]).collect();
            self.identify(&gallery, probe)
        };
        walks.par_iter().enumerate().map(name).inspect(|_| done()).collect()
    }
}

fn vote(gallery: &[&WalkFeatures], probe: &[f32], k: usize) -> Option<usize> {
    let distance = |walk: &WalkFeatures| walk.vectors[0].iter().zip(probe).map(|(a, b)| (a - b).powi(2)).sum::<f32>();
    let mut nearest = gallery.to_vec();
    nearest.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
    nearest.truncate(k);
    let votes = |person: &usize| nearest.iter().filter(|walk| walk.person == *person).count();
    nearest.iter().map(|walk| walk.person).rev().max_by_key(votes)
}

fn people(walks: &[&WalkFeatures]) -> Vec<usize> {
    let mut people: Vec<_> = walks.iter().map(|walk| walk.person).collect();
    people.sort_unstable();
    people.dedup();
    people
}

/// A gallery in its own discriminant space.
pub struct Discriminant {
    subspace: Subspace,
    /// Each person, and their cycles.
    enrolled: Vec<(usize, Array2<f32>)>,
}

impl Discriminant {
    /// There must be a walk.
    pub fn fit(gallery: &[&WalkFeatures]) -> Self {
        let people = people(gallery);
        let class = |walk: &WalkFeatures| people.partition_point(|&person| person < walk.person);
        let (samples, classes): (Vec<&[f32]>, Vec<usize>) =
            gallery.iter().flat_map(|walk| walk.vectors.iter().map(|vector| (vector.as_slice(), class(walk)))).unzip();
        let subspace = Subspace::fit(&samples, &classes);
        let projected = subspace.project(&samples);
        let rows = |class| (0..classes.len()).filter(|&row| classes[row] == class).collect::<Vec<_>>();
        let enrolled =
            people.iter().enumerate().map(|(class, &person)| (person, projected.select(Axis(0), &rows(class))));
        Self { enrolled: enrolled.collect(), subspace }
    }

    /// The coordinates of cycles, one a row.
    pub fn project(&self, cycles: &[Vec<f32>]) -> Array2<f32> {
        self.subspace.project(&cycles.iter().map(Vec::as_slice).collect::<Vec<_>>())
    }

    /// Each person, and their distance from a sequence of projected cycles.
    pub fn distances(&self, probe: &Array2<f32>) -> impl Iterator<Item = (usize, f32)> {
        self.enrolled.iter().map(|(person, cycles)| (*person, sequence_distance(probe, cycles)))
    }

    /// Each person, and their distance from one projected cycle by each of their own cycles alone.
    pub fn single_distances(&self, cycle: &Array2<f32>) -> impl Iterator<Item = (usize, f32)> {
        self.enrolled.iter().flat_map(move |(person, cycles)| {
            cycles.axis_chunks_iter(Axis(0), 1).map(move |own| (*person, sequence_distance(cycle, &own)))
        })
    }
}

/// The mean and covariance of one person's vectors.
fn moments(walks: &[&WalkFeatures], person: usize) -> (DVector<f32>, DMatrix<f32>) {
    let own = walks.iter().filter(|walk| walk.person == person).flat_map(|walk| &walk.vectors);
    let mut samples = DMatrix::from_columns(&own.map(|vector| DVector::from_column_slice(vector)).collect::<Vec<_>>());
    let mean = samples.column_mean();
    samples.column_iter_mut().for_each(|mut sample| sample -= &mean);
    (mean, &samples * samples.transpose() / (samples.ncols() - 1).max(1) as f32)
}

fn within_covariance(walks: &[&WalkFeatures]) -> DMatrix<f32> {
    let people = people(walks);
    people.iter().map(|&person| moments(walks, person).1 / people.len() as f32).sum()
}

/// The paper's separation (mi − mj)·((Σi + Σj)/2)⁻¹·(mi − mj)ᵀ of each pair of people, scaled so that the greatest is one.
pub fn separations(walks: &[&WalkFeatures]) -> Vec<f32> {
    let classes: Vec<_> = people(walks).into_iter().map(|person| moments(walks, person)).collect();
    let pairs = classes.iter().enumerate().flat_map(|(i, a)| classes[..i].iter().map(move |b| (a, b)));
    let separations = pairs.map(|((mean_i, covariance_i), (mean_j, covariance_j))| {
        let inverse = ((covariance_i + covariance_j) / 2.0).pseudo_inverse(1e-9).expect("the tolerance is positive");
        (mean_i - mean_j).dot(&(inverse * (mean_i - mean_j)))
    });
    let separations: Vec<f32> = separations.collect();
    let greatest = separations.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    separations.iter().map(|separation| separation / greatest).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn walks(values: &[(usize, f32)]) -> Vec<WalkFeatures> {
        values.iter().map(|&(person, value)| WalkFeatures { person, vectors: vec![vec![value]] }).collect()
    }

    #[test]
    fn three_neighbours_outvote_the_nearest_and_ties_go_to_it() {
        let walks = walks(&[(0, 1.0), (1, 2.0), (1, 3.0), (9, 0.0)]);
        let gallery: Vec<_> = walks[..3].iter().collect();
        let named = [1, 2, 3].map(|k| Classifier::Neighbours(k).identify(&gallery, &walks[3]));
        assert_eq!(named, [Some(0), Some(0), Some(1)]);
    }

    #[test]
    fn a_walk_left_out_cannot_name_itself() {
        let walks = walks(&[(0, 0.0), (0, 1.0), (1, 9.0), (2, 20.0), (2, 21.0)]);
        for classifier in [Classifier::Neighbours(1), Classifier::Discriminant, Classifier::ScaledDiscriminant] {
            assert_eq!(classifier.leave_one_out(&walks, || {}), [0, 0, 0, 2, 2].map(Some));
            assert_eq!(classifier.leave_one_out(&walks[..1], || {}), [None]);
        }
    }

    #[test]
    fn separation_is_the_squared_gap_over_the_pooled_variance() {
        let walks = walks(&[(0, -1.0), (0, 1.0), (1, 1.0), (1, 3.0), (2, 3.0), (2, 5.0)]);
        assert_eq!(separations(&walks.iter().collect::<Vec<_>>()), [0.25, 1.0, 0.25]);
    }
}
