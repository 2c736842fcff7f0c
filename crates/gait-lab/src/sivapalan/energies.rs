//! Energy images and volumes, one for each cycle of a walk. Rows rise from the floor.

use gait_core::gait::{Beat, energy, quantile};
use ndarray::{Array, Array2, Array3, Dimension, RemoveAxis};
use rayon::prelude::*;

use super::hull::Hull;
use super::rig::CameraView;
use crate::VideoFault;
use crate::pass::{Blob, Pass, PassFrame, rhythm_of_steps};

/// The rows and columns of a treadmill camera's aligned silhouette.
const IMAGE: [usize; 2] = [96, 56];
/// The rows that the walker fills. With this much room above, the centroid is in the lower half.
const STATURE_ROWS: f32 = 80.0;

/// The Gait Energy Images of a pass across the view.
pub fn side_images(pass: &Pass) -> Vec<Array2<f32>> {
    let aligned: Vec<_> = pass.views.iter().map(PassFrame::centred_silhouette).collect();
    pass.rhythm.cycles().map(|cycle| mean(&aligned, cycle, |&cover| cover)).collect()
}

fn mean<T, D: Dimension>(frames: &[Array<T, D>], cycle: &[Beat], occupancy: fn(&T) -> f32) -> Array<f32, D> {
    energy::mean(frames[0].raw_dim(), cycle.iter().map(|beat| &frames[beat.index]), occupancy)
}

/// Everything that the paper makes of one cycle on a treadmill.
#[derive(Debug, Clone)]
pub struct Energies {
    /// Each camera's Gait Energy Image.
    pub images: Vec<Array2<f32>>,
    /// The Gait Energy Volume of the visual hull.
    pub hull: Array3<f32>,
    /// The Gait Energy Volume of the hull's back-filled front.
    pub frontal: Array3<f32>,
}

impl Energies {
    /// Those of each cycle that the cameras saw.
    pub fn of(views: &[CameraView]) -> Result<Vec<Self>, VideoFault> {
        if views.len() < 2 {
            return Err(VideoFault::NoHull);
        }
        let hulls = Hull::carve(views);
        let time_s = |frame: usize| frame as f32 / views[0].fps;
        let frames: Vec<usize> = (0..hulls.len()).filter(|&frame| hulls[frame].is_body()).collect();
        if frames.is_empty() {
            return Err(VideoFault::NoHull);
        }
        let rhythm = rhythm_of_steps(
            &frames.iter().map(|&frame| (time_s(frame), hulls[frame].leg_spread())).collect::<Vec<_>>(),
        )?;
        let (volumes, fronts): (Vec<_>, Vec<_>) =
            frames.par_iter().map(|&frame| (hulls[frame].volume(), hulls[frame].front(time_s(frame)))).unzip();
        let aligned: Vec<_> = views.par_iter().map(|view| align(view, &frames)).collect();
        let cycles = rhythm.cycles().map(|cycle| Self {
            images: aligned.iter().map(|view| mean(view, cycle, |&covered| f32::from(u8::from(covered)))).collect(),
            hull: mean(&volumes, cycle, |&eighths| f32::from(eighths) / 8.0),
            frontal: energy::volume(cycle.iter().map(|beat| &fronts[beat.index])),
        });
        Ok(cycles.collect())
    }

    /// The multi-view GEI: every camera's vector, joined.
    pub fn multi_view_vector(&self) -> Vec<f32> {
        self.images.iter().flat_map(lower_body_vector).collect()
    }

    /// The lower body in the hull's volume.
    pub fn hull_vector(&self) -> Vec<f32> {
        lower_body_vector(&self.hull)
    }

    /// The lower body in the frontal volume.
    pub fn frontal_vector(&self) -> Vec<f32> {
        lower_body_vector(&self.frontal)
    }
}

/// What is compared of an energy image or volume: the part below the centroid.
pub fn lower_body_vector<D: RemoveAxis>(energy: &Array<f32, D>) -> Vec<f32> {
    energy::lower_body(energy).into_iter().collect()
}

/// A camera's silhouettes of these frames, scaled to one height and centred on the chest.
fn align(view: &CameraView, frames: &[usize]) -> Vec<Array2<bool>> {
    let blob = |&frame: &usize| {
        let silhouette = &view.silhouettes[frame];
        let covered = silhouette.iter().zip(0u32..).filter(|(covered, _)| **covered);
        let width = silhouette.ncols() as u32;
        Blob::of(&covered.map(|(_, pixel)| (pixel % width, pixel / width)).collect::<Vec<_>>()).unwrap_or_default()
    };
    let blobs: Vec<Blob> = frames.iter().map(blob).collect();
    let usual = |value: fn(&Blob) -> f32| quantile(blobs.iter().map(value), 0.5).unwrap_or(0.0);
    let (bottom, scale) = (usual(|blob| blob.bottom), usual(|blob| blob.bottom - blob.top) / STATURE_ROWS);
    let aligned = frames.iter().zip(&blobs).map(|(&frame, blob)| {
        Array2::from_shape_fn(IMAGE, |(row, column)| {
            let (y, x) =
                (bottom - (row as f32 - 3.0) * scale, blob.chest_x + (column as f32 - IMAGE[1] as f32 / 2.0) * scale);
            view.silhouettes[frame]
                .get([y, x].map(|value| (value + 0.5) as i32 as usize))
                .is_some_and(|&covered| covered)
        })
    });
    aligned.collect()
}
