//! The line on the floor that a walker follows.

use nalgebra::Vector2;

/// A corner is rounded over this far on either side of it, which is about a step.
const ROUNDING_M: f32 = 0.6;
/// The points of the unrounded line that are averaged for one point of the path.
const SAMPLES: u16 = 13;

/// A path in the room's x and z.
#[derive(Debug, Clone)]
pub(crate) enum Path {
    /// `ahead` is a unit vector, which someone who goes nowhere still faces along.
    Straight { start_m: Vector2<f32>, ahead: Vector2<f32>, length_m: f32 },
    /// Points an even [`Self::SPACING_M`] apart.
    Curved(Vec<Vector2<f32>>),
}

impl Path {
    const SPACING_M: f32 = 0.02;

    /// Through these points in turn, with the corners rounded.
    pub fn through(corners_m: &[[f32; 2]]) -> Self {
        let mut corners_m: Vec<Vector2<f32>> = corners_m.iter().map(|&corner| corner.into()).collect();
        corners_m.dedup();
        if corners_m.len() < 2 {
            return Self::Straight {
                start_m: corners_m.pop().unwrap_or_default(),
                ahead: -Vector2::y(),
                length_m: 0.0,
            };
        }
        let rounded = |along_m: f32| {
            let offsets_m = (0..SAMPLES).map(|n| ROUNDING_M * (2.0 * f32::from(n) / f32::from(SAMPLES - 1) - 1.0));
            offsets_m.map(|offset_m| point_along(&corners_m, along_m + offset_m)).sum::<Vector2<f32>>()
                / f32::from(SAMPLES)
        };
        let uneven: Vec<_> = even_distances(&corners_m).map(rounded).collect();
        Self::Curved(even_distances(&uneven).map(|along_m| point_along(&uneven, along_m)).collect())
    }

    pub fn length_m(&self) -> f32 {
        match self {
            Self::Straight { length_m, .. } => *length_m,
            Self::Curved(points_m) => (points_m.len() - 1) as f32 * Self::SPACING_M,
        }
    }

    /// The straight line that the path follows after `along_m`: where that line starts, and its direction.
    pub fn tangent(&self, along_m: f32) -> (Vector2<f32>, Vector2<f32>) {
        match self {
            Self::Straight { start_m, ahead, .. } => (*start_m, *ahead),
            Self::Curved(points_m) => {
                let index = ((along_m / Self::SPACING_M) as usize).min(points_m.len() - 2);
                let ahead = (points_m[index + 1] - points_m[index]).try_normalize(1e-6).unwrap_or(-Vector2::y());
                (points_m[index] - ahead * index as f32 * Self::SPACING_M, ahead)
            }
        }
    }
}

/// Distances from one end of a line to the other, and at least two of them.
fn even_distances(line_m: &[Vector2<f32>]) -> impl Iterator<Item = f32> + use<> {
    let length_m: f32 = line_m.windows(2).map(|pair| (pair[1] - pair[0]).norm()).sum();
    (0..=((length_m / Path::SPACING_M) as usize).max(1)).map(|step| step as f32 * Path::SPACING_M)
}

/// The point this far along a line of two or more points, which runs straight on past its ends.
fn point_along(line_m: &[Vector2<f32>], mut along_m: f32) -> Vector2<f32> {
    let mut index = 0;
    while index + 2 < line_m.len() && along_m > (line_m[index + 1] - line_m[index]).norm() {
        along_m -= (line_m[index + 1] - line_m[index]).norm();
        index += 1;
    }
    line_m[index] + (line_m[index + 1] - line_m[index]).try_normalize(1e-6).unwrap_or_default() * along_m
}
