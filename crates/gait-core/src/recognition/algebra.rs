//! The decompositions that the classifiers share.

use nalgebra::{DMatrix, DVector};
use ndarray::Array2;

/// The eigenvalues of a symmetric matrix, largest first, and their vectors as columns.
pub struct Eigen {
    pub values: DVector<f64>,
    pub vectors: DMatrix<f64>,
}

impl Eigen {
    pub fn of(symmetric: DMatrix<f64>) -> Self {
        let eigen = symmetric.symmetric_eigen();
        let mut order: Vec<usize> = (0..eigen.eigenvalues.len()).collect();
        order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
        Self { values: eigen.eigenvalues.select_rows(&order), vectors: eigen.eigenvectors.select_columns(&order) }
    }

    /// The axes along which `noise` is the identity and `covariance` is diagonal, with that diagonal as the values.
    pub fn relative(covariance: &DMatrix<f64>, noise: &DMatrix<f64>) -> Self {
        let whiten = whitener(noise.clone());
        let Self { values, vectors } = Self::of(whiten.tr_mul(covariance) * &whiten);
        Self { values, vectors: whiten * vectors }
    }

    /// The fewest leading pairs whose values make up `share` of the total.
    pub fn explaining(self, share: f64) -> Self {
        let mut left = share * self.values.sum();
        let needed = |value: &&f64| {
            let wanted = left > 0.0 && **value > 0.0;
            left -= **value;
            wanted
        };
        let count = self.values.iter().take_while(needed).count();
        Self { values: self.values.rows(0, count).into(), vectors: self.vectors.columns(0, count).into() }
    }
}

/// A matrix `W` for which `Wᵀ · covariance · W` is the identity. The covariance must be positive definite.
pub fn whitener(covariance: DMatrix<f64>) -> DMatrix<f64> {
    let identity = DMatrix::identity(covariance.nrows(), covariance.ncols());
    let lower = covariance.cholesky().expect("covariances are regularised").unpack();
    lower.solve_lower_triangular(&identity).expect("a Cholesky factor has no zero on its diagonal").transpose()
}

/// `covariance` less `noise`. Where that would leave next to nothing or less, it leaves a small share of the noise.
pub fn excess(covariance: &DMatrix<f64>, noise: &DMatrix<f64>) -> DMatrix<f64> {
    const LEAST_SHARE: f64 = 0.04;
    let Eigen { values, vectors } = Eigen::relative(covariance, noise);
    let back = noise * vectors;
    &back * DMatrix::from_diagonal(&values.map(|value| (value - 1.0).max(LEAST_SHARE))) * back.transpose()
}

/// A cue's values as a vector.
pub fn widen(values: &[f32]) -> DVector<f64> {
    DVector::from_iterator(values.len(), values.iter().map(|&value| value.into()))
}

/// Vectors of this size side by side, of which there may be none.
pub fn columns(size: usize, vectors: impl IntoIterator<Item = DVector<f64>>) -> DMatrix<f64> {
    let values: Vec<f64> = vectors.into_iter().flat_map(|vector| Vec::from(vector.data)).collect();
    DMatrix::from_vec(size, values.len() / size, values)
}

pub fn to_matrix(array: &Array2<f32>) -> DMatrix<f64> {
    DMatrix::from_fn(array.nrows(), array.ncols(), |row, column| array[(row, column)].into())
}

pub fn to_array(matrix: &DMatrix<f64>) -> Array2<f32> {
    Array2::from_shape_fn(matrix.shape(), |at| matrix[at] as f32)
}

/// The sum of the outer products of the columns.
pub fn scatter(columns: &DMatrix<f64>) -> DMatrix<f64> {
    columns * columns.transpose()
}
