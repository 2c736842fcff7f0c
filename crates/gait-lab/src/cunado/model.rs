//! The moving line of the paper, and the grid of parameters that it is sought in.

use std::array;
use std::f32::consts::TAU;

use gait_core::gait::fourier::Series;
use nalgebra::Vector2;

/// The paper's model goes up to this many harmonics.
pub const HARMONICS: usize = 5;
/// The terms of an [`Angle`].
pub const TERMS: usize = 2 * HARMONICS + 1;
/// Radians over the cycle.
pub type Angle = Series<TERMS>;

/// The hip's starting column.
pub const X0: usize = 0;
/// The hip's starting row.
pub const Y0: usize = 1;
/// Seconds a cycle.
pub const PERIOD: usize = 2;
/// The hip's mean velocity across, in pixels a second.
pub const VX: usize = 3;
/// The hip's velocity down.
pub const VY: usize = 4;
/// The part of the hip's velocity that goes with cos ωt.
pub const ALPHA: usize = 5;
/// The part of the hip's velocity that goes with −sin ωt.
pub const BETA: usize = 6;
/// The mean angle. Each harmonic's b and c follow it.
pub const A0: usize = 7;
/// How many parameters there are.
pub const PARAMETERS: usize = A0 + TERMS;

/// The quantisation step of a parameter: a pixel (for velocities, about a pixel's effect), 0.04 s or 0.01 rad.
pub fn step(parameter: usize) -> f32 {
    match parameter {
        X0 | Y0 | VX | VY => 1.0,
        PERIOD => 0.04,
        ALPHA | BETA => 5.0,
        _ => 0.01,
    }
}

/// A line that swings from a moving hip. Each parameter is a whole number of its [`step`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct MovingLine(pub [i32; PARAMETERS]);

impl MovingLine {
    /// The model nearest to these values, in the parameters' order. Any that are left out are zero.
    pub fn nearest(values: &[f32]) -> Self {
        Self(array::from_fn(|parameter| {
            values.get(parameter).map_or(0, |value| (value / step(parameter)).round() as i32)
        }))
    }

    /// A parameter in its own unit.
    #[inline]
    pub fn value(&self, parameter: usize) -> f32 {
        self.0[parameter] as f32 * step(parameter)
    }

    /// ω = 2π/T.
    pub fn omega(&self) -> f32 {
        TAU / self.value(PERIOD)
    }

    /// x = x0 + Vx·t + (α·sin ωt + β·(cos ωt − 1))/ω and y = y0 + Vy·t.
    pub fn hip(&self, time_s: f32) -> Vector2<f32> {
        let (sin, cos) = (self.omega() * time_s).sin_cos();
        let sway = (self.value(ALPHA) * sin + self.value(BETA) * (cos - 1.0)) / self.omega();
        Vector2::new(self.value(X0) + self.value(VX) * time_s + sway, self.value(Y0) + self.value(VY) * time_s)
    }

    /// φ = a0 + 2·Σ (b·cos kωt − c·sin kωt).
    pub fn angle(&self) -> Angle {
        Series(array::from_fn::<_, TERMS, _>(|term| self.value(A0 + term) * weight(term)).into())
    }

    /// The paper's error of a fit: the Euclidean distance in steps.
    pub fn steps_from(&self, other: &Self) -> f32 {
        self.0.iter().zip(other.0).map(|(a, b)| ((a - b) as f32).powi(2)).sum::<f32>().sqrt()
    }
}

/// What takes the paper's a0, b and c to the terms of an [`Angle`].
pub(super) fn weight(term: usize) -> f32 {
    match term {
        0 => 1.0,
        _ if term % 2 == 1 => 2.0,
        _ => -2.0,
    }
}

/// From the top of a limb to the point `length` along it: (−λ·sin φ, λ·cos φ). Forward is to the left.
pub fn along(angle_rad: f32, length: f32) -> Vector2<f32> {
    let (sin, cos) = angle_rad.sin_cos();
    Vector2::new(-sin, cos) * length
}

/// All the models between two, both included.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Space {
    /// The least of each parameter.
    pub low: MovingLine,
    /// The greatest of each parameter.
    pub high: MovingLine,
}

impl Space {
    /// The models within `reach` steps of `centre`, by parameter.
    pub fn around(centre: MovingLine, reach: impl Fn(usize) -> i32) -> Self {
        let shifted = |sign: i32| MovingLine(array::from_fn(|parameter| centre.0[parameter] + sign * reach(parameter)));
        Self { low: shifted(-1), high: shifted(1) }
    }

    /// The part that is also in `other`.
    pub fn within(&self, other: &Self) -> Self {
        let both = |a: MovingLine, b: MovingLine, pick: fn(i32, i32) -> i32| {
            MovingLine(array::from_fn(|i| pick(a.0[i], b.0[i])))
        };
        Self { low: both(self.low, other.low, i32::max), high: both(self.high, other.high, i32::min) }
    }

    /// How many values a parameter takes.
    pub fn count(&self, parameter: usize) -> usize {
        (self.high.0[parameter] - self.low.0[parameter] + 1) as usize
    }

    /// How many models there are.
    pub fn size(&self) -> f64 {
        (0..PARAMETERS).map(|parameter| self.count(parameter) as f64).product()
    }
}
