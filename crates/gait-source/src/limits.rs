//! Limits that hold for every format of recording.

/// Twice the side of the largest depth camera's image.
pub const MAX_SIDE: usize = 4096;
