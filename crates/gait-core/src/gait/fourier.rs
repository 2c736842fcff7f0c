//! Periodic signals as short Fourier series, fitted to uneven and incomplete samples.

use nalgebra::{Complex, SMatrix, SVector};

/// A mean and `(TERMS - 1) / 2` harmonics. The terms are the mean, then the cosine and sine of each harmonic.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Series<const TERMS: usize>(pub SVector<f32, TERMS>);

impl<const TERMS: usize> Series<TERMS> {
    /// The value of each term's function at `phase`, in radians.
    pub fn basis(phase: f32) -> SVector<f32, TERMS> {
        let (sin, cos) = phase.sin_cos();
        let (mut basis, mut turn) = (SVector::repeat(1.0), Complex::new(1.0, 0.0));
        for harmonic in 1..=TERMS / 2 {
            turn *= Complex::new(cos, sin);
            basis[2 * harmonic - 1] = turn.re;
            basis[2 * harmonic] = turn.im;
        }
        basis
    }

    /// The series at `phase`.
    pub fn at(&self, phase: f32) -> f32 {
        self.0.dot(&Self::basis(phase))
    }

    /// The same curve, with its phase measured from `phase`.
    pub fn starting_at(&self, phase: f32) -> Self {
        let mut terms = self.0;
        for k in 1..=TERMS / 2 {
            let turned = self.harmonic(k) * Complex::cis(k as f32 * phase);
            terms[2 * k - 1] = turned.re;
            terms[2 * k] = -turned.im;
        }
        Self(terms)
    }

    /// The mean over a period.
    pub fn mean(&self) -> f32 {
        self.0[0]
    }

    /// Harmonic `k`, from 1, as the `h` for which it adds `Re(h · exp(i·k·phase))`.
    pub fn harmonic(&self, k: usize) -> Complex<f32> {
        Complex::new(self.0[2 * k - 1], -self.0[2 * k])
    }
}

/// Weighted least squares for a [`Series`], one sample at a time.
#[derive(Debug, Clone, Copy)]
pub struct Fit<const TERMS: usize> {
    normal: SMatrix<f32, TERMS, TERMS>,
    moment: SVector<f32, TERMS>,
}

impl<const TERMS: usize> Default for Fit<TERMS> {
    fn default() -> Self {
        Self { normal: SMatrix::zeros(), moment: SVector::zeros() }
    }
}

impl<const TERMS: usize> Fit<TERMS> {
    /// Adds a sample, given the [`Series::basis`] at its phase.
    #[inline]
    pub fn add(&mut self, basis: &SVector<f32, TERMS>, value: f32, weight: f32) {
        let weighted = basis * weight;
        self.normal += weighted * basis.transpose();
        self.observe(basis, value, weight);
    }

    /// Adds the value of a sample that was added with a value of zero. Signals sampled together share that work.
    #[inline]
    pub fn observe(&mut self, basis: &SVector<f32, TERMS>, value: f32, weight: f32) {
        self.moment += basis * (weight * value);
    }

    /// The total weight of the samples.
    pub fn weight(&self) -> f32 {
        self.normal[(0, 0)]
    }

    /// The best series, and the weighted sum of its squares at the samples.
    ///
    /// `stiffness` penalises each harmonic by the fourth power of its order, which keeps the series calm where it has
    /// no samples. `None` without any.
    pub fn solve(&self, stiffness: f32) -> Option<(Series<TERMS>, f32)> {
        let penalty =
            SVector::<f32, TERMS>::from_fn(|term, _| (term.div_ceil(2) as f32).powi(4) * stiffness * self.weight());
        let terms = (self.normal + SMatrix::from_diagonal(&penalty)).cholesky()?.solve(&self.moment);
        Some((Series(terms), terms.dot(&self.moment)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_series_is_recovered_from_uneven_samples_of_part_of_a_period() {
        let truth = Series::<5>(SVector::from([0.3, 1.0, -0.5, 0.2, 0.1]));
        let mut fit = Fit::default();
        for phase in (0..30).map(|n| (n as f32).powf(1.3) / 16.0) {
            fit.add(&Series::basis(phase), truth.at(phase), 1.0 + phase);
        }
        assert!((fit.solve(0.0).unwrap().0.0 - truth.0).amax() < 1e-3);
        assert_eq!(truth.harmonic(1), Complex::new(1.0, 0.5));
        assert!((truth.starting_at(0.7).at(1.1) - truth.at(1.8)).abs() < 1e-5);
    }

    #[test]
    fn no_samples_give_no_series() {
        assert_eq!(Fit::<3>::default().solve(0.1), None);
    }
}
