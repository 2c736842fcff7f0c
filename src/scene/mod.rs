//! The room: where the floor is, and which readings are walls and furniture.

mod floor;

pub use floor::Floor;
