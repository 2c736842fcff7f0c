//! What really happened in a scene, to score measurements against.

use serde::Serialize;

use super::load::Load;
use super::motion::Movement;
use super::outfit::Outfit;
use super::room::Mount;
use super::scene::Scene;
use super::walker::Route;

/// The facts of a scene.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Truth {
    /// Where the sensor was at the start.
    pub mount: Mount,
    /// In the scene's order.
    pub walkers: Vec<WalkerTruth>,
}

/// The facts of one walk.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct WalkerTruth {
    /// The person's seed.
    pub person: u64,
    /// Standing height, with shoes and hair.
    pub height_m: f32,
    /// The mean time of two steps. `None` for someone who only stands.
    pub cycle_s: Option<f32>,
    /// The mean speed while in full stride; on a treadmill, the belt's.
    pub speed_m_s: Option<f32>,
    /// Where they went.
    pub route: Route,
    /// What they wore.
    pub outfit: Outfit,
    /// What they carried.
    pub load: Load,
    /// One for each frame at which they were in the scene.
    pub frames: Vec<FrameTruth>,
}

/// A walker in one frame.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct FrameTruth {
    /// The frame's time.
    pub time_s: f64,
    /// The middle of the pelvis: to the right of the sensor as first mounted, and ahead of it along the floor.
    pub position_m: [f32; 2],
    /// The share of the cycle since the left heel struck.
    pub phase: f32,
    /// Left and right, from the vertical, positive forward.
    pub thigh_deg: [f32; 2],
    /// Left and right, from the vertical, positive forward.
    pub shin_deg: [f32; 2],
}

impl Scene {
    /// The facts behind [`frames`](Self::frames). Nothing is rendered.
    pub fn truth(&self) -> Truth {
        let motions: Vec<_> = self.walkers.iter().map(Movement::of).collect();
        let times_s = self.times_s(&motions);
        let walkers = self.walkers.iter().zip(&motions).map(|(walker, motion)| {
            let (cycle_s, speed_m_s) = motion.cycle_s_and_speed_m_s().unzip();
            let frames = times_s.iter().filter_map(|&time_s| {
                let now = motion.at(time_s as f32)?;
                let position_m = self.mount.locate(now.position_m).into();
                Some(FrameTruth {
                    time_s,
                    position_m,
                    phase: now.phase,
                    thigh_deg: now.thigh_deg,
                    shin_deg: now.shin_deg,
                })
            });
            WalkerTruth {
                person: walker.person.seed(),
                height_m: motion.height_m(),
                cycle_s,
                speed_m_s,
                route: walker.route.clone(),
                outfit: walker.outfit.clone(),
                load: walker.load,
                frames: frames.collect(),
            }
        });
        Truth { mount: self.mount, walkers: walkers.collect() }
    }
}
