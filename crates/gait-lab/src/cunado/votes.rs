//! The votes of edge points, which every search shares.
//!
//! For a given angle, an edge point votes for the line of hips from which a limb would pass through it. A frame's votes
//! at one angle are the same whichever parameters lead to that angle, so they are cast once and kept.

use std::sync::OnceLock;

use image::GrayImage;
use nalgebra::Vector2;

use super::model::{A0, ALPHA, Angle, BETA, MovingLine, PERIOD, Space, TERMS, VX, VY, X0, Y0, along, step, weight};

/// A search takes at most this many frames.
pub const MOST_FRAMES: usize = 64;
/// Angles are told apart up to this many steps either side of the vertical.
const WIDEST: i32 = 170;
/// How far [`widened`] spreads an edge point.
const TOLERANCE_PX: usize = 3;

/// One frame's edges.
#[derive(Debug, Clone)]
pub struct Edges {
    /// Seconds since the model's start.
    pub time_s: f32,
    /// The votes that each pixel has: one at an edge point. A limb's length times the most must be under 256.
    pub points: GrayImage,
    /// For a shin, the knee and the thigh's angle φ. The model's hip is then measured from the knee, and the limb hangs
    /// at φ − θ, where θ is the model's angle.
    pub hung_from: Option<(Vector2<f32>, f32)>,
}

/// Spreads each edge point sideways, so that a near miss gets votes too. A real hip surges and bobs by a few
/// pixels more than the model's can, and the middle of a stripe then gets the votes of both its edges.
pub fn widened(frames: &[Edges]) -> Vec<Edges> {
    let widen = |frame: &Edges| {
        let mut wide = frame.clone();
        for (votes, near) in wide.points.iter_mut().skip(TOLERANCE_PX).zip(frame.points.windows(2 * TOLERANCE_PX + 1)) {
            *votes = near.iter().sum::<u8>().min(2);
        }
        wide
    };
    frames.iter().map(widen).collect()
}

/// The rectangle that the hip can be in during one frame, with its votes at each angle.
struct Ballot {
    left: i32,
    top: i32,
    width: usize,
    height: usize,
    by_angle: Vec<OnceLock<Vec<u8>>>,
}

type PerFrame = [f32; MOST_FRAMES];

/// The evidence of a run of frames for a limb of one length.
pub struct Votes<'a> {
    /// The models that can be asked about.
    pub space: Space,
    pub(super) frames: &'a [Edges],
    pub(super) length_px: u8,
    ballots: Vec<Ballot>,
    /// For each period, each term's function at each frame.
    bases: Vec<[PerFrame; TERMS]>,
    /// The time, and the x, y and angle that the limb hangs from, with x and y taken from the ballot's corner.
    anchors: [PerFrame; 4],
    /// The terms of the angle that can be other than zero.
    terms: usize,
}

impl<'a> Votes<'a> {
    /// Prepares to score the models of `space` against up to [`MOST_FRAMES`] frames.
    pub fn new(frames: &'a [Edges], length_px: u8, space: Space) -> Self {
        assert!(frames.len() <= MOST_FRAMES);
        let Space { low, high } = space;
        let greatest = |parameter| low.value(parameter).abs().max(high.value(parameter).abs());
        let sway = Vector2::x() * (greatest(ALPHA) + 2.0 * greatest(BETA)) / high.omega();
        let mut anchors = [[0.0; MOST_FRAMES]; 4];
        let ballots = frames.iter().enumerate().map(|(index, frame)| {
            let (knee, thigh_rad) = frame.hung_from.unwrap_or_default();
            let start = |model: MovingLine| knee + Vector2::new(model.value(X0), model.value(Y0));
            let [slow, fast] = [low, high].map(|model| Vector2::new(model.value(VX), model.value(VY)) * frame.time_s);
            let corner = (start(low) + slow.inf(&fast) - sway).map(|value| value.floor() - 1.0);
            let size = (start(high) + slow.sup(&fast) + sway - corner).map(|value| value as usize + 3);
            for (anchor, value) in
                anchors.iter_mut().zip([frame.time_s, knee.x - corner.x, knee.y - corner.y, thigh_rad])
            {
                anchor[index] = value;
            }
            let by_angle = (-WIDEST..=WIDEST).map(|_| OnceLock::new()).collect();
            Ballot { left: corner.x as i32, top: corner.y as i32, width: size.x, height: size.y, by_angle }
        });
        let ballots = ballots.collect();
        let bases = (low.0[PERIOD]..=high.0[PERIOD]).map(|period| {
            let omega = std::f32::consts::TAU / (period as f32 * step(PERIOD));
            let at_frames = anchors[0].map(|time_s| Angle::basis(omega * time_s));
            std::array::from_fn(|term| at_frames.map(|basis| basis[term]))
        });
        let terms = (0..TERMS).rfind(|&term| greatest(A0 + term) > 0.0).map_or(0, |last| last + 1);
        Self { space, frames, length_px, ballots, bases: bases.collect(), anchors, terms }
    }

    /// The edge points that a model's limb covers, over all frames.
    pub fn of(&self, model: &MovingLine) -> u32 {
        let mut total = 0;
        self.visit(model, |plane, _| total += u32::from(plane[0]));
        total
    }

    /// The most that any model could get.
    pub fn possible(&self) -> u32 {
        u32::from(self.length_px) * self.frames.len() as u32
    }

    /// For each frame, gives `seen` the votes from the model's hip onward, and the length of their rows. So the votes
    /// for other values of x0 and y0 are at hand too.
    #[inline]
    pub(super) fn visit(&self, model: &MovingLine, mut seen: impl FnMut(&[u8], usize)) {
        let count = self.frames.len();
        let basis = &self.bases[(model.0[PERIOD] - self.space.low.0[PERIOD]) as usize];
        let [times_s, lefts, tops, hung_rad] = &self.anchors;
        let sense = if self.frames[0].hung_from.is_some() { -1.0 } else { 1.0 };
        let mut angles = *hung_rad;
        for (term, basis) in basis.iter().enumerate().take(self.terms) {
            let factor = sense * model.value(A0 + term) * weight(term);
            angles[..count].iter_mut().zip(basis).for_each(|(angle, basis)| *angle += factor * basis);
        }
        let (alpha, beta) = (model.value(ALPHA) / model.omega(), model.value(BETA) / model.omega());
        let (vx, vy, x0, y0) = (model.value(VX), model.value(VY), model.0[X0], model.0[Y0]);
        // x0 and y0 are added after rounding, so that moving the hip by a pixel moves its votes by exactly one.
        let round = |value: f32| (value + 8192.5) as i32 - 8192;
        for (i, ballot) in self.ballots.iter().enumerate() {
            let x = x0 + round(lefts[i] + vx * times_s[i] + alpha * basis[2][i] + beta * (basis[1][i] - 1.0));
            let y = y0 + round(tops[i] + vy * times_s[i]);
            let plane = self.plane(i, round(angles[i] * step(A0).recip()));
            seen(&plane[y as usize * ballot.width + x as usize..], ballot.width);
        }
    }

    /// The hip and angle that have the most votes in one frame alone, among angles given in steps.
    pub(super) fn peak(&self, frame: usize, angles: impl Iterator<Item = i32>) -> (Vector2<f32>, f32) {
        let Ballot { left, top, width, .. } = self.ballots[frame];
        let cells = angles.flat_map(|angle| {
            self.plane(frame, angle).iter().enumerate().map(move |(cell, votes)| (votes, cell, angle))
        });
        let (_, cell, angle) = cells.max().expect("there are angles to try");
        (Vector2::new(left + (cell % width) as i32, top + (cell / width) as i32).cast(), angle as f32 * step(A0))
    }

    #[inline]
    fn plane(&self, frame: usize, angle: i32) -> &[u8] {
        let angle = angle.clamp(-WIDEST, WIDEST);
        self.ballots[frame].by_angle[(angle + WIDEST) as usize]
            .get_or_init(|| self.cast(frame, angle as f32 * step(A0)))
    }

    /// Each point of the limb in turn lays the edge image, shifted, over the ballot.
    fn cast(&self, frame: usize, angle_rad: f32) -> Vec<u8> {
        let (&Ballot { left, top, width, height, .. }, points) = (&self.ballots[frame], &self.frames[frame].points);
        let (columns, rows, unit) = (points.width() as i32, points.height() as i32, along(angle_rad, 1.0));
        let mut plane = vec![0u8; width * height];
        for lambda in 0..self.length_px {
            let (x, y) =
                (left + (unit.x * f32::from(lambda)).round() as i32, top + (unit.y * f32::from(lambda)).round() as i32);
            let (first, end) = (x.clamp(0, columns), (x + width as i32).clamp(0, columns));
            for row in y.clamp(0, rows)..(y + height as i32).clamp(0, rows) {
                let voters = &points.as_raw()[(row * columns + first) as usize..(row * columns + end) as usize];
                let cells = plane[(row - y) as usize * width..].iter_mut().skip((first - x).max(0) as usize);
                cells.zip(voters).for_each(|(cell, &voter)| *cell = cell.wrapping_add(voter));
            }
        }
        plane
    }
}
