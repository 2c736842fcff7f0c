//! From a walk to a name.

mod adaptation;
mod algebra;
mod crossing;
pub mod cues;
mod enrolled;
mod evidence;
mod features;
mod health;
pub mod learning;
mod maths;
mod model;
mod paper;
mod params;
pub mod prior;
mod recogniser;
mod sample;
pub mod screening;
mod signs;
mod sittings;
pub mod subspace;
mod threshold;
pub mod training;
mod verdict;

pub use enrolled::Enrolled;
pub use health::{Accuracy, Health, SubjectHealth};
pub use params::{Method, Params, ParamsError};
pub use recogniser::{Question, Recogniser};
pub use sample::Sample;
pub use verdict::{Candidate, Decision, Match, Reason, Verdict};
