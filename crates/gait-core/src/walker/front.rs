//! From a person's pixels to their front surface.

use std::ops::Range;

use multiversion::multiversion;
use nalgebra::{Matrix3, Vector3};
use ndarray::{Array2, s};

use super::crop::{BLOCK, Crop, LANES};
use super::detect::CHEST;
use super::{CELL_M, COLUMNS, Cell, ROWS, RowBits, Surface};

/// No part of a walker is farther ahead of or behind their trunk.
const REACH_MM: f32 = 800.0;
/// A tally holds a count above this bit, and a sum of depths below it.
const COUNT_SHIFT: u32 = 21;
const CELLS: usize = ROWS * COLUMNS;
/// Samples that miss the surface are tallied past its end, spread out so that they need not wait on each other.
const TALLIES: usize = (CELLS + LANES).next_power_of_two();
/// The longest run of cells down a limb that is taken for a hole.
const LONGEST_HOLE: usize = 4;
/// A cell counts once the body covers this share of it, about half, so that outlines do not swell as the walker nears.
const COVERED_SHARE: f32 = 0.42;
/// The columns to either side of the middle that are chest, clear of the arms.
const HALF_CHEST_COLUMNS: usize = 6;
/// The trunk, in which gaps are closed: as shares of stature, and in columns to either side of the middle.
const TRUNK: Range<f32> = 0.55..0.8;
const HALF_TRUNK_COLUMNS: usize = 7;
/// The crown is looked for in this much of the top of a crop.
const CROWN_SEARCH_M: f32 = 0.2;
/// More than any cell is ahead of the chest. Adding it lets [`whole`] round a negative depth.
const ROUNDING_BIAS_MM: u32 = 4096;

/// Builds surfaces. The buffers are kept from one to the next.
#[derive(Debug, Default)]
pub struct FrontBuilder {
    tallies: Vec<u32>,
    heights_m: Vec<f32>,
}

impl FrontBuilder {
    /// The surface of `crop` as seen by someone facing a walker on this heading.
    pub fn build(&mut self, crop: &Crop, heading_rad: f32) -> Surface {
        // The walker's own axes: columns, rows, and millimetres behind the farthest reach ahead.
        let (sin, cos) = heading_rad.sin_cos();
        let scale = Matrix3::from_diagonal(&Vector3::new(1.0 / CELL_M, 1.0 / CELL_M, 1e3));
        let turn = scale * Matrix3::new(cos, 0.0, sin, 0.0, 1.0, 0.0, -sin, 0.0, cos);
        let foot_m = Vector3::new(crop.position_m.x, 0.0, crop.position_m.y);
        let sensor = turn * (crop.sensor_m - foot_m) + Vector3::new(COLUMNS as f32 / 2.0, 0.0, REACH_MM);
        self.tallies.clear();
        self.tallies.resize(TALLIES, 0);
        tally(&mut self.tallies, &crop.depth_mm, crop.width, &crop.rays.map(|ray| turn * ray), &sensor);

        let (mut cells, mut depth_mm) = (vec![Cell::Empty; CELLS], vec![0; CELLS]);
        let least = (COVERED_SHARE * (CELL_M / crop.pitch_m).powi(2)).round().max(1.0) as u32;
        average(&mut cells, &mut depth_mm, &self.tallies, least, self.chest_mm(crop.top_m));
        close_limbs(&mut cells, &mut depth_mm);
        close_trunk(&mut cells, &mut depth_mm, crop.top_m);
        let shape = "a surface has ROWS by COLUMNS cells";
        let mut cells = Array2::from_shape_vec((ROWS, COLUMNS), cells).expect(shape);
        mark_hidden(&mut cells, crop);
        Surface {
            time_s: crop.time_s,
            position_m: crop.position_m,
            heading_rad,
            range_m: crop.position_m.norm(),
            crown_m: self.crown_m(crop),
            cells,
            depth_mm: Array2::from_shape_vec((ROWS, COLUMNS), depth_mm).expect(shape),
        }
    }

    /// The mean depth of the middle of the chest.
    fn chest_mm(&self, top_m: f32) -> f32 {
        let rows = row_at(CHEST.start * top_m)..row_at(CHEST.end * top_m);
        let tallies = rows.flat_map(|row| {
            &self.tallies[row * COLUMNS + COLUMNS / 2 - HALF_CHEST_COLUMNS..][..2 * HALF_CHEST_COLUMNS]
        });
        let (count, sum) = tallies.fold((0, 0), |(count, sum), &tally| (count + split(tally).0, sum + split(tally).1));
        if count > 0 { sum as f32 / count as f32 } else { REACH_MM }
    }

    /// The height above which lie 25 cm² of the head, plus the height of that cap. The highest pixel alone is noisy.
    fn crown_m(&mut self, crop: &Crop) -> Option<f32> {
        const CAP_M2: f32 = 25e-4;
        const CAP_M: f32 = 0.028;
        if crop.cut_off {
            return None;
        }
        self.heights_m.clear();
        let rows = crop.depth_mm.chunks_exact(crop.width).enumerate();
        for (row, depths_mm) in rows.take((CROWN_SEARCH_M / crop.pitch_m) as usize) {
            let first = crop.rays[0].y + crop.rays[2].y * row as f32;
            let readings = depths_mm.iter().enumerate().filter(|(_, depth)| **depth != 0);
            let height =
                |(column, &depth)| f32::from(depth) * (first + crop.rays[1].y * column as f32) + crop.sensor_m.y;
            self.heights_m.extend(readings.map(height));
        }
        let rank = (CAP_M2 / crop.pitch_m.powi(2)) as usize;
        (rank < self.heights_m.len())
            .then(|| *self.heights_m.select_nth_unstable_by(rank, |a, b| b.total_cmp(a)).1 + CAP_M)
    }
}

fn row_at(height_m: f32) -> usize {
    ((height_m / CELL_M) as usize).min(ROWS)
}

/// The count and the sum of depths.
#[inline]
fn split(tally: u32) -> (u32, u32) {
    (tally >> COUNT_SHIFT, tally & ((1 << COUNT_SHIFT) - 1))
}

/// Rounds a small number that is not negative. `as` would do, but its saturation does not vectorise.
#[inline]
fn whole(number: f32) -> u32 {
    const SHIFT: f32 = (1 << 23) as f32;
    (number + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits())
}

/// Adds each reading to the tally of its cell.
#[multiversion(targets = "simd")]
fn tally(tallies: &mut [u32], depth_mm: &[u16], width: usize, rays: &[Vector3<f32>; 3], sensor: &Vector3<f32>) {
    let tallies = &mut tallies[..TALLIES];
    let [first, across, down] = rays.map(<[f32; 3]>::from);
    let sensor = <[f32; 3]>::from(*sensor);
    for (row, depths_mm) in depth_mm.chunks_exact(width).enumerate() {
        let chunks = depths_mm.as_chunks::<LANES>().0.iter().enumerate();
        for (chunk, depths_mm) in chunks.filter(|(_, depths_mm)| **depths_mm != [0; LANES]) {
            let ray: [f32; 3] =
                std::array::from_fn(|a| first[a] + down[a] * row as f32 + across[a] * (LANES * chunk) as f32);
            let (mut cells, mut entries) = ([0u32; LANES], [0u32; LANES]);
            for lane in 0..LANES {
                let along = |a: usize| f32::from(depths_mm[lane]) * (ray[a] + across[a] * lane as f32) + sensor[a];
                let (x, y, z) = (whole(along(0) - 0.5), whole(along(1) - 0.5), whole(along(2)));
                let inside =
                    (depths_mm[lane] != 0) & (x < COLUMNS as u32) & (y < ROWS as u32) & (z < 2 * REACH_MM as u32);
                cells[lane] =
                    if inside { y.wrapping_mul(COLUMNS as u32).wrapping_add(x) } else { (CELLS + lane) as u32 };
                entries[lane] = z | 1 << COUNT_SHIFT;
            }
            for (cell, entry) in cells.into_iter().zip(entries) {
                let tally = &mut tallies[cell as usize % TALLIES];
                *tally = tally.wrapping_add(entry);
            }
        }
    }
}

#[multiversion(targets = "simd")]
fn average(cells: &mut [Cell], depth_mm: &mut [i16], tallies: &[u32], least: u32, chest_mm: f32) {
    for ((cell, depth), &tally) in cells.iter_mut().zip(depth_mm).zip(tallies) {
        let (count, sum) = split(tally);
        let mean_mm = sum as i32 as f32 / count.max(1) as i32 as f32;
        let behind = whole(mean_mm - chest_mm + ROUNDING_BIAS_MM as f32).wrapping_sub(ROUNDING_BIAS_MM) as i16;
        (*cell, *depth) = if count >= least { (Cell::Measured, behind) } else { (Cell::Empty, 0) };
    }
}

/// Fills the cells between two of the body, `stride` apart, with a straight line.
fn bridge(cells: &mut [Cell], depth_mm: &mut [i16], from: usize, to: usize, stride: usize) {
    let steps = ((to - from) / stride) as i32;
    let (start, end) = (i32::from(depth_mm[from]), i32::from(depth_mm[to]));
    for step in 1..steps {
        let cell = from + step as usize * stride;
        cells[cell] = Cell::Filled;
        depth_mm[cell] = (start + (end - start) * step / steps) as i16;
    }
}

/// Closes short gaps up and down. Gaps across are mostly real: between the legs, or an arm and the trunk.
fn close_limbs(cells: &mut [Cell], depth_mm: &mut [i16]) {
    let mut body = [0u64; ROWS];
    body.iter_mut().zip(cells.as_chunks::<COLUMNS>().0).for_each(|(bits, row)| *bits = RowBits::of(row).measured);
    for row in 0..ROWS - 2 {
        let mut open = body[row] & !body[row + 1];
        for (above, bits) in body.iter().enumerate().skip(row + 2).take(LONGEST_HOLE) {
            let mut closed = open & bits;
            open &= !closed;
            while closed != 0 {
                let column = closed.trailing_zeros() as usize;
                bridge(cells, depth_mm, row * COLUMNS + column, above * COLUMNS + column, COLUMNS);
                closed &= closed - 1;
            }
        }
    }
}

/// Nothing shows through a trunk, so any gap in one is dark cloth or a shadow.
fn close_trunk(cells: &mut [Cell], depth_mm: &mut [i16], top_m: f32) {
    for row in row_at(TRUNK.start * top_m)..row_at(TRUNK.end * top_m) {
        let mut last = None;
        let middle = row * COLUMNS + COLUMNS / 2;
        for cell in middle - HALF_TRUNK_COLUMNS..middle + HALF_TRUNK_COLUMNS {
            if cells[cell].is_body()
                && let Some(from) = last.replace(cell).filter(|from| cell - from > 1)
            {
                bridge(cells, depth_mm, from, cell, 1);
            }
        }
    }
}

fn mark_hidden(cells: &mut Array2<Cell>, crop: &Crop) {
    for (row, &bits) in crop.hidden.iter().enumerate().filter(|(_, bits)| **bits != 0) {
        for column in (0..COLUMNS / BLOCK).filter(|column| bits >> column & 1 == 1) {
            let mut block = cells.slice_mut(s![row * BLOCK..(row + 1) * BLOCK, column * BLOCK..(column + 1) * BLOCK]);
            block.map_inplace(|cell| *cell = if cell.is_body() { *cell } else { Cell::Hidden });
        }
    }
}
