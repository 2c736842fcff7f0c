//! From depth frames to who a walker is, and whether the door opens.
//!
//! Nothing here does I/O, reads a clock or waits. Frames pass one way through the modules, and each imports only from those
//! before it: [`scene`], [`walker`], [`gait`], [`recognition`], [`pipeline`], [`admission`]. See `docs/architecture.md`.

pub mod admission;
mod frame;
pub mod gait;
mod label;
pub mod pipeline;
pub mod recognition;
pub mod scene;
pub mod walker;

pub use frame::{Frame, Intrinsics};
pub use label::{Label, TextError};

/// The word that stands for one of an enum's values in JSON.
pub fn word(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default().replace('"', "")
}
