//! People: found in each frame, followed between frames, and turned into aligned front surfaces.

mod surface;

pub use surface::{CELL_M, COLUMNS, Cell, ROWS, Surface, Walk, WalkKind};
