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

pub use crop::mask;
pub use crops::{Crops, SurfaceBuilder};
pub use detect::{Detector, Sighting};
pub use surface::RowBits;
pub use surface::{CELL_M, COLUMNS, Cell, ROWS, Surface, Walk, WalkKind};
pub use track::{Activity, Track, Tracker};
pub use trail::{Course, Trail};
