//! The room: where the floor is, and which readings are walls and furniture.
//!
//! All of it works on a coarse copy of each frame, about 160 pixels wide.

mod anchor;
mod background;
mod doorway;
mod figure;
mod floor;
mod lane;
mod projection;
mod room;
mod shape;
mod survey;

pub use doorway::{Area, DoorPlace, Doorway, DoorwayError};
pub use floor::Floor;
pub(crate) use lane::REACH_M;
pub use lane::{Lane, LaneError};
pub use projection::Projection;
pub use room::{RoomModel, View, find_floor};
pub(crate) use shape::{Cropping, has_human_shape};

/// Fills `picked` with every `stride`th reading of `row`.
#[multiversion::multiversion(targets = "simd")]
pub(crate) fn pick(picked: &mut [u16], row: &[u16], stride: usize) {
    // The usual strides are spelt out because only a constant one vectorises.
    #[inline(always)]
    fn every<const STRIDE: usize>(picked: &mut [u16], row: &[u16]) -> usize {
        let blocks = row.as_chunks::<STRIDE>().0;
        picked.iter_mut().zip(blocks).for_each(|(picked, block)| *picked = block[0]);
        blocks.len()
    }
    let done = match stride {
        1 => every::<1>(picked, row),
        2 => every::<2>(picked, row),
        4 => every::<4>(picked, row),
        _ => 0,
    };
    picked.iter_mut().enumerate().skip(done).for_each(|(index, picked)| *picked = row[index * stride]);
}
