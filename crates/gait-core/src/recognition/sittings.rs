//! Which of a person's walks share a sitting: one day, one outfit, one door.
//!
//! Recordings do not say when they were made, so the walks themselves are asked. In doubt they are put together, since
//! one sitting taken for several would seem to say more than it does.

use std::sync::LazyLock;

use nalgebra::{DMatrix, DVector};

use super::algebra::whitener;
use super::features::Features;
use super::model::Levels;
use super::prior::{Occasion, Prior};

/// The degrees of freedom of the differences between walks. They are few, so that the test looks at the direction of a
/// difference more than at its size, which depends on the sensor.
const FREEDOM: f32 = 4.0;
/// Walks are of different sittings if that is likelier by this much, in the logarithm and summed over the cues.
const CLEARLY_APART: f32 = 5.0;

/// The walks of each sitting, largest first, and of equal ones the latest.
pub type Sittings<'a> = Vec<Vec<&'a Features>>;

/// How one cue's difference between two walks is distributed.
struct Difference {
    /// The inverse of a Cholesky factor of its scale matrix.
    whiten: DMatrix<f32>,
    log_determinant: f32,
}

/// For each cue, the difference within a sitting and between two.
static DIFFERENCES: LazyLock<Vec<[Difference; 2]>> = LazyLock::new(|| {
    let of = |occasion| Prior::shipped().terms(occasion).iter().map(|term| Difference::new(&term.levels()));
    of(Occasion::SameSitting).zip(of(Occasion::AnotherDay)).map(Into::into).collect()
});

impl Difference {
    fn new(levels: &Levels) -> Self {
        let whiten = whitener((&levels.sitting + &levels.walk) * 2.0).transpose().cast();
        Self { log_determinant: whiten.diagonal().map(f32::ln).sum(), whiten }
    }

    fn log_density(&self, difference: &DVector<f32>) -> f32 {
        let distance = (&self.whiten * difference).norm_squared();
        self.log_determinant - (FREEDOM + difference.len() as f32) / 2.0 * (FREEDOM + distance).ln()
    }
}

/// Groups one person's walks, which are in the order that they were added.
pub fn group<'a>(walks: impl IntoIterator<Item = &'a Features>) -> Sittings<'a> {
    let mut sittings = Sittings::new();
    for walk in walks {
        let distances = sittings.iter_mut().map(|sitting| (apart(walk, sitting[0]), sitting));
        match distances.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|nearest| nearest.0 < CLEARLY_APART) {
            Some((_, sitting)) => sitting.push(walk),
            None => sittings.push(vec![walk]),
        }
    }
    sittings.sort_by_key(Vec::len);
    sittings.reverse();
    sittings
}

/// The log of how much likelier two walks by one person are to be of different sittings than of one.
pub fn apart(one: &Features, other: &Features) -> f32 {
    let cue = |(cue, [within, between]): (usize, &[Difference; 2])| {
        let difference = DVector::from_column_slice(one.cue(cue)?) - DVector::from_column_slice(other.cue(cue)?);
        Some(between.log_density(&difference) - within.log_density(&difference))
    };
    DIFFERENCES.iter().enumerate().filter_map(cue).sum()
}
