//! Telling people from furniture in a single image, by shape, for when the empty room has not been seen.

use nalgebra::Vector3;

use super::background::margin_mm;
use super::shape::bounds;
use super::{Cropping, Floor, Projection, has_human_shape};
use crate::Frame;

/// Fewer pixels than this have no shape to speak of.
const LEAST_PIXELS: usize = 60;
/// Within this depth, the readings are fine enough to tell a body from a box without seeing a head.
const CLOSE_M: f32 = 3.0;

/// Splits an image into connected surfaces. The buffers are kept from image to image.
#[derive(Debug, Default)]
pub struct Surfaces {
    open: Vec<bool>,
    members: Vec<u32>,
}

impl Surfaces {
    /// Visits the pixels of each sizeable surface that lies short of `limit_mm`.
    pub fn each(&mut self, frame: &Frame, limit_mm: &[u16], mut visit: impl FnMut(&mut [u32])) {
        let (depth_mm, width) = (frame.pixels(), frame.intrinsics.width);
        self.open.clear();
        self.open.extend(depth_mm.iter().zip(limit_mm).map(|(&depth, &limit)| depth != 0 && depth < limit));
        for seed in 0..depth_mm.len() {
            if !std::mem::take(&mut self.open[seed]) {
                continue;
            }
            self.members.clear();
            self.members.push(seed as u32);
            let mut next = 0;
            while let Some(&pixel) = self.members.get(next) {
                let (pixel, column) = (pixel as usize, pixel as usize % width);
                let reach_mm = margin_mm(depth_mm[pixel]) + 40;
                let left = if column > 0 { pixel - 1 } else { pixel };
                let right = if column + 1 < width { pixel + 1 } else { pixel };
                for neighbour in [left, right, pixel.wrapping_sub(width), pixel + width] {
                    if self.open.get(neighbour) == Some(&true)
                        && depth_mm[neighbour].abs_diff(depth_mm[pixel]) < reach_mm
                    {
                        self.open[neighbour] = false;
                        self.members.push(neighbour as u32);
                    }
                }
                next += 1;
            }
            if self.members.len() >= LEAST_PIXELS {
                visit(&mut self.members);
            }
        }
    }
}

/// One connected surface of an image.
#[derive(Clone, Copy)]
pub struct Figure<'a> {
    pub frame: &'a Frame,
    pub pixels: &'a [u32],
}

impl Figure<'_> {
    /// Whether it has a person's size, and either a head over the middle of it or, close by, a person's shape.
    pub fn is_person(&self, projection: &Projection) -> bool {
        let (low, high) = bounds(self.points(projection));
        let size = high - low;
        if !(1.0..2.2).contains(&high.y) || size.y <= 0.7 || size.x >= 1.3 || size.z >= 1.4 {
            return false;
        }
        // Close by, the top of the image may cut off the head.
        if high.z < CLOSE_M && !self.cropping().body && has_human_shape(&self.points(projection), self.cropping()) {
            return true;
        }
        size.x >= 0.25 && {
            let (near, far) = bounds(self.points(projection).filter(|point| point.y > high.y - 0.14));
            // The corner of a cupboard is narrow too, but is at one side, or runs on in depth.
            let (head, off_centre_m) = (far - near, (near.x + far.x - low.x - high.x).abs() / 2.0);
            let depth_m = 0.25 + f32::from(margin_mm((far.z * 1e3) as u16)) * 1e-3;
            (0.07..(0.7 * size.x).min(0.32)).contains(&head.x) && head.z < depth_m && off_centre_m < size.x / 4.0
        }
    }

    /// Which way is up, taking this for an upright body seen over roughly `floor`: from its legs to its chest.
    pub fn upright(&self, floor: &Floor) -> Option<Vector3<f32>> {
        let projection = Projection::new(&self.frame.intrinsics, floor);
        let (low, high) = bounds(self.points(&projection));
        let (size, whole) = (high - low, !self.is_cut_off());
        if !(whole && (0.9..2.4).contains(&size.y) && size.x < 1.5) {
            return None;
        }
        let centre = |from: f32, to: f32| {
            let band = self.points(&projection).filter(|point| (from..to).contains(&((point.y - low.y) / size.y)));
            let (count, sum) = band.fold((0.0, Vector3::zeros()), |(count, sum), point| (count + 1.0, sum + point));
            sum / count
        };
        let axis = (centre(0.7, 1.0) - centre(0.05, 0.4)).try_normalize(0.1)?;
        axis.iter().all(|part| part.is_finite()).then(|| floor.camera_to_world().transpose() * axis)
    }

    /// The height of its lowest point over `floor`.
    pub fn sole_m(&self, floor: &Floor) -> f32 {
        bounds(self.points(&Projection::new(&self.frame.intrinsics, floor))).0.y
    }

    fn cropping(&self) -> Cropping {
        let width = self.frame.intrinsics.width;
        let span = |place: fn(usize, usize) -> usize| {
            let places = self.pixels.iter().map(|&pixel| place(pixel as usize, width));
            places.clone().min().unwrap_or(0)..places.max().unwrap_or(0) + 1
        };
        Cropping::of(
            &span(|pixel, width| pixel / width),
            &span(|pixel, width| pixel % width),
            self.frame.depth_mm.dim(),
        )
    }

    fn is_cut_off(&self) -> bool {
        let (width, pixels) = (self.frame.intrinsics.width, self.frame.pixels().len());
        self.pixels.iter().any(|&pixel| !(width..pixels - width).contains(&(pixel as usize)))
    }

    fn points(&self, projection: &Projection) -> impl Iterator<Item = Vector3<f32>> + Clone {
        let (depth_mm, width) = (self.frame.pixels(), self.frame.intrinsics.width as u32);
        let point = move |&pixel: &u32| {
            projection.point((pixel % width) as usize, (pixel / width) as usize, depth_mm[pixel as usize])
        };
        self.pixels.iter().map(point)
    }
}
