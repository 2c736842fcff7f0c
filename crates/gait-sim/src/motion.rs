//! A walk played out in time. The body goes wherever its planted foot pushes it, so feet do not skate.

use std::array;

use nalgebra::Vector2;

use super::body::Body;
use super::dice::{Dice, Drift, Purpose};
use super::figure::{BodyAxes, Pose, shape};
use super::mesh::Mesh;
use super::outfit::Outfit;
use super::path::Path;
use super::skeleton::{Stance, coordinate, ease};
use super::style::Style;
use super::walker::{Route, Walker};

const TICK_S: f32 = 0.01;
/// How long it takes to stop, or to get going again.
const BRAKING_S: f32 = 0.6;

#[derive(Debug, Clone, Copy)]
struct Tick {
    cycles: f64,
    vigour: f32,
    travelled_m: f32,
}

/// When a walker goes at full stride, slows, stands and vanishes.
struct Pacing<'a> {
    walker: &'a Walker,
    length_m: f32,
    /// When each of the walker's slowdowns began.
    slowed_s: Vec<Option<f32>>,
    /// When they began to stop at the end.
    stopped_s: Option<f32>,
    /// The time so far, less what was lost by slowing.
    walked_s: f32,
}

impl<'a> Pacing<'a> {
    fn new(walker: &'a Walker, length_m: f32) -> Self {
        Self { walker, length_m, slowed_s: vec![None; walker.slowdowns.len()], stopped_s: None, walked_s: 0.0 }
    }

    /// How briskly they mean to go, from 0 to 1.
    fn target(&mut self, time_s: f32, travelled_m: f32, speed_m_s: f32) -> f32 {
        let braking_m = 0.4 * speed_m_s * BRAKING_S;
        if self.walker.stay_s.is_some() && travelled_m + braking_m >= self.length_m {
            self.stopped_s.get_or_insert(time_s);
        }
        if self.stopped_s.is_some() || matches!(self.walker.route, Route::Stand { .. }) {
            return 0.0;
        }
        let mut target: f32 = 1.0;
        for (slowdown, began_s) in self.walker.slowdowns.iter().zip(&mut self.slowed_s) {
            let has_begun = began_s.is_some() || travelled_m >= slowdown.after_m;
            if has_begun && time_s < *began_s.get_or_insert(time_s) + BRAKING_S + slowdown.seconds {
                // Both the stride and the cadence fall.
                target = target.min(slowdown.share.powf(0.55));
            }
        }
        target
    }

    fn is_over(&self, time_s: f32, travelled_m: f32) -> bool {
        match (&self.walker.route, self.walker.stay_s) {
            (Route::Stand { seconds, .. } | Route::InPlace { seconds, .. }, _) => time_s >= *seconds,
            (_, Some(stay_s)) => self.stopped_s.is_some_and(|stopped_s| time_s >= stopped_s + BRAKING_S + stay_s),
            (_, None) => travelled_m >= self.length_m,
        }
    }
}

/// A walker at one instant.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct MotionState {
    /// The room's x and z at the middle of the pelvis.
    pub position_m: Vector2<f32>,
    /// The height of the middle of the pelvis.
    pub hip_height_m: f32,
    /// The share of the cycle since the left heel struck.
    pub phase: f32,
    /// Left and right, from the vertical, positive forward.
    pub thigh_deg: [f32; 2],
    /// Left and right, from the vertical, positive forward.
    pub shin_deg: [f32; 2],
}

/// A walker's whole movement, which any camera can then look at.
#[derive(Debug, Clone)]
pub struct Movement {
    walker: Walker,
    path: Path,
    style: Style,
    body: Body,
    ticks: Vec<Tick>,
    /// The path's wander, where the head turns, and each arm's liveliness.
    drifts: [Drift; 4],
}

impl Movement {
    /// Plays a walk out from start to end.
    pub fn of(walker: &Walker) -> Self {
        let (mut style, mut dice) = walker.style();
        let body = Body::new(walker, &mut dice);
        body.burden(&mut style, &mut walker.own_dice(Purpose::Hold));
        coordinate(&walker.person.build, &mut style, walker.outfit.sole_m);
        let drifts = [0.012, 6.0, 0.1, 0.1].map(|deviation| Drift::new(&mut dice, deviation));
        let mut motion = Self { walker: walker.clone(), path: walker.path(), style, body, ticks: Vec::new(), drifts };
        motion.ticks = motion.play(&mut dice);
        motion
    }

    fn play(&self, dice: &mut Dice) -> Vec<Tick> {
        let (cadence, stride) = (Drift::new(dice, 0.014), Drift::new(dice, 0.018));
        let mut pacing = Pacing::new(&self.walker, self.path.length_m());
        let mut going = pacing.target(0.0, 0.0, 0.0);
        let vigour = ease(0.0, 1.0, going) * (1.0 + stride.at(0.0));
        let mut tick = Tick { cycles: dice.between(0.0, 1.0).into(), vigour, travelled_m: 0.0 };
        let mut stance = self.stance(tick);
        let mut ticks = vec![tick];
        loop {
            let time_s = ticks.len() as f32 * TICK_S;
            let mean_speed_m_s = tick.travelled_m / pacing.walked_s.max(TICK_S);
            let most_change = TICK_S / BRAKING_S;
            going += (pacing.target(time_s, tick.travelled_m, mean_speed_m_s) - going).clamp(-most_change, most_change);
            pacing.walked_s += going * TICK_S;
            tick.vigour = ease(0.0, 1.0, going) * (1.0 + stride.at(time_s));
            tick.cycles += f64::from(going.sqrt() * (1.0 + cadence.at(time_s)) * TICK_S / self.style.cycle_s);
            let next = self.stance(tick);
            tick.travelled_m += next.advance_m(&stance);
            stance = next;
            ticks.push(tick);
            if pacing.is_over(time_s, tick.travelled_m) {
                return ticks;
            }
        }
    }

    fn stance(&self, tick: Tick) -> Stance {
        let Walker { person, outfit, .. } = &self.walker;
        Stance::new(&person.build, &self.style, outfit.sole_m, tick.cycles.fract() as f32, tick.vigour)
    }

    pub(crate) fn outfit(&self) -> &Outfit {
        &self.walker.outfit
    }

    /// When the walker vanishes.
    pub fn end_s(&self) -> f32 {
        self.walker.delay_s + (self.ticks.len() - 1) as f32 * TICK_S
    }

    /// Standing height, with shoes and hair.
    pub fn height_m(&self) -> f32 {
        let still = Tick { cycles: 0.0, vigour: 0.0, travelled_m: 0.0 };
        let mut mesh = Mesh::default();
        shape(&self.body, &self.style, &self.pose(still, 0.0), &mut mesh);
        mesh.vertices.iter().map(|vertex| vertex.y).fold(0.0, f32::max)
    }

    /// The mean seconds a cycle and metres a second while in full stride (on a treadmill, the belt's speed). `None` for
    /// someone who only stands.
    pub fn cycle_s_and_speed_m_s(&self) -> Option<(f32, f32)> {
        let (mut seconds, mut cycles, mut metres) = (0.0, 0.0, 0.0);
        for pair in self.ticks.windows(2).filter(|pair| pair[0].vigour > 0.93) {
            seconds += TICK_S;
            cycles += (pair[1].cycles - pair[0].cycles) as f32;
            metres += pair[1].travelled_m - pair[0].travelled_m;
        }
        (seconds > 0.0).then(|| (seconds / cycles, metres / seconds))
    }

    /// Where the walker is and how their legs stand. `None` before they appear and after they vanish.
    pub fn at(&self, time_s: f32) -> Option<MotionState> {
        let Pose { stance, placement, phase, .. } = self.pose(self.tick(time_s)?, time_s);
        Some(MotionState {
            position_m: placement.origin.xz(),
            hip_height_m: stance.height_m,
            phase,
            thigh_deg: stance.legs.map(|leg| leg.thigh_deg),
            shin_deg: stance.legs.map(|leg| leg.shin_deg),
        })
    }

    /// Replaces `mesh` with the clothed body and its load, in the room's axes. It is empty while they are away.
    pub fn shape(&self, time_s: f32, mesh: &mut Mesh) {
        mesh.clear();
        if let Some(tick) = self.tick(time_s) {
            shape(&self.body, &self.style, &self.pose(tick, time_s), mesh);
        }
    }

    fn tick(&self, time_s: f32) -> Option<Tick> {
        let index = (time_s - self.walker.delay_s) / TICK_S;
        let [from, to] = *self.ticks.get(index as usize..).filter(|_| index >= 0.0)?.first_chunk()?;
        let share = index.fract();
        Some(Tick {
            cycles: from.cycles + (to.cycles - from.cycles) * f64::from(share),
            vigour: from.vigour + (to.vigour - from.vigour) * share,
            travelled_m: from.travelled_m + (to.travelled_m - from.travelled_m) * share,
        })
    }

    fn pose(&self, tick: Tick, time_s: f32) -> Pose {
        let stance = self.stance(tick);
        let (start, ahead) = self.path.tangent(tick.travelled_m);
        let [wander, glance, arms @ ..] = &self.drifts;
        let along_m = if self.path.length_m() > 0.0 { tick.travelled_m } else { wander.at(time_s + 50.0) };
        let aside_m = stance.sway_m + wander.at(tick.cycles as f32);
        Pose {
            placement: BodyAxes::new(start, ahead, [aside_m, stance.height_m, along_m].into()),
            stance,
            phase: tick.cycles.fract() as f32,
            vigour: tick.vigour,
            glance_deg: glance.at(time_s),
            arm_vigour: array::from_fn(|side| tick.vigour * (1.0 + arms[side].at(time_s))),
        }
    }
}
