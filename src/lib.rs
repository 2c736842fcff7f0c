//! The gaitd service: its configuration, and the daemon that joins a sensor, a store and outputs to the core.
//!
//! The rest is in the crates beside it. See `docs/architecture.md`.

pub mod config;
pub mod daemon;

pub use gait_eval as evaluation;
pub use gait_eval::picture;
pub use gait_sim as simulate;
