//! Finding heads on a plan of the room.
//!
//! Seen from above, people stay apart even when they overlap in the image. The highest spot not yet claimed is a
//! head, and it claims as much of the plan as one body could cover.

use nalgebra::{Vector2, Vector3};

const SQUARE_M: f32 = 0.1;
/// Squares along each side of the plan, which has the sensor at the middle of its near edge.
const SIDE: usize = 96;
/// Legs swing too far to say where someone is, so the plan starts above them.
const LOWEST_M: f32 = 0.7;
/// The top of the shortest person.
const SHORTEST_M: f32 = 0.95;
/// About a head and one shoulder: all that may show of someone behind another.
const LEAST_AREA_M2: f32 = 0.045;
/// More people than fit in a Kinect's view.
pub const MOST_PEOPLE: usize = 16;
/// A head's area is summed over the squares this far around its top. The plan keeps a margin for them.
const MARGIN: usize = 2;
const WINDOW: usize = 2 * MARGIN + 1;

/// From the top of a head down to the shoulders.
const HEAD_HEIGHT_M: f32 = 0.28;
/// How far a body reaches from its head: at the head's height, lower down where there are elbows, and in front, where
/// things are carried.
const HEAD_REACH_M: f32 = 0.36;
const ELBOW_REACH_M: f32 = 0.52;
const LOAD_REACH_M: f32 = 0.8;
/// The sensor's noise smears a body in depth by this times the square of its range.
const BLUR_PER_M: f32 = 0.004;

#[derive(Debug, Clone, Copy, Default)]
struct Square {
    area_m2: f32,
    /// The sum of positions, weighted by area.
    moment: Vector2<f32>,
    top_m: f32,
    /// Whether it reaches the top of the image, so that its real top is unknown.
    cut_off: bool,
    claimed: bool,
}

/// The top of someone.
#[derive(Debug, Clone, Copy)]
pub struct Head {
    pub position_m: Vector2<f32>,
    top_m: f32,
    cut_off: bool,
}

impl Head {
    /// Whether something at `position_m` that is `top_m` tall could be part of this body.
    fn claims(&self, position_m: Vector2<f32>, top_m: f32) -> bool {
        let offset = position_m - self.position_m;
        let blur_m = BLUR_PER_M * self.position_m.norm_squared();
        let at_head_height = !self.cut_off && top_m > self.top_m - HEAD_HEIGHT_M;
        let across_m = if at_head_height { HEAD_REACH_M } else { ELBOW_REACH_M };
        let along_m = match (at_head_height, offset.y < 0.0) {
            (true, _) => HEAD_REACH_M,
            (false, true) => LOAD_REACH_M,
            (false, false) => ELBOW_REACH_M,
        };
        (offset.x / across_m).powi(2) + (offset.y / (along_m + blur_m)).powi(2) < 1.0
    }
}

#[derive(Debug)]
pub struct FloorPlan {
    squares: Vec<Square>,
    occupied: Vec<usize>,
}

impl Default for FloorPlan {
    fn default() -> Self {
        Self { squares: vec![Square::default(); SIDE * SIDE], occupied: Vec::with_capacity(SIDE * SIDE) }
    }
}

impl FloorPlan {
    #[inline]
    pub fn add(&mut self, point_m: Vector3<f32>, area_m2: f32, cut_off: bool) {
        let across = point_m.x / SQUARE_M + SIDE as f32 / 2.0;
        let along = point_m.z / SQUARE_M + MARGIN as f32;
        let inside = MARGIN as f32..(SIDE - MARGIN) as f32;
        if point_m.y < LOWEST_M || !inside.contains(&across) || !inside.contains(&along) {
            return;
        }
        let index = along as u16 as usize * SIDE + across as u16 as usize;
        let square = &mut self.squares[index];
        if square.top_m == 0.0 {
            self.occupied.push(index);
        }
        square.area_m2 += area_m2;
        square.moment += point_m.xz() * area_m2;
        square.top_m = square.top_m.max(point_m.y);
        square.cut_off |= cut_off;
    }

    /// Finds the heads among all that was added, and empties the plan.
    pub fn take_heads(&mut self, heads: &mut Vec<Head>) {
        heads.clear();
        let squares = &mut self.squares;
        self.occupied.sort_unstable_by(|&a, &b| squares[b].top_m.total_cmp(&squares[a].top_m).then(a.cmp(&b)));
        for &index in &self.occupied {
            let Square { top_m, claimed, .. } = squares[index];
            if top_m < SHORTEST_M || heads.len() == MOST_PEOPLE {
                break;
            }
            if claimed {
                continue;
            }
            let corner = index - MARGIN * SIDE - MARGIN;
            let around = (0..WINDOW * WINDOW).map(|n| &squares[corner + n / WINDOW * SIDE + n % WINDOW]);
            let (area_m2, moment, cut_off) = around.filter(|square| !square.claimed).fold(
                (0.0, Vector2::zeros(), false),
                |(area, moment, cut_off), square| {
                    (area + square.area_m2, moment + square.moment, cut_off | square.cut_off)
                },
            );
            if area_m2 >= LEAST_AREA_M2 {
                let head = Head { position_m: moment / area_m2, top_m, cut_off };
                for &index in &self.occupied {
                    let square = &mut squares[index];
                    square.claimed |= head.claims(square.moment / square.area_m2, square.top_m);
                }
                heads.push(head);
            }
        }
        for index in self.occupied.drain(..) {
            squares[index] = Square::default();
        }
    }
}
