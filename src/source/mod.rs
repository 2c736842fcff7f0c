//! Depth frames, and the places they come from.

mod frame;

pub use frame::{Frame, Intrinsics};
