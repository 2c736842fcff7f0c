//! Whether a standing figure is shaped like a person.

use std::ops::Range;

use nalgebra::Vector3;

/// The top of a figure, which in a person is the head alone.
const HEAD_M: f32 = 0.12;
/// A head is narrower than this, even in a hat.
const WIDEST_HEAD_M: f32 = 0.38;
/// The trunk, as shares of the height that is seen, and its least and greatest width from any side.
const TRUNK: Range<f32> = 0.55..0.8;
const TRUNK_WIDTH_M: Range<f32> = 0.15..1.3;
/// A figure is cut into this many upright strips, as the sensor sees it.
const STRIPS: usize = 24;
/// A strip that is shorter than this says nothing about how upright its surface is.
const SHORTEST_STRIP_M: f32 = 0.5;
/// A strip is sheer if its distance deviates by less than this, plus the sensor's noise, which grows with the square of
/// the distance. A body deviates by more than the loosest.
const SHEER_M: f32 = 0.007;
const NOISE_PER_M: f32 = 0.0016;
const LOOSEST_SHEER_M: f32 = 0.022;
/// A figure with more than this share of its points in sheer strips is no body.
const SHEER_SHARE: f32 = 0.4;
/// A Kinect reads nothing in the last few columns at one side.
const BLIND_COLUMNS: usize = 4;
/// Near figures are sampled on every other row.
const EDGE_ROWS: usize = 2;

/// Which edges of the image cut a figure off.
#[derive(Debug, Clone, Copy)]
pub struct Cropping {
    /// Its real top is unknown.
    pub top: bool,
    /// Part of its trunk may be out of view, to the side or below.
    pub body: bool,
}

impl Cropping {
    /// For a figure that fills these rows and columns of a coarse image of this many rows and columns.
    pub fn of(rows: &Range<usize>, columns: &Range<usize>, (height, width): (usize, usize)) -> Self {
        let is_at_side = columns.start < BLIND_COLUMNS || columns.end + BLIND_COLUMNS > width;
        let is_at_bottom = rows.start > height / 2 && rows.end + EDGE_ROWS >= height;
        Self { top: rows.start < EDGE_ROWS, body: is_at_side || is_at_bottom }
    }
}

/// The points of one strip.
#[derive(Clone, Copy)]
struct UprightStrip {
    count: f32,
    /// Of their distances ahead, less that of the figure's front.
    sum_m: f32,
    sum_of_squares_m2: f32,
    lowest_m: f32,
    highest_m: f32,
}

impl UprightStrip {
    const EMPTY: Self = Self { count: 0.0, sum_m: 0.0, sum_of_squares_m2: 0.0, lowest_m: f32::MAX, highest_m: 0.0 };

    fn deviation_m(&self) -> f32 {
        (self.sum_of_squares_m2 / self.count - (self.sum_m / self.count).powi(2)).max(0.0).sqrt()
    }
}

/// Whether these points of the world could be a standing person: a trunk, a head, and no sheer sides.
/// What the image cuts off is given the benefit of the doubt.
pub fn has_human_shape(points_m: &(impl Iterator<Item = Vector3<f32>> + Clone), cropping: Cropping) -> bool {
    let (low, high) = bounds(points_m.clone());
    let size_between = |from_m: f32, to_m: f32| {
        let (low, high) = bounds(points_m.clone().filter(|point| (from_m..=to_m).contains(&point.y)));
        high - low
    };
    let has_trunk = TRUNK_WIDTH_M.contains(&size_between(TRUNK.start * high.y, TRUNK.end * high.y).x);
    let has_head = size_between(high.y - HEAD_M, high.y).max() < WIDEST_HEAD_M;
    let below_head = points_m.clone().filter(|point| point.y < high.y - HEAD_M);
    // With no tall strip, it is a table top or a sign.
    let has_body = sheer_share(&below_head, low.z).map_or(cropping.body, |share| share <= SHEER_SHARE);
    has_body && (has_trunk || cropping.body) && (has_head || cropping.top)
}

/// The share of a figure's tall strips that rise straight up, as the sides of a cupboard or a pillar do and a body's do not.
fn sheer_share(points_m: &(impl Iterator<Item = Vector3<f32>> + Clone), front_m: f32) -> Option<f32> {
    let bearing = |point: &Vector3<f32>| point.x / point.z;
    let bearings = || points_m.clone().map(|point| bearing(&point));
    let (left, right) = (bearings().fold(f32::MAX, f32::min), bearings().fold(f32::MIN, f32::max));
    let mut strips = [UprightStrip::EMPTY; STRIPS];
    for point in points_m.clone() {
        let strip = &mut strips[(((bearing(&point) - left) / (right - left) * STRIPS as f32) as usize).min(STRIPS - 1)];
        strip.count += 1.0;
        strip.sum_m += point.z - front_m;
        strip.sum_of_squares_m2 += (point.z - front_m).powi(2);
        strip.lowest_m = strip.lowest_m.min(point.y);
        strip.highest_m = strip.highest_m.max(point.y);
    }
    let tall = || strips.iter().filter(|strip| strip.highest_m - strip.lowest_m >= SHORTEST_STRIP_M);
    let tolerance_m = (SHEER_M + NOISE_PER_M * front_m * front_m).min(LOOSEST_SHEER_M);
    let sheer: f32 = tall().filter(|strip| strip.deviation_m() < tolerance_m).map(|strip| strip.count).sum();
    tall().next().map(|_| sheer / tall().map(|strip| strip.count).sum::<f32>())
}

/// The least and the greatest of each coordinate.
pub(super) fn bounds(points: impl Iterator<Item = Vector3<f32>>) -> (Vector3<f32>, Vector3<f32>) {
    let empty = (Vector3::repeat(f32::MAX), Vector3::repeat(f32::MIN));
    points.fold(empty, |(low, high), point| (low.inf(&point), high.sup(&point)))
}
