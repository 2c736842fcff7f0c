//! From a walk to a name.

mod algebra;
mod paper;
mod params;
mod recogniser;
mod sample;
pub mod subspace;
mod verdict;

pub use params::{Method, Params, ParamsError};
pub use recogniser::{Enrolled, Question, Recogniser};
pub use sample::Sample;
pub use verdict::{Candidate, Decision, Match, Reason, Verdict};
