//! A site with simulated people, and a daemon at its door.

use gait_sim::{Person, Scene, Walker};
use gait_source::{FrameWriter, McapWriter};
use serde_json::Value;

use super::Sandbox;
use super::daemon::{Running, eventually};
use super::rig::Rig;

pub const ADA: u64 = 1;
pub const STRANGER: u64 = 2;
/// Enrols [`ADA`] from the recordings that [`Sandbox::record_ada`] makes.
pub const ADA_ENTRY: &str = "[[subject]]\nid = \"ada\"\nrecordings = [\"ada/*\"]\n";
/// A busy test machine can starve the stream for longer than a door would wait.
pub const PATIENT_KINECT: &str = "[kinect]\nwatchdog_s = 20\n";

/// One of a person's walks, all on one day and in one room.
pub fn walk(person: u64, number: u64) -> Scene {
    Scene::new(1, [Walker::new(&Person::new(person), 0, number)])
}

/// That room with no one in it.
pub fn empty_room() -> Scene {
    Scene { seconds: Some(0.2), ..Scene::new(1, []) }
}

/// A Kinect that looks at the empty room.
pub fn kinect() -> Rig {
    Rig::new(empty_room().frames())
}

impl Sandbox {
    /// Writes a scene as an MCAP file.
    pub fn record(&self, relative: &str, scene: &Scene) {
        let path = self.path(relative);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let mut writer = McapWriter::create(&path, scene.sensor.intrinsics()).unwrap();
        scene.frames().for_each(|frame| writer.write(&frame).unwrap());
        writer.finish().unwrap();
    }

    /// Walks 0 to 2, in the folder `ada`.
    pub fn record_ada(&self) {
        (0..3).for_each(|number| self.record(&format!("ada/{number}.mcap"), &walk(ADA, number)));
    }

    /// Runs the daemon of `gaitd.toml` with JSON events, and waits until it is ready.
    pub fn daemon(&self, rig: Option<&Rig>) -> Running {
        let mut command = self.command(["run", "--config", "gaitd.toml", "--json"]);
        rig.map(|rig| rig.attach(&mut command));
        let daemon = Running::start(&mut command);
        daemon.await_log("ready");
        daemon
    }

    /// That daemon's status.
    pub fn status(&self) -> Value {
        self.gaitd(["status", "--config", "gaitd.toml", "--json"]).succeeds().json()
    }

    /// Waits until that daemon has used this many more frames.
    pub fn await_frames(&self, more: u64) {
        let frames = || self.status()["frames"].as_u64().unwrap();
        let wanted = frames() + more;
        eventually("frames", || (frames() >= wanted).then_some(()));
    }
}
