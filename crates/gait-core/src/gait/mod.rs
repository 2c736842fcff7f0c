//! What a walk is made of: its cycles, their energy volumes and images, the legs' motion and the body's measures.

pub mod energy;
pub mod fourier;
pub mod legs;
pub mod motion;
pub(crate) mod path;
pub mod profile;
mod rhythm;
mod stride;

pub use rhythm::{Beat, Rhythm};
pub use stride::{Gait, LEAST_FPS, Shortfall, quantile};
