//! One subject of a gallery.

use super::Sample;

/// A subject, as recognition needs them. One who is barred is recognised too, and so not taken for someone else.
#[derive(Debug, Clone, PartialEq)]
pub struct Enrolled {
    /// The subject's id.
    pub id: String,
    /// One for each walk, made for the method in use.
    pub samples: Vec<Sample>,
}

impl Enrolled {
    /// The fewest walks that enrol someone: it takes two to see how much a person varies.
    pub const MIN_WALKS: usize = 2;
    /// The number of walks to ask for.
    pub const RECOMMENDED_WALKS: usize = 4;
}
