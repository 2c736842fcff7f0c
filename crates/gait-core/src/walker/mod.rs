//! People: found in each frame, followed between frames, and turned into aligned front surfaces.

mod crop;
mod crops;
mod detect;
mod front;
mod furniture;
mod plan;
mod surface;
mod track;
mod trail;

pub(crate) use crop::mask;
pub(crate) use crops::{Crops, SurfaceBuilder};
pub(crate) use detect::Detector;
pub use detect::Sighting;
pub use surface::{CELL_M, COLUMNS, Cell, ROWS, RowBits, Surface, Walk, WalkKind};
pub(crate) use track::Tracker;
pub use track::{Activity, Track};
pub(crate) use trail::{Course, Trail};
