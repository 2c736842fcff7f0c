//! Simulated videos, set up as in the two papers.

use gait_sim::{Camera, Load, Mesh, Movement, Person, Route, Top, VideoCamera, Walker};
use image::GrayImage;
use nalgebra::{Matrix3, Rotation3, UnitQuaternion};

use crate::Video;
use crate::sivapalan::CameraCalibration;

const FPS: f32 = 25.0;
/// Every walk is on this day, so everyone keeps their clothes.
const DAY: u64 = 1;
/// From this far away, the angle of view changes little during a cycle.
const SIDE_M: f32 = 12.0;
const TREADMILL_S: f32 = 7.0;

/// A person who crosses the view in striped trousers, from an empty scene to an empty scene. Odd walks go left.
pub fn crossing(person: u64, walk: u64) -> Walker {
    let route = Route::Across { at_m: SIDE_M, from_right_m: if walk % 2 == 1 { 2.4 } else { -2.4 } };
    let mut walker = Walker::new(&Person::new(person), DAY, walk).route(route).top(Top::Shirt);
    (walker.outfit.striped, walker.outfit.skirt, walker.outfit.hem) = (true, None, 0.2);
    walker
}

/// A [`crossing`] as a camera at the side sees it.
pub fn side_view(walker: &Walker, seed: u64) -> Video {
    render(&Movement::of(walker), &mut VideoCamera::new(Camera::side_view(SIDE_M, [384, 256]), seed))
}

/// The three kinds of walk on the treadmill.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Class {
    /// About 1 m/s.
    Slow,
    /// About 1.4 m/s.
    Fast,
    /// Slow, with a ball held in front.
    Ball,
}

impl Class {
    /// Every class.
    pub const ALL: [Self; 3] = [Self::Slow, Self::Fast, Self::Ball];

    /// Its name in tables and paths.
    pub fn name(self) -> &'static str {
        ["slow", "fast", "ball"][self as usize]
    }
}

/// What one camera at the treadmill saw.
pub struct SimulatedView {
    /// Where the camera is, such as `front` or `side`.
    pub name: &'static str,
    /// The camera.
    pub calibration: CameraCalibration,
    /// The walk.
    pub video: Video,
    /// The scene without the walker.
    pub empty: Video,
}

/// One walk, from each of six cameras.
pub fn treadmill(person: u64, class: Class) -> [SimulatedView; 6] {
    let walker =
        Walker::new(&Person::new(person), DAY, class as u64).route(Route::InPlace { at_m: 0.0, seconds: TREADMILL_S });
    let motion = Movement::of(&match class {
        Class::Slow => walker.pace(0.7),
        Class::Fast => walker,
        Class::Ball => walker.pace(0.7).load(Load::Ball),
    });
    Camera::around_treadmill([144, 200]).map(|(name, camera)| {
        let mut video_camera = VideoCamera::new(camera, 3 * person + class as u64);
        let empty = Video::new((0..5).map(|_| render_frame(&mut video_camera, &Mesh::default())).collect(), FPS);
        SimulatedView { name, calibration: calibration(&camera), video: render(&motion, &mut video_camera), empty }
    })
}

fn render(motion: &Movement, camera: &mut VideoCamera) -> Video {
    let mut mesh = Mesh::default();
    let frames = (0..(motion.end_s() * FPS) as usize).map(|number| {
        motion.shape(number as f32 / FPS, &mut mesh);
        render_frame(camera, &mesh)
    });
    Video::new(frames.collect(), FPS)
}

fn render_frame(camera: &mut VideoCamera, mesh: &Mesh) -> GrayImage {
    let pixels = camera.shoot(mesh);
    let (height, width) = pixels.dim();
    GrayImage::from_raw(width as u32, height as u32, pixels.into_raw_vec_and_offset().0).expect("the image is full")
}

fn calibration(camera: &Camera) -> CameraCalibration {
    // The rig's x, y and z are the room's −z, x and y.
    let rig_to_room = Matrix3::new(0.0, 1.0, 0.0, 0.0, 0.0, 1.0, -1.0, 0.0, 0.0);
    let rotation = Rotation3::from_matrix_unchecked(camera.room_to_camera * rig_to_room);
    let lens = camera.intrinsics;
    CameraCalibration {
        matrix: [[lens.fx, 0.0, lens.cx], [0.0, lens.fy, lens.cy], [0.0, 0.0, 1.0]],
        distortion: [0.0; 5],
        rvec: UnitQuaternion::from(rotation).scaled_axis().into(),
        tvec: (-camera.room_to_camera * camera.position_m).into(),
    }
}
