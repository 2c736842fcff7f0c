//! Keeping the floor and the background right as frames go by.

use nalgebra::Vector3;

use super::background::{Background, Change};
use super::figure::{Figure, Surfaces};
use super::survey::Survey;
use super::{Floor, Projection};
use crate::source::{Frame, Intrinsics};

const COARSE_WIDTH: usize = 160;
/// How often the floor is looked for, or checked.
const CHECK_S: f64 = 0.5;
/// How long a floor may stay out of sight, as behind a crowd, before it is given up.
const FLOOR_PATIENCE_S: f64 = 10.0;
/// For this long after the room is seeded, people who were taken for part of it are looked for again.
const SETTLING_S: f64 = 3.0;
/// With no floor and less of the image than this, the background is taken to have been removed.
const CUT_OUT_SHARE: f32 = 0.35;
/// People only ever bring readings nearer. This share going each way means that the sensor or the room has moved.
const UPHEAVAL_SHARE: f32 = 0.05;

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
    /// A floor in view, last confirmed at `seen_s`.
    Seen {
        floor: Floor,
        seen_s: f64,
    },
    /// The background has been removed, so the floor is inferred from bodies. `upright` sums their axes.
    Inferred {
        floor: Floor,
        upright: Vector3<f32>,
    },
}

/// The model of one sensor's room. For each frame, call [`Self::look`] and then [`Self::learn`].
#[derive(Debug)]
pub struct Scene {
    camera: Intrinsics,
    coarse: Frame,
    ground: Ground,
    background: Background,
    survey: Survey,
    surfaces: Surfaces,
    change: Change,
    elapsed_s: f64,
    checked_s: f64,
    seeded_s: f64,
    released_s: f64,
}

/// The floor that is in view in one frame.
pub fn find_floor(frame: &Frame) -> Option<Floor> {
    let mut scene = Scene::new(frame.intrinsics);
    scene.look(frame);
    scene.floor()
}

impl Scene {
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
            surfaces: Surfaces::default(),
            change: Change::default(),
            elapsed_s: 0.0,
            checked_s: f64::NEG_INFINITY,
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
            Ground::Seen { floor, .. } => Some(floor),
            Ground::Unknown | Ground::Inferred { .. } => None,
        }
    }

    /// Takes in a frame. True when the world's axes have jumped, so that earlier positions mean nothing.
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
            Ground::Seen { floor, .. } if jumped || upheaval => {
                self.background.set_floor(&Projection::new(&self.coarse.intrinsics, &floor));
                self.background.seed(&self.coarse);
                self.seeded_s = now;
                self.release_people(&floor);
            }
            Ground::Seen { floor, .. } => {
                let leaving = self.change.farther > 0.004 && now - self.seeded_s < SETTLING_S;
                if leaving && now - self.released_s > CHECK_S / 2.0 {
                    self.release_people(&floor);
                }
            }
            Ground::Unknown | Ground::Inferred { .. } => self.infer_floor(),
        }
        self.background.outline_fixtures();
        jumped
    }

    /// The frame last given to [`Self::look`], or `None` while there is no floor to stand it on.
    pub fn view<'a>(&'a self, frame: &'a Frame) -> Option<View<'a>> {
        let (Ground::Seen { floor, .. } | Ground::Inferred { floor, .. }) = self.ground else { return None };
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
        let now = self.coarse.time_s;
        let Ground::Seen { floor, seen_s } = self.ground else {
            let found = self.survey.find(&self.coarse);
            self.ground = found.map_or(self.ground, |floor| Ground::Seen { floor, seen_s: now });
            return found.is_some();
        };
        let in_place =
            |found: &Floor| found.up().angle(&floor.up()) < 0.012 && (found.height_m - floor.height_m).abs() < 0.03;
        // With someone in the way, too little floor may show to fix its tilt. Only a floor seen clearly is believed.
        let clearly = self.change.nearer < UPHEAVAL_SHARE || self.change.farther > UPHEAVAL_SHARE / 2.0;
        match self.survey.confirm(&self.coarse, &floor).filter(in_place).or_else(|| self.survey.find(&self.coarse)) {
            Some(found) if in_place(&found) => self.ground = Ground::Seen { floor, seen_s: now },
            Some(found) if clearly || found.up().angle(&floor.up()) > 0.04 || now - seen_s > 2.0 => {
                self.ground = Ground::Seen { floor: found, seen_s: now };
                return true;
            }
            None if now - seen_s > FLOOR_PATIENCE_S => {
                self.ground = Ground::Unknown;
                self.change = Change::default();
                self.background.clear(&self.coarse);
                return true;
            }
            _ => {}
        }
        false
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
            _ => (Floor { height_m: 1.0, pitch_deg: 0.0, roll_deg: 0.0 }, Vector3::zeros()),
        };
        let mut largest = 0;
        self.surfaces.each(&self.coarse, self.background.fixture_mm(), |pixels| {
            let figure = Figure { frame: &self.coarse, pixels };
            if pixels.len() > largest
                && let Some(axis) = figure.upright(&before)
            {
                largest = pixels.len();
                let upright = sum * 0.99 + axis;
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
