//! A timestamped depth image and the pinhole model that goes with it.

use nalgebra::Vector3;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

/// The pinhole model of a depth camera, in pixels.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Intrinsics {
    /// Columns in the image.
    pub width: usize,
    /// Rows in the image.
    pub height: usize,
    /// Horizontal focal length.
    pub fx: f32,
    /// Vertical focal length.
    pub fy: f32,
    /// The column of the optical axis.
    pub cx: f32,
    /// The row of the optical axis.
    pub cy: f32,
}

impl Intrinsics {
    /// The nominal Kinect v1, scaled to an image of this size.
    pub fn kinect(width: usize, height: usize) -> Self {
        let focal = 575.8 * width as f32 / 640.0;
        Self { width, height, fx: focal, fy: focal, cx: width as f32 / 2.0, cy: height as f32 / 2.0 }
    }

    /// The point that a pixel sees at a depth of one, with x to the right, y down and z ahead.
    pub fn ray(&self, column: f32, row: f32) -> Vector3<f32> {
        Vector3::new((column - self.cx) / self.fx, (row - self.cy) / self.fy, 1.0)
    }

    /// The column and row at which a point ahead of the camera appears.
    pub fn pixel(&self, point: Vector3<f32>) -> (f32, f32) {
        (self.cx + self.fx * point.x / point.z, self.cy + self.fy * point.y / point.z)
    }
}

/// One depth image.
#[derive(Debug, Clone, PartialEq)]
pub struct Frame {
    /// Seconds since the first frame of the recording or stream. It only ever increases.
    pub time_s: f64,
    /// The camera that took the image.
    pub intrinsics: Intrinsics,
    /// Millimetres along the optical axis by `[row, column]`, in standard layout. Zero is no reading.
    pub depth_mm: Array2<u16>,
}

impl Frame {
    /// A frame with no readings, to be filled in.
    pub fn blank(intrinsics: Intrinsics) -> Self {
        Self { time_s: 0.0, intrinsics, depth_mm: Array2::zeros((intrinsics.height, intrinsics.width)) }
    }

    /// The readings, row after row.
    pub fn pixels(&self) -> &[u16] {
        self.depth_mm.as_slice().expect("frames are in standard layout")
    }

    /// The readings, row after row, for writing.
    pub fn pixels_mut(&mut self) -> &mut [u16] {
        self.depth_mm.as_slice_mut().expect("frames are in standard layout")
    }

    /// The median of the readings, if there are any.
    pub fn median_depth_m(&self) -> Option<f32> {
        let mut readings: Vec<u16> = self.pixels().iter().copied().filter(|&depth| depth > 0).collect();
        let middle = readings.len().checked_sub(1)? / 2;
        Some(f32::from(*readings.select_nth_unstable(middle).1) / 1000.0)
    }
}
