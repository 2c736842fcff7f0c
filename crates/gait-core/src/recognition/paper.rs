//! Ranking a gallery as the paper does.

use ndarray::Array2;

use super::subspace::{Subspace, sequence_distance};
use super::{Enrolled, Sample};

/// A gallery's cycles in its own discriminant space.
#[derive(Debug)]
pub struct Paper {
    subspace: Subspace,
    /// Each subject's cycles, one a row.
    subjects: Vec<Array2<f32>>,
}

impl Paper {
    /// `None` if there is nothing to fit.
    pub fn fit(gallery: &[Enrolled]) -> Option<Self> {
        let subjects: Vec<Vec<&[u8]>> =
            gallery.iter().map(|subject| subject.samples.iter().flat_map(cycles).collect()).collect();
        let classes: Vec<usize> =
            subjects.iter().enumerate().flat_map(|(class, cycles)| vec![class; cycles.len()]).collect();
        let subspace = (!classes.is_empty()).then(|| Subspace::fit(&subjects.concat(), &classes))?;
        Some(Self { subjects: subjects.iter().map(|cycles| subspace.project(cycles)).collect(), subspace })
    }

    /// Each subject's distance from `probe`, negated so that higher is more alike.
    pub fn scores(&self, probe: &Sample) -> Vec<f32> {
        let probe = self.subspace.project(&cycles(probe).collect::<Vec<_>>());
        self.subjects.iter().map(|subject| -sequence_distance(&probe, subject)).collect()
    }
}

fn cycles(sample: &Sample) -> impl Iterator<Item = &[u8]> {
    sample.energies.iter().map(Vec::as_slice)
}
