//! What a gallery can be trusted to do.

use serde::{Deserialize, Serialize};

/// A gallery's accuracy, and the subjects who weaken it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Health {
    /// Of the gallery as a whole.
    #[serde(flatten)]
    pub accuracy: Accuracy,
    /// One for each subject, in order of id.
    pub subjects: Vec<SubjectHealth>,
}

impl Health {
    /// That of one subject, if they are recognised.
    pub fn of(&self, id: &str) -> Option<&SubjectHealth> {
        self.subjects.binary_search_by(|subject| subject.id.as_str().cmp(id)).ok().map(|place| &self.subjects[place])
    }
}

/// The error rates that a gallery's own walks support.
///
/// Enrolment walks are from one sitting, so misses on other days are more frequent than `miss_rate`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Accuracy {
    /// The evidence that names someone.
    pub threshold: f32,
    /// How many comparisons between different subjects the gallery allowed.
    pub comparisons: usize,
    /// The share of strangers that would be named, going by subjects who played strangers to a model and a threshold
    /// that were fitted without them. Null when they are too few.
    pub stranger_rate: Option<f32>,
    /// The ends of a 95% confidence interval for that share, which counts each subject as one trial.
    pub stranger_rate_interval: Option<[f32; 2]>,
    /// The share of subjects who are missed by one of their own walks when it is held out.
    pub miss_rate: Option<f32>,
}

/// How well one subject is enrolled.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SubjectHealth {
    /// The subject's id.
    pub id: String,
    /// Their usable walks.
    pub walks: usize,
    /// The evidence for a walk of their smallest sitting against their others.
    pub own_score: Option<f32>,
    /// Whether that is too near the threshold to leave room for another day.
    pub weak: bool,
    /// Another subject whom their walks would pass for, were they not enrolled themselves.
    pub look_alike: Option<String>,
}
