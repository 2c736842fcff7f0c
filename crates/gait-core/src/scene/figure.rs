//! Telling people from furniture in a single image, by shape, for when the empty room has not been seen.

use std::ops::Range;

use nalgebra::Vector3;

use super::background::margin_mm;
use super::shape::bounds;
use super::{Cropping, Floor, Projection, has_human_shape};
use crate::Frame;

/// Fewer pixels than this have no shape to speak of.
const LEAST_PIXELS: usize = 60;
/// Within this depth, the readings are fine enough to tell a body from a box without seeing a head.
const CLOSE_M: f32 = 3.0;
/// Neighbouring pixels of one surface may differ by this much beyond the noise, since it may slope away.
const SLOPE_MM: u16 = 40;

/// The height of a person's top, from a child's to a tall adult's.
const PERSON_TOP_M: Range<f32> = 1.0..2.2;
/// More than this much of a person's height must show.
const LEAST_SEEN_HEIGHT_M: f32 = 0.7;
/// A person is narrower than this with their arms out, and shallower than this in mid-stride.
const WIDEST_PERSON_M: f32 = 1.3;
const DEEPEST_PERSON_M: f32 = 1.4;
/// A narrower figure has no shoulders to tell a head from.
const NARROWEST_SHOULDERS_M: f32 = 0.25;
/// The top of a figure, which in a person is the head alone.
const HEAD_HEIGHT_M: f32 = 0.14;
/// The width of that part of a head, and the greatest share of the figure's width that it may be.
const HEAD_WIDTH_M: Range<f32> = 0.07..0.32;
const HEAD_WIDTH_SHARE: f32 = 0.7;
/// The depth of a head, before the sensor's noise is added.
const HEAD_DEPTH_M: f32 = 0.25;
/// A head is within this share of the figure's width of its middle.
const HEAD_OFFSET_SHARE: f32 = 0.25;

/// The size of a whole body over a floor that is only roughly known, and so looser than a person's.
const UPRIGHT_HEIGHT_M: Range<f32> = 0.9..2.4;
const WIDEST_UPRIGHT_M: f32 = 1.5;
/// The two ends of a body's axis, as shares of its height.
const UPPER_BODY: Range<f32> = 0.7..1.0;
const LEGS: Range<f32> = 0.05..0.4;
/// A shorter axis has no reliable direction.
const SHORTEST_AXIS_M: f32 = 0.1;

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
                let reach_mm = margin_mm(depth_mm[pixel]) + SLOPE_MM;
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
        if !PERSON_TOP_M.contains(&high.y)
            || size.y <= LEAST_SEEN_HEIGHT_M
            || size.x >= WIDEST_PERSON_M
            || size.z >= DEEPEST_PERSON_M
        {
            return false;
        }
        // Close by, the top of the image may cut off the head.
        if high.z < CLOSE_M && !self.cropping().body && has_human_shape(&self.points(projection), self.cropping()) {
            return true;
        }
        size.x >= NARROWEST_SHOULDERS_M && {
            let (near, far) = bounds(self.points(projection).filter(|point| point.y > high.y - HEAD_HEIGHT_M));
            // The corner of a cupboard is narrow too, but is at one side, or runs on in depth.
            let head = far - near;
            let off_centre_m = (near.x + far.x - low.x - high.x).abs() / 2.0;
            let depth_m = HEAD_DEPTH_M + f32::from(margin_mm((far.z * 1e3) as u16)) * 1e-3;
            let widths_m = HEAD_WIDTH_M.start..(HEAD_WIDTH_SHARE * size.x).min(HEAD_WIDTH_M.end);
            widths_m.contains(&head.x) && head.z < depth_m && off_centre_m < size.x * HEAD_OFFSET_SHARE
        }
    }

    /// Which way is up, taking this for an upright body seen over roughly `floor`: from its legs to its chest.
    pub fn upright(&self, floor: &Floor) -> Option<Vector3<f32>> {
        let projection = Projection::new(&self.frame.intrinsics, floor);
        let (low, high) = bounds(self.points(&projection));
        let size = high - low;
        let whole = !self.is_cut_off();
        if !(whole && UPRIGHT_HEIGHT_M.contains(&size.y) && size.x < WIDEST_UPRIGHT_M) {
            return None;
        }
        let centre = |shares: Range<f32>| {
            let band = self.points(&projection).filter(|point| shares.contains(&((point.y - low.y) / size.y)));
            let (count, sum) = band.fold((0.0, Vector3::zeros()), |(count, sum), point| (count + 1.0, sum + point));
            sum / count
        };
        let axis = (centre(UPPER_BODY) - centre(LEGS)).try_normalize(SHORTEST_AXIS_M)?;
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
