//! The camera methods of the two papers behind `gaitd`, which the daemon does not need. See `docs/gait-lab.md`.
//!
//! A [`Video`] of a walk across the view becomes a [`Pass`]. [`cunado`] fits the paper's moving line to its edges, and
//! [`LegOutline`] fits two whole legs to its silhouettes. [`sivapalan`] makes energy images and volumes, and [`classify`]
//! tells people apart by any of them.

mod background;
pub mod classify;
pub mod cunado;
mod error;
pub mod leg;
mod outline;
pub mod pass;
pub mod plane;
pub mod reproduce;
pub mod simulated;
pub mod sivapalan;
pub mod video;

pub use error::{Error, VideoFault};
pub use outline::LegOutline;
pub use pass::Pass;
pub use video::Video;
