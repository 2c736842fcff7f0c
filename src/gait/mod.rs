//! What a walk is made of: its cycles, their energy volumes and images, the legs' motion and the body's measures.

pub mod energy;
pub mod fourier;
mod rhythm;
mod stride;

pub use rhythm::{Beat, Rhythm};
pub(crate) use stride::lead_m;
pub use stride::{Gait, Shortfall, quantile};
