//! Cunado, Nixon and Carter, "Automatic extraction and description of human gait models for recognition purposes",
//! Computer Vision and Image Understanding 90, 2003.

mod fit;
pub mod genetic;
pub mod hough;
pub mod model;
pub mod per_frame;
mod polish;
pub mod synthetic;
mod votes;

pub use fit::{CycleFit, FitSettings, Search};
pub use votes::{Edges, Votes, widened};
