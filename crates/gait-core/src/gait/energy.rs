//! Gait Energy Volumes and Images (Sivapalan, Chen, Denman, Sridharan and Fookes, IJCB 2011).

use std::f32::consts::TAU;
use std::ops::Range;

use ndarray::{Array, Array2, Array3, Axis, Dimension, Ix2, RemoveAxis};

use super::Gait;
use crate::walker::{CELL_M, COLUMNS, ROWS, RowBits, Surface};

/// A volume is filled in cubes the size of a surface's cells, and kept as the means of blocks of this many a side.
const POOL: usize = 2;
/// The side of a volume's voxels.
pub const VOXEL_M: f32 = CELL_M * POOL as f32;
/// Voxels from the front of a volume to its back wall.
pub const LAYERS: usize = 28;
const CUBES: usize = LAYERS * POOL;
/// How far ahead of the chest a volume begins.
pub const FRONT_M: f32 = 0.44;

/// The Gait Energy Volume of one cycle by `[row, column, layer]`: the mean of the volumes filled from each front
/// surface to the back wall.
///
/// A back-filled column is a step function of its front's depth. So fronts are counted, and one running sum per cycle
/// stands in for a volume per frame.
pub fn volume<'a>(cycle: impl Iterator<Item = &'a Surface>) -> Array3<f32> {
    // The cube past the last takes the fronts that are behind the wall.
    let mut steps = vec![[0u16; CUBES + 1]; ROWS / POOL * COLUMNS / POOL];
    let mut frames = 0f32;
    for surface in cycle {
        frames += 1.0;
        for (row, (cells, depths_mm)) in surface.rows().enumerate() {
            let steps = &mut steps[row / POOL * COLUMNS / POOL..][..COLUMNS / POOL];
            for column in RowBits::of(cells).body_columns() {
                let step = &mut steps[column / POOL][front_cube(depths_mm[column])];
                *step = step.saturating_add(1);
            }
        }
    }
    let scale = (frames.max(1.0) * POOL.pow(3) as f32).recip();
    let mut voxels = vec![[0.0; LAYERS]; steps.len()];
    for (voxels, steps) in voxels.iter_mut().zip(&steps).filter(|(_, steps)| **steps != [0; CUBES + 1]) {
        let mut filled = 0;
        for (voxel, steps) in voxels.iter_mut().zip(steps.as_chunks::<POOL>().0) {
            let cubes = steps.iter().map(|&step| {
                filled += u32::from(step);
                filled
            });
            *voxel = cubes.sum::<u32>() as f32 * scale;
        }
    }
    let shape = (ROWS / POOL, COLUMNS / POOL, LAYERS);
    Array3::from_shape_vec(shape, voxels.into_flattened()).expect("the shape is that of the steps")
}

/// The energy volume of one part of the cycle, over all of a walk. `phases` run from 0, where the left leg passes the right, to 2π.
pub(crate) fn volume_at(gait: &Gait, phases: Range<f32>) -> Array3<f32> {
    let beats = gait.rhythm.beats.iter().filter(|beat| phases.contains(&(beat.phase + TAU / 4.0).rem_euclid(TAU)));
    volume(beats.map(|beat| gait.surface(beat)))
}

/// The first filled cube behind a front at this depth.
fn front_cube(depth_mm: i16) -> usize {
    let behind_mm = (i32::from(depth_mm) + (FRONT_M * 1e3) as i32).max(0).cast_unsigned();
    ((behind_mm / (CELL_M * 1e3) as u32) as usize).min(CUBES)
}

/// The Gait Energy Image of one cycle by `[row, column]`: the mean of its silhouettes.
pub fn image<'a>(cycle: impl Iterator<Item = &'a Surface>) -> Array2<f32> {
    mean(Ix2(ROWS, COLUMNS), cycle.map(|surface| &surface.cells), |cell| f32::from(u8::from(cell.is_body())))
}

/// The energy of one cycle of aligned images or volumes of any shape: the mean of each element's `occupancy`.
pub fn mean<'a, T: 'a, D: Dimension + 'a>(
    shape: D,
    cycle: impl Iterator<Item = &'a Array<T, D>>,
    occupancy: impl Fn(&T) -> f32,
) -> Array<f32, D> {
    let (mut sum, mut frames) = (Array::zeros(shape), 0f32);
    for frame in cycle {
        frames += 1.0;
        sum.zip_mut_with(frame, |sum, element| *sum += occupancy(element));
    }
    sum / frames.max(1.0)
}

/// The lower half of an energy volume or image whose rows rise from the floor, cleared above the body's centroid.
pub fn lower_body<D: RemoveAxis>(energy: &Array<f32, D>) -> Array<f32, D> {
    let mass: Vec<f32> = energy.outer_iter().map(|row| row.sum()).collect();
    let moment: f32 = mass.iter().enumerate().map(|(row, mass)| (row as f32 + 0.5) * mass).sum();
    let centroid = moment / mass.iter().sum::<f32>().max(f32::MIN_POSITIVE);
    let mut lower = energy.slice_axis(Axis(0), (..mass.len() / 2).into()).to_owned();
    for (row, mut energy) in lower.outer_iter_mut().enumerate() {
        energy *= (centroid - row as f32).clamp(0.0, 1.0);
    }
    lower
}

#[cfg(test)]
mod tests {
    use ndarray::s;
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::walker::Cell;

    fn noise(rng: &mut ChaCha8Rng) -> Surface {
        let kinds = [Cell::Empty, Cell::Measured, Cell::Filled, Cell::Hidden];
        Surface {
            time_s: 0.0,
            position_m: Default::default(),
            heading_rad: 0.0,
            range_m: 3.0,
            crown_m: None,
            cells: Array2::from_shape_simple_fn((ROWS, COLUMNS), || kinds[rng.random_range(0..4)]),
            depth_mm: Array2::from_shape_simple_fn((ROWS, COLUMNS), || rng.random_range(-800..800)),
        }
    }

    /// The paper's words, step by step: a binary volume for each frame, then their mean.
    fn literal_volume(cycle: &[Surface]) -> Array3<f32> {
        let mut sum = Array3::<f32>::zeros((ROWS, COLUMNS, LAYERS * POOL));
        for surface in cycle {
            sum += &Array3::from_shape_fn(sum.dim(), |(row, column, layer)| {
                let back_of_cube_mm = 20 * (layer as i16 + 1) - 440;
                f32::from(surface.cells[(row, column)].is_body() && surface.depth_mm[(row, column)] < back_of_cube_mm)
            });
        }
        Array3::from_shape_fn((ROWS / POOL, COLUMNS / POOL, LAYERS), |(row, column, layer)| {
            let block = sum.slice(s![2 * row..2 * row + 2, 2 * column..2 * column + 2, 2 * layer..2 * layer + 2]);
            block.mean().unwrap() / cycle.len() as f32
        })
    }

    #[test]
    fn the_running_sum_equals_the_mean_of_back_filled_volumes() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let cycle: Vec<_> = (0..5).map(|_| noise(&mut rng)).collect();
        assert!((volume(cycle.iter()) - literal_volume(&cycle)).iter().all(|error| error.abs() < 1e-5));
    }

    #[test]
    fn the_lower_body_ends_at_the_centroid() {
        let energy = Array2::from_shape_fn((20, 2), |(row, _)| f32::from(row < 9));
        assert_eq!(lower_body(&energy).column(0).to_vec(), [1.0, 1.0, 1.0, 1.0, 0.5, 0.0, 0.0, 0.0, 0.0, 0.0]);
    }
}
