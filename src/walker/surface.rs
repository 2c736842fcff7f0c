//! A walker's front surface, and the run of them that makes a walk.

use nalgebra::Vector2;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::scene::Floor;
use crate::source::Intrinsics;

/// The side of a surface's square cells.
pub const CELL_M: f32 = 0.02;
/// Cells across a surface, from the walker's right to their left. The torso's centre is at the middle.
pub const COLUMNS: usize = 48;
/// Cells up a surface, from the floor.
pub const ROWS: usize = 112;

/// What is known about one cell of a surface.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Cell {
    /// The sensor looked and the body is not there.
    #[default]
    Empty,
    /// The sensor saw the body.
    Measured,
    /// A hole in the body, closed from the cells around it.
    Filled,
    /// Out of view, or behind something else.
    Hidden,
}

impl Cell {
    /// Whether the body covers the cell.
    pub fn is_body(self) -> bool {
        matches!(self, Self::Measured | Self::Filled)
    }
}

/// The front of a body at one instant, as seen from straight ahead along the walking direction.
#[derive(Debug, Clone, PartialEq)]
pub struct Surface {
    /// When the frame was taken.
    pub time_s: f64,
    /// The world's x and z at the centre of the chest.
    pub position_m: Vector2<f32>,
    /// The walking direction: zero is against the sensor's z axis, and positive veers to the sensor's right.
    pub heading_rad: f32,
    /// The distance from the sensor along the floor.
    pub range_m: f32,
    /// The height of the top of the head, finer than the cells give it. `None` when it was out of view.
    pub crown_m: Option<f32>,
    /// [`ROWS`] by [`COLUMNS`] cells.
    pub cells: Array2<Cell>,
    /// How far each body cell lies behind the chest; negative is ahead of it. Zero in other cells.
    pub depth_mm: Array2<i16>,
}

/// How people walk before the sensor.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WalkKind {
    /// Towards the sensor.
    #[default]
    Approach,
    /// On a treadmill, or stepping on the spot.
    InPlace,
}

/// One person's surfaces over one passage: all that an enrolment keeps.
#[derive(Debug, Clone, PartialEq)]
pub struct Walk {
    /// How the person walked.
    pub kind: WalkKind,
    /// The camera that saw them.
    pub intrinsics: Intrinsics,
    /// Where the camera stood.
    pub floor: Floor,
    /// In order of time.
    pub surfaces: Vec<Surface>,
}

impl Surface {
    /// Each row's cells and depths, from the floor up.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = (&[Cell; COLUMNS], &[i16; COLUMNS])> {
        let layout = "surfaces are in standard layout";
        let (cells, depth_mm) = (self.cells.as_slice().expect(layout), self.depth_mm.as_slice().expect(layout));
        cells.as_chunks().0.iter().zip(depth_mm.as_chunks().0)
    }
}

/// A bit for each cell of `row` that is of this kind.
#[inline]
pub(crate) fn bits(row: &[Cell; COLUMNS], kind: Cell) -> u64 {
    // The multiplication gathers the low bits of eight bytes into the top one.
    let gather = |cells: &[Cell; 8]| {
        u64::from_le_bytes(cells.map(|cell| u8::from(cell == kind))).wrapping_mul(0x0102_0408_1020_4080) >> 56
    };
    row.as_chunks::<8>().0.iter().rev().fold(0, |bits, cells| bits << 8 | gather(cells))
}

/// The columns of `row` that the body covers.
#[inline]
pub(crate) fn body_columns(row: &[Cell; COLUMNS]) -> impl Iterator<Item = usize> + use<> {
    let mut left = bits(row, Cell::Measured) | bits(row, Cell::Filled);
    std::iter::from_fn(move || {
        let column = (left != 0).then(|| left.trailing_zeros() as usize)?;
        left &= left - 1;
        Some(column)
    })
}
