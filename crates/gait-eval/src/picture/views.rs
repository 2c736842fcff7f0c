//! Depth frames, surfaces and energies as colours.

use gait_core::Frame;
use gait_core::walker::{Cell, Surface};
use ndarray::{Array2, s};

use super::Colour;
use super::canvas::mix;

/// The box that a frame is shrunk to fit.
pub(super) const VIEW: [usize; 2] = [320, 240];
pub(super) const BACKDROP: Colour = [16, 20, 28];
pub(super) const HIDDEN: Colour = [72, 78, 90];
pub(super) const FILLED: Colour = [240, 110, 190];
/// From dark to bright, so that it also reads in grey.
const HEAT: [Colour; 5] = [BACKDROP, [44, 62, 140], [24, 140, 150], [110, 204, 100], [252, 240, 120]];
/// The depths behind the chest that a surface's colours span, in millimetres.
const SURFACE_SPAN_MM: (f32, f32) = (520.0, -300.0);

/// The colour of a share from 0 to 1.
pub(super) fn heat(share: f32) -> Colour {
    let place = share.clamp(0.0, 1.0) * (HEAT.len() - 1) as f32;
    let below = (place as usize).min(HEAT.len() - 2);
    mix(HEAT[below], HEAT[below + 1], place - below as f32)
}

/// The scene in grey, nearer being brighter, with each mask tinted in its colour.
pub(super) fn scene(frame: &Frame, masks: &[(&Array2<bool>, Colour)]) -> Array2<Colour> {
    let (height, width) = frame.depth_mm.dim();
    let step = (width as f32 / VIEW[0] as f32).max(height as f32 / VIEW[1] as f32);
    Array2::from_shape_fn(((height as f32 / step) as usize, (width as f32 / step) as usize), |(row, column)| {
        let at = [(row as f32 * step) as usize, (column as f32 * step) as usize];
        let grey = match frame.depth_mm[at] {
            0 => BACKDROP,
            depth_mm => mix([225; 3], [50, 54, 62], f32::from(depth_mm) / 8000.0),
        };
        masks.iter().find(|(mask, _)| mask[at]).map_or(grey, |&(_, tint)| mix(grey, tint, 0.85))
    })
}

/// A front surface, upright, nearer being brighter.
pub(super) fn surface(surface: &Surface) -> Array2<Colour> {
    let (far, near) = SURFACE_SPAN_MM;
    let colours = ndarray::Zip::from(&surface.cells).and(&surface.depth_mm).map_collect(|cell, &depth_mm| {
        let measured = heat(((f32::from(depth_mm) - far) / (near - far)).max(0.15));
        match cell {
            Cell::Empty => BACKDROP,
            Cell::Hidden => HIDDEN,
            Cell::Measured => measured,
            Cell::Filled => mix(measured, FILLED, 0.6),
        }
    });
    colours.slice_move(s![..;-1, ..])
}

/// Values whose rows rise from the floor, upright, with `full` the brightest.
pub(super) fn energy(values: &Array2<f32>, full: f32) -> Array2<Colour> {
    values.slice(s![..;-1, ..]).mapv(|value| heat(value / full.max(f32::MIN_POSITIVE)))
}
