//! The visual hull: the voxels that every camera sees inside its silhouette.

use gait_core::gait::energy::{LAYERS, VOXEL_M};
use gait_core::walker::{CELL_M, COLUMNS, Cell, ROWS, Surface};
use nalgebra::Vector3;
use ndarray::{Array2, Array3};
use rayon::prelude::*;

use super::rig::CameraView;

/// The carved box is as high and wide as a surface, and this many cells from front to back.
const DEPTH: usize = 80;
/// Cells along the side of an energy volume's voxel.
const POOL: usize = (VOXEL_M / CELL_M + 0.5) as usize;
/// The shape of an aligned volume: that of the library's energy volumes.
const VOLUME: [usize; 3] = [ROWS / POOL, COLUMNS / POOL, LAYERS];

/// One frame's cubes: the row up from the floor, the column to the walker's left and the layer towards their back.
#[derive(Debug, Clone)]
pub struct Hull(Vec<[u8; 3]>);

impl Hull {
    /// The hull of each frame that all the cameras have. What any camera cannot see is carved away.
    pub fn carve(views: &[CameraView]) -> Vec<Self> {
        let all = ndarray::indices((ROWS, COLUMNS, DEPTH))
            .into_iter()
            .map(|(row, column, layer)| [row as u8, column as u8, layer as u8]);
        // Cubes that some camera never sees covered are dropped once, which leaves few to test in each frame.
        let mut cubes: Vec<_> = all.collect();
        for view in views {
            let ever = view.silhouettes.iter().fold(view.silhouettes[0].clone(), |ever, silhouette| ever | silhouette);
            let (pixel, ever) = (pixel_finder(view), flat(&ever));
            cubes.retain(|&cube| pixel(cube).is_some_and(|pixel| ever[pixel]));
        }
        let pixels: Vec<Vec<usize>> =
            views.iter().map(|view| cubes.iter().copied().filter_map(pixel_finder(view)).collect()).collect();
        let frames = views.iter().map(|view| view.silhouettes.len()).min().unwrap_or(0);
        let hull = |frame: usize| {
            let mut kept: Vec<usize> = (0..cubes.len()).collect();
            for (view, pixels) in views.iter().zip(&pixels) {
                let silhouette = flat(&view.silhouettes[frame]);
                kept.retain(|&cube| silhouette[pixels[cube]]);
            }
            Self(kept.into_iter().map(|cube| cubes[cube]).collect())
        };
        (0..frames).into_par_iter().map(hull).collect()
    }

    /// Whether it is of a size to hold a person: 20 to 700 litres.
    pub fn is_body(&self) -> bool {
        (0.02..0.7).contains(&(self.0.len() as f32 * CELL_M.powi(3)))
    }

    /// How widely the shins are spread along the walking direction, in cells.
    pub fn leg_spread(&self) -> f32 {
        let layers: ndarray::Array1<f32> =
            self.0.iter().filter(|cube| (5..22).contains(&cube[0])).map(|cube| cube[2].into()).collect();
        if layers.is_empty() { 0.0 } else { layers.std(0.0) }
    }

    /// The hull aligned on the centre of its torso, as the share of each voxel that it fills, in eighths.
    pub fn volume(&self) -> Array3<u8> {
        let [column, layer] = self.torso_centre(self.0.iter().copied());
        let mut volume = Array3::zeros(VOLUME);
        for cube in &self.0 {
            let column = (usize::from(cube[1]) + COLUMNS / 2).checked_sub(column.round() as usize);
            let layer = (usize::from(cube[2]) + LAYERS * POOL / 2).checked_sub(layer.round() as usize);
            if let Some(voxel) = column.zip(layer).and_then(|(column, layer)| {
                volume.get_mut([usize::from(cube[0]), column, layer].map(|cell| cell / POOL))
            }) {
                *voxel += 1;
            }
        }
        volume
    }

    /// What a depth camera straight ahead would see, aligned on the centre of the torso's surface.
    pub fn front(&self, time_s: f32) -> Surface {
        let fronts = || self.0.chunk_by(|a, b| a[..2] == b[..2]).map(|line| line[0]);
        let [middle, chest] = self.torso_centre(fronts());
        let (mut cells, mut depth_mm) = (Array2::default((ROWS, COLUMNS)), Array2::zeros((ROWS, COLUMNS)));
        for [row, column, layer] in fronts() {
            let column = (usize::from(column) + COLUMNS / 2).checked_sub(middle.round() as usize);
            if let Some(at) = column.filter(|&column| column < COLUMNS).map(|column| [row.into(), column]) {
                cells[at] = Cell::Measured;
                depth_mm[at] = ((f32::from(layer) - chest) * CELL_M * 1e3) as i16;
            }
        }
        Surface {
            time_s: time_s.into(),
            position_m: Default::default(),
            heading_rad: 0.0,
            range_m: 0.0,
            crown_m: None,
            cells,
            depth_mm,
        }
    }

    /// The mean column and layer of those of `cubes` that are at the height of the upper chest, above any load.
    fn torso_centre(&self, cubes: impl Iterator<Item = [u8; 3]>) -> [f32; 2] {
        let top = f32::from(self.0.last().map_or(0, |cube| cube[0]));
        let torso = cubes.filter(|cube| (0.72 * top..0.82 * top).contains(&cube[0].into()));
        let sums = torso.fold(Vector3::zeros(), |sums, cube| sums + Vector3::new(1.0, cube[1].into(), cube[2].into()));
        [sums.y, sums.z].map(|sum: f32| sum / f32::max(sums.x, 1.0))
    }
}

fn flat(silhouette: &Array2<bool>) -> &[bool] {
    silhouette.as_slice().expect("silhouettes are in standard layout")
}

/// A function from a cube to the index of the pixel that sees its centre.
fn pixel_finder(view: &CameraView) -> impl Fn([u8; 3]) -> Option<usize> {
    let (project, (height, width)) = (view.calibration.projector(), view.silhouettes[0].dim());
    move |cube| {
        let [row, column, layer] = cube.map(|cell| f32::from(cell) + 0.5);
        let at = project(Vector3::new(DEPTH as f32 / 2.0 - layer, column - COLUMNS as f32 / 2.0, row) * CELL_M)?;
        let (x, y) = (at.x + 0.5, at.y + 0.5);
        ((0.0..width as f32).contains(&x) && (0.0..height as f32).contains(&y)).then(|| y as usize * width + x as usize)
    }
}
