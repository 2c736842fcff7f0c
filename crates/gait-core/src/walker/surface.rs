//! A walker's front surface, and the run of them that makes a walk.

use nalgebra::Vector2;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::Intrinsics;
use crate::scene::Floor;

/// The side of a surface's square cells.
pub const CELL_M: f32 = 0.02;
/// Cells across a surface, from the walker's right to their left. The torso's centre is at the middle.
pub const COLUMNS: usize = 48;
/// Cells up a surface, from the floor.
pub const ROWS: usize = 112;

/// What is known about one cell of a surface. The body's two kinds have one bit set each.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Cell {
    /// The sensor looked and the body is not there.
    #[default]
    Empty = 0b00,
    /// The sensor saw the body.
    Measured = 0b01,
    /// A hole in the body, closed from the cells around it.
    Filled = 0b10,
    /// Out of view, or behind something else.
    Hidden = 0b11,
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
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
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

/// One row of a surface, with a bit for each column.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "each is named after its kind of cell")]
pub struct RowBits {
    pub measured: u64,
    pub body: u64,
    pub hidden: u64,
}

impl RowBits {
    /// The bits of one row of cells.
    #[inline]
    pub fn of(row: &[Cell; COLUMNS]) -> Self {
        // The multiplication gathers the low bits of eight bytes into the top one.
        let gather = |bytes: u64| (bytes & 0x0101_0101_0101_0101).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        let (mut low, mut high) = (0, 0);
        for cells in row.as_chunks::<8>().0.iter().rev() {
            let bytes = cells.iter().rev().fold(0, |bytes, &cell| bytes << 8 | cell as u64);
            low = low << 8 | gather(bytes);
            high = high << 8 | gather(bytes >> 1);
        }
        Self { measured: low & !high, body: low ^ high, hidden: low & high }
    }

    /// The columns that the body covers.
    #[inline]
    pub fn body_columns(self) -> impl Iterator<Item = usize> {
        let mut left = self.body;
        std::iter::from_fn(move || {
            let column = (left != 0).then(|| left.trailing_zeros() as usize)?;
            left &= left - 1;
            Some(column)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_cell_has_its_bit_in_each_column() {
        for (kind, column) in
            [Cell::Empty, Cell::Measured, Cell::Filled, Cell::Hidden].into_iter().cycle().zip(0..4 * COLUMNS)
        {
            let mut row = [Cell::Empty; COLUMNS];
            row[column / 4] = kind;
            let RowBits { measured, body, hidden } = RowBits::of(&row);
            assert_eq!(
                [measured, body, hidden],
                [kind == Cell::Measured, kind.is_body(), kind == Cell::Hidden]
                    .map(|bit| u64::from(bit) << (column / 4))
            );
        }
    }
}
