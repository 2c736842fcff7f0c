//! The paper's classifier: PCA, then MDA, then a distance between sequences of cycles.

use nalgebra::{DMatrix, DVector};
use ndarray::{Array1, Array2, ArrayRef2, ArrayView1, Axis, s};

use super::algebra::{Eigen, to_array, to_matrix};
use crate::gait::quantile;

/// PCA keeps enough components to leave this share of the variance unexplained.
const RECONSTRUCTION_ERROR: f64 = 0.01;
/// With few walks the within-class scatter is singular. This many times its mean eigenvalue is added to each.
const SHRINKAGE: f64 = 0.2;
/// Samples are widened to floats this many features at a time, which bounds the memory of a fit.
const BLOCK: usize = 1024;

/// The directions that best tell a set of classes apart.
#[derive(Debug, Clone)]
pub struct Subspace {
    mean: Array1<f32>,
    /// One direction a row.
    directions: Array2<f32>,
}

impl Subspace {
    /// Fits `samples`, all of one length, whose classes count up from zero. There must be at least one.
    ///
    /// MDA gives one direction fewer than there are classes. A single class keeps its principal components.
    pub fn fit<T: Copy + Into<f32>>(samples: &[&[T]], classes: &[usize]) -> Self {
        let features = samples[0].len();
        let mut mean = Array1::<f32>::zeros(features);
        samples
            .iter()
            .for_each(|sample| mean.zip_mut_with(&ArrayView1::from(sample), |sum, &value| *sum += value.into()));
        mean /= samples.len() as f32;
        let blocks = || {
            (0..features).step_by(BLOCK).map(|first| {
                let shape = (samples.len(), BLOCK.min(features - first));
                (first, Array2::from_shape_fn(shape, |(row, at)| samples[row][first + at].into() - mean[first + at]))
            })
        };

        // There are far fewer samples than features, so the Gram matrix is the one decomposed.
        let gram = blocks()
            .fold(Array2::zeros((samples.len(), samples.len())), |gram, (_, block)| gram + block.dot(&block.t()));
        let principal = Eigen::of(to_matrix(&gram)).explaining(1.0 - RECONSTRUCTION_ERROR);
        let lengths = principal.values.map(f64::sqrt);
        let scores = &principal.vectors * DMatrix::from_diagonal(&lengths);
        let weights =
            principal.vectors * DMatrix::from_diagonal(&lengths.map(f64::recip)) * discriminants(&scores, classes);

        let weights = to_array(&weights.transpose());
        let mut directions = Array2::zeros((weights.nrows(), features));
        for (first, block) in blocks() {
            directions.slice_mut(s![.., first..first + block.ncols()]).assign(&weights.dot(&block));
        }
        Self { mean, directions }
    }

    /// The coordinates of samples, one a row.
    pub fn project<T: Copy + Into<f32>>(&self, samples: &[&[T]]) -> Array2<f32> {
        let shape = (samples.len(), self.mean.len());
        Array2::from_shape_fn(shape, |(row, at)| samples[row][at].into() - self.mean[at]).dot(&self.directions.t())
    }
}

/// Fisher's directions for centred `scores`, scaled so that each class has about unit variance along them.
fn discriminants(scores: &DMatrix<f64>, classes: &[usize]) -> DMatrix<f64> {
    let (samples, size) = scores.shape();
    let count = classes.iter().max().map_or(0, |last| last + 1);
    if size == 0 {
        return DMatrix::zeros(0, 0);
    }
    let mut members = DVector::<f64>::zeros(count);
    let mut means = DMatrix::zeros(count, size);
    for (score, &class) in scores.row_iter().zip(classes) {
        members[class] += 1.0;
        let step = (score - means.row(class)) / members[class];
        means.set_row(class, &(means.row(class) + step));
    }
    let residuals =
        DMatrix::from_fn(samples, size, |row, column| scores[(row, column)] - means[(classes[row], column)]);
    let mut within = residuals.tr_mul(&residuals) / samples as f64;
    let ridge = (SHRINKAGE * within.trace()).max(1e-6 * scores.norm_squared() / samples as f64) / size as f64;
    within += DMatrix::identity(size, size) * ridge;
    let whiten = super::algebra::whitener(within);
    if count < 2 {
        return whiten;
    }
    // The between-class scatter has the rank of the class means, so again the smaller product is decomposed.
    let spread = DMatrix::from_diagonal(&members.map(f64::sqrt)) * means * &whiten;
    let between = Eigen::of(&spread * spread.transpose()).explaining(1.0 - 1e-9);
    whiten
        * spread.transpose()
        * between.vectors
        * DMatrix::from_diagonal(&between.values.map(|value| value.sqrt().recip()))
}

/// The distance between two sequences of cycles, one a row: the mean of each one's median distance to the other's
/// nearest cycle.
pub fn sequence_distance(probe: &ArrayRef2<f32>, gallery: &ArrayRef2<f32>) -> f32 {
    let distances = Array2::from_shape_fn((probe.nrows(), gallery.nrows()), |(i, j)| {
        probe.row(i).iter().zip(gallery.row(j)).map(|(a, b)| (a - b).powi(2)).sum::<f32>().sqrt()
    });
    let median_of_minima = |axis| {
        let minima = distances.axis_iter(axis).map(|lane| lane.fold(f32::MAX, |least, &distance| least.min(distance)));
        quantile(minima, 0.5).unwrap_or(f32::MAX)
    };
    median_of_minima(Axis(0)).midpoint(median_of_minima(Axis(1)))
}

#[cfg(test)]
mod tests {
    use ndarray::array;
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn the_distance_is_the_mean_of_both_medians_of_minima() {
        let (probe, gallery) = (array![[0.0], [10.0]], array![[1.0], [2.0], [14.0]]);
        // The probe's minima are 1 and 4, and the gallery's 1, 2 and 4.
        assert_eq!(sequence_distance(&probe, &gallery), (2.5 + 2.0) / 2.0);
    }

    #[test]
    fn mda_looks_past_a_loud_feature_that_tells_no_one_apart() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let mut draw = |class: usize| -> Vec<f32> {
            let feature =
                |at| rng.random_range(-1.0..1.0) * if at == 0 { 12.0 } else { 1.0 } + 4.0 * f32::from(at == class + 1);
            (0..40).map(feature).collect()
        };
        let classes: Vec<usize> = (0..60).map(|n| n % 3).collect();
        let samples: Vec<_> = classes.iter().map(|&class| draw(class)).collect();
        let subspace = Subspace::fit(&samples.iter().map(Vec::as_slice).collect::<Vec<_>>(), &classes);
        assert_eq!(subspace.directions.nrows(), 2);
        let models = subspace.project(&[&samples[0], &samples[1], &samples[2]]);
        for class in (0..30).map(|n| n % 3) {
            let probe = subspace.project(&[&draw(class)]);
            let distance = |model: &usize| sequence_distance(&probe, &models.slice(s![*model..=*model, ..]));
            assert_eq!((0..3).min_by(|a, b| distance(a).total_cmp(&distance(b))), Some(class));
        }
    }

    #[test]
    fn identical_samples_fit_without_directions() {
        let subspace = Subspace::fit(&[&[1u8, 2], &[1, 2]], &[0, 1]);
        assert_eq!(subspace.project(&[&[3u8, 4]]).dim(), (1, 0));
    }
}
