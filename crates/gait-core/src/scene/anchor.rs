//! Whether the sensor is still where it was when the floor was found.
//!
//! A real sensor bends a flat floor by centimetres, so a plane refitted to whatever part of the floor people leave
//! uncovered wanders by a degree or two. Comparing each floor pixel with its own earlier reading has no such error.

use super::survey::tolerance_m;
use super::{Floor, Projection};
use crate::Frame;

/// Readings of one spot differ by less than this in inverse depth, per millimetre: two steps of a Kinect's disparity.
const SAME_PER_MM: f32 = 6e-6;
/// One pixel in this many is sample enough.
const SAMPLE_STRIDE: usize = 3;
/// The share of the sample that must be unchanged. People may cover the rest.
const HOLDING_SHARE: f32 = 0.65;
/// The same among those still on the floor. It is higher, since no one covers them.
const HOLDING_ON_FLOOR_SHARE: f32 = 0.75;
/// A handful of pixels prove nothing, so a share is taken of at least one in this many of the sample.
const LEAST_COUNTED_ONE_IN: usize = 10;

/// A sample of the floor's pixels, with their readings.
#[derive(Debug, Default)]
pub struct Anchor {
    readings: Vec<(usize, u16)>,
}

impl Anchor {
    /// Remembers the pixels of `frame` that lie on `floor`.
    pub fn set(&mut self, frame: &Frame, floor: &Floor) {
        self.readings.clear();
        let on_floor = on_floor(frame, floor);
        self.readings.extend(
            frame.pixels().iter().copied().enumerate().step_by(SAMPLE_STRIDE).filter(|&(pixel, _)| on_floor(pixel)),
        );
    }

    /// Whether most of those pixels read as they did.
    pub fn holds(&self, frame: &Frame) -> bool {
        self.unchanged_share(frame, |pixel| frame.pixels()[pixel] != 0) > HOLDING_SHARE
    }

    /// Whether those of them that lie on `floor` do, in which case it is the same floor, partly covered.
    pub fn holds_on(&self, frame: &Frame, floor: &Floor) -> bool {
        self.unchanged_share(frame, on_floor(frame, floor)) > HOLDING_ON_FLOOR_SHARE
    }

    fn unchanged_share(&self, frame: &Frame, counts: impl Fn(usize) -> bool) -> f32 {
        let (mut counted, mut unchanged) = (0, 0);
        for &(pixel, then_mm) in self.readings.iter().filter(|(pixel, _)| counts(*pixel)) {
            let (then_mm, now_mm) = (f32::from(then_mm), f32::from(frame.pixels()[pixel]));
            counted += 1;
            unchanged += usize::from((then_mm - now_mm).abs() < SAME_PER_MM * then_mm * now_mm);
        }
        unchanged as f32 / counted.max(self.readings.len() / LEAST_COUNTED_ONE_IN).max(1) as f32
    }
}

fn on_floor(frame: &Frame, floor: &Floor) -> impl Fn(usize) -> bool {
    let (projection, width) = (Projection::new(&frame.intrinsics, floor), frame.intrinsics.width);
    move |pixel| {
        let depth_mm = frame.pixels()[pixel];
        depth_mm != 0
            && projection.point(pixel % width, pixel / width, depth_mm).y.abs()
                < tolerance_m(f32::from(depth_mm) * 1e-3)
    }
}
