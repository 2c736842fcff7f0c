//! Keeping the floor and the background right as frames go by.

use nalgebra::Vector3;

use super::anchor::Anchor;
use super::background::{Background, Disagreement};
use super::figure::{Figure, Surfaces};
use super::survey::Survey;
use super::{Floor, Projection};
use crate::{Frame, Intrinsics};

const COARSE_WIDTH: usize = 160;
/// How often the floor is looked for, or checked.
const CHECK_S: f64 = 0.5;
/// How often the floor is fitted afresh, to follow a mounting that creeps or a sensor that warms.
const REFRESH_S: f64 = 30.0;
/// That waits until less than this share of the image is nearer than the room.
const QUIET_SHARE: f32 = 0.005;
/// How long a floor may stay out of sight, as behind a crowd, before it is given up.
const FLOOR_PATIENCE_S: f64 = 10.0;
/// For this long after the room is seeded, people who were taken for part of it are looked for again.
const SETTLING_S: f64 = 3.0;
/// With no floor and less of the image than this, the background is taken to have been removed.
const CUT_OUT_SHARE: f32 = 0.35;
/// People only ever bring readings nearer. This share going each way means that the sensor or the room has moved.
const UPHEAVAL_SHARE: f32 = 0.05;
/// With this share of the image farther than the room, someone who was taken for part of it may be moving off.
const LEAVING_SHARE: f32 = 0.004;
/// Two fits of one floor differ by less than this in tilt and in height.
const SAME_TILT_RAD: f32 = 0.012;
const SAME_HEIGHT_M: f32 = 0.03;
/// The first guess at a floor that must be inferred from bodies.
const LEVEL_FLOOR: Floor = Floor { height_m: 1.0, pitch_deg: 0.0, roll_deg: 0.0 };
/// The share of the summed body axes that is kept at each frame, which averages a walker's lean over about 100 frames.
const UPRIGHT_MEMORY: f32 = 0.99;

/// A frame, and what the room explains of it.
#[derive(Debug, Clone, Copy)]
pub struct View<'a> {
    /// The frame itself.
    pub frame: &'a Frame,
    /// The projection of `frame`.
    pub projection: Projection,
    /// The middle pixel of each block of `frame`.
    pub coarse: &'a Frame,
    /// The projection of `coarse`.
    pub coarse_projection: Projection,
    /// The side of those blocks, in pixels.
    pub step: usize,
    /// For each coarse pixel, the depth at which it meets the floor or passes out of reach.
    pub clear_mm: &'a [u16],
    /// For each coarse pixel, the depth at which it meets a wall or furniture.
    pub fixture_mm: &'a [u16],
    /// The floor in use.
    pub floor: Floor,
}

#[derive(Debug, Clone, Copy)]
enum Ground {
    Unknown,
    Seen(Floor),
    /// The background has been removed, so the floor is inferred from bodies. `upright` sums their axes.
    Inferred {
        floor: Floor,
        upright: Vector3<f32>,
    },
}

/// The model of one sensor's room. For each frame, call [`Self::look`] and then [`Self::learn`].
#[derive(Debug)]
pub struct RoomModel {
    camera: Intrinsics,
    coarse: Frame,
    ground: Ground,
    background: Background,
    survey: Survey,
    anchor: Anchor,
    surfaces: Surfaces,
    change: Disagreement,
    elapsed_s: f64,
    checked_s: f64,
    surveyed_s: f64,
    floor_seen_s: f64,
    seeded_s: f64,
    released_s: f64,
}

/// The floor that is in view in one frame.
pub fn find_floor(frame: &Frame) -> Option<Floor> {
    let mut scene = RoomModel::new(frame.intrinsics);
    scene.look(frame);
    scene.floor()
}

impl RoomModel {
    /// A room not yet seen by `camera`.
    pub fn new(camera: Intrinsics) -> Self {
        let step = step_of(&camera);
        let (scale, middle) = (step as f32, (step / 2) as f32);
        let coarse = Frame::blank(Intrinsics {
            width: camera.width / step,
            height: camera.height / step,
            fx: camera.fx / scale,
            fy: camera.fy / scale,
            cx: (camera.cx - middle) / scale,
            cy: (camera.cy - middle) / scale,
        });
        let mut background = Background::default();
        background.clear(&coarse);
        Self {
            camera,
            coarse,
            ground: Ground::Unknown,
            background,
            survey: Survey::default(),
            anchor: Anchor::default(),
            surfaces: Surfaces::default(),
            change: Disagreement::default(),
            elapsed_s: 0.0,
            checked_s: f64::NEG_INFINITY,
            surveyed_s: f64::NEG_INFINITY,
            floor_seen_s: f64::NEG_INFINITY,
            seeded_s: f64::NEG_INFINITY,
            released_s: f64::NEG_INFINITY,
        }
    }

    /// The camera whose frames this scene takes.
    pub fn camera(&self) -> Intrinsics {
        self.camera
    }

    /// The floor, if one has been seen. One inferred from bodies does not count.
    pub fn floor(&self) -> Option<Floor> {
        match self.ground {
            Ground::Seen(floor) => Some(floor),
            Ground::Unknown | Ground::Inferred { .. } => None,
        }
    }

    /// Takes in a frame. True when the floor is new, elsewhere or gone, so that earlier surfaces mean nothing.
    pub fn look(&mut self, frame: &Frame) -> bool {
        let now = frame.time_s;
        self.elapsed_s = now - self.coarse.time_s;
        decimate(frame, &mut self.coarse);
        let upheaval = self.change.nearer.min(self.change.farther) > UPHEAVAL_SHARE && now - self.seeded_s > CHECK_S;
        let mut jumped = false;
        if upheaval || now - self.checked_s >= CHECK_S {
            self.checked_s = now;
            jumped = self.check_floor();
        }
        match self.ground {
            Ground::Seen(floor) if jumped || upheaval => {
                self.background.seed(&self.coarse);
                self.seeded_s = now;
                self.release_people(&floor);
            }
            Ground::Seen(floor) => {
                let leaving = self.change.farther > LEAVING_SHARE && now - self.seeded_s < SETTLING_S;
                if leaving && now - self.released_s > CHECK_S / 2.0 {
                    self.release_people(&floor);
                }
            }
            Ground::Unknown | Ground::Inferred { .. } => self.infer_floor(),
        }
        self.background.unveil(&self.coarse);
        self.background.outline_fixtures();
        jumped
    }

    /// The frame last given to [`Self::look`], or `None` while there is no floor to stand it on.
    pub fn view<'a>(&'a self, frame: &'a Frame) -> Option<View<'a>> {
        let (Ground::Seen(floor) | Ground::Inferred { floor, .. }) = self.ground else { return None };
        Some(View {
            frame,
            projection: Projection::new(&self.camera, &floor),
            coarse: &self.coarse,
            coarse_projection: Projection::new(&self.coarse.intrinsics, &floor),
            step: step_of(&self.camera),
            clear_mm: self.background.clear_mm(),
            fixture_mm: self.background.fixture_mm(),
            floor,
        })
    }

    /// Learns the room from the last frame, leaving out the coarse pixels that people hold.
    pub fn learn(&mut self, held: &[bool]) {
        if self.floor().is_some() {
            self.change = self.background.learn(&self.coarse, held, self.elapsed_s);
        }
    }

    /// True when the floor is new, elsewhere or gone.
    fn check_floor(&mut self) -> bool {
        let (now, known) = (self.coarse.time_s, self.floor());
        let anchored = known.is_some() && self.anchor.holds(&self.coarse);
        let refresh = self.change.nearer < QUIET_SHARE && now - self.surveyed_s > REFRESH_S;
        let found = if anchored && !refresh { None } else { self.survey.find(&self.coarse) };
        let near = |found: &Floor, known: Floor| {
            found.up().angle(&known.up()) < SAME_TILT_RAD && (found.height_m - known.height_m).abs() < SAME_HEIGHT_M
        };
        let same =
            |found: &Floor| known.is_some_and(|known| near(found, known) || self.anchor.holds_on(&self.coarse, found));
        let unmoved = anchored || found.as_ref().is_some_and(same);
        if let Some(floor) = found.filter(|_| refresh || !unmoved) {
            self.ground = Ground::Seen(floor);
            self.anchor.set(&self.coarse, &floor);
            self.background.set_floor(&Projection::new(&self.coarse.intrinsics, &floor));
            self.surveyed_s = now;
        }
        if unmoved || found.is_some() {
            self.floor_seen_s = now;
            return !unmoved;
        }
        let lost = known.is_some() && now - self.floor_seen_s > FLOOR_PATIENCE_S;
        if lost {
            self.ground = Ground::Unknown;
            self.change = Disagreement::default();
            self.background.clear(&self.coarse);
        }
        lost
    }

    fn release_people(&mut self, floor: &Floor) {
        self.released_s = self.coarse.time_s;
        let projection = Projection::new(&self.coarse.intrinsics, floor);
        let mut people = Vec::new();
        self.surfaces.each(&self.coarse, self.background.clear_mm(), |pixels| {
            if (Figure { frame: &self.coarse, pixels }).is_person(&projection) {
                people.extend_from_slice(pixels);
            }
        });
        people.sort_unstable();
        self.background.release(&self.coarse, &people);
    }

    /// Where the background has been removed, stands the floor under the largest whole body.
    fn infer_floor(&mut self) {
        let pixels = self.coarse.pixels();
        if pixels.iter().filter(|&&depth| depth != 0).count() as f32 > CUT_OUT_SHARE * pixels.len() as f32 {
            return;
        }
        let (before, sum) = match self.ground {
            Ground::Inferred { floor, upright } => (floor, upright),
            _ => (LEVEL_FLOOR, Vector3::zeros()),
        };
        let mut largest = 0;
        self.surfaces.each(&self.coarse, self.background.fixture_mm(), |pixels| {
            let figure = Figure { frame: &self.coarse, pixels };
            if pixels.len() > largest
                && let Some(axis) = figure.upright(&before)
            {
                largest = pixels.len();
                let upright = sum * UPRIGHT_MEMORY + axis;
                let mut floor = Floor::from_up(upright.normalize(), before.height_m);
                floor.height_m -= figure.sole_m(&floor);
                self.ground = Ground::Inferred { floor, upright };
            }
        });
        if let Ground::Inferred { floor, .. } = self.ground {
            self.background.set_floor(&Projection::new(&self.coarse.intrinsics, &floor));
        }
    }
}

fn step_of(camera: &Intrinsics) -> usize {
    ((camera.width + COARSE_WIDTH / 2) / COARSE_WIDTH).min(camera.height).max(1)
}

fn decimate(frame: &Frame, coarse: &mut Frame) {
    let (step, width) = (step_of(&frame.intrinsics), coarse.intrinsics.width);
    coarse.time_s = frame.time_s;
    let rows = frame.pixels().chunks_exact(frame.intrinsics.width).skip(step / 2).step_by(step);
    for (coarse, row) in coarse.pixels_mut().chunks_exact_mut(width).zip(rows) {
        super::pick(coarse, &row[step / 2..], step);
    }
}
