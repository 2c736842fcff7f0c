//! Walkers in a room before a sensor, and the frames that come of it.

use gait_core::Frame;
use ndarray::Array2;

use super::camera::{Camera, Window};
use super::dark::DarkCloth;
use super::dice::{Dice, Purpose};
use super::mesh::Mesh;
use super::motion::Movement;
use super::room::{Mount, Room};
use super::sensor::{Device, Sensor};
use super::walker::Walker;

/// Noisy readings of the empty room that are kept. Each frame starts from one, and only the walkers are read afresh.
const BACKDROPS: usize = 5;
/// How long a scene runs on after the last walker has gone.
const TAIL_S: f32 = 0.2;

/// Something that happens to the set-up during a scene.
#[derive(Debug, Clone, PartialEq)]
pub enum SceneChange {
    /// The sensor is knocked into a new position.
    Mount(Mount),
    /// The furniture is moved.
    Room(Room),
}

/// Everything that decides a recording. Equal scenes give equal frames.
#[derive(Debug, Clone)]
pub struct Scene {
    /// Picks the noise, and which frames are dropped.
    pub seed: u64,
    /// The people, in any number.
    pub walkers: Vec<Walker>,
    /// `None` gives a recording whose background is already removed.
    pub room: Option<Room>,
    /// Where the sensor starts.
    pub mount: Mount,
    /// What records it.
    pub sensor: Sensor,
    /// What changes and at how many seconds, in order of time.
    pub changes: Vec<(f32, SceneChange)>,
    /// How long it lasts. `None` is until just after the last walker has gone.
    pub seconds: Option<f32>,
}

impl Scene {
    /// These walkers before a typical Kinect, 1.2 m up. The seed also picks the room.
    pub fn new(seed: u64, walkers: impl IntoIterator<Item = Walker>) -> Self {
        Self {
            seed,
            walkers: walkers.into_iter().collect(),
            room: Some(Room::random(seed)),
            mount: Mount::default(),
            sensor: Sensor::default(),
            changes: Vec::new(),
            seconds: None,
        }
    }

    /// The recording, rendered as it is read.
    pub fn frames(&self) -> Frames {
        let motions: Vec<_> = self.walkers.iter().map(Movement::of).collect();
        let device = Device::new(&self.sensor);
        let mut frames = Frames {
            times_s: self.times_s(&motions).into_iter(),
            camera: self.mount.camera(device.lens),
            meshes: vec![Mesh::default(); motions.len()],
            dark: DarkCloth::new(motions.iter().map(Movement::outfit), self.sensor.width * self.sensor.height),
            motions,
            device,
            room: self.room.clone(),
            changes: self.changes.iter().rev().cloned().collect(),
            dice: Dice::new(Purpose::Noise, &[self.seed, 1]),
            empty: vec![0.0; self.sensor.width * self.sensor.height],
            nearness: Vec::new(),
            backdrops: Default::default(),
            frame: Frame::blank(self.sensor.intrinsics()),
        };
        frames.set_stage();
        frames
    }

    /// The times of the frames that are not dropped. The first never is.
    pub(crate) fn times_s(&self, motions: &[Movement]) -> Vec<f64> {
        let seconds = self.seconds.unwrap_or_else(|| motions.iter().map(Movement::end_s).fold(0.0, f32::max) + TAIL_S);
        let dice = &mut Dice::new(Purpose::Drops, &[self.seed]);
        let numbers = 0..(seconds * self.sensor.fps).round().max(1.0) as u32;
        let kept = numbers.filter(|&number| number == 0 || !dice.chance(self.sensor.dropped));
        kept.map(|number| f64::from(number) / f64::from(self.sensor.fps)).collect()
    }
}

/// A scene's frames. Iterate for frames of your own, or call [`advance`](Self::advance) to borrow each without a copy.
pub struct Frames {
    times_s: std::vec::IntoIter<f64>,
    motions: Vec<Movement>,
    meshes: Vec<Mesh>,
    dark: DarkCloth,
    camera: Camera,
    device: Device,
    room: Option<Room>,
    /// Those still to come, latest first.
    changes: Vec<(f32, SceneChange)>,
    dice: Dice,
    /// The nearness of the room alone.
    empty: Vec<f32>,
    /// The same between frames, and with the walkers drawn in during one.
    nearness: Vec<f32>,
    backdrops: [Option<Vec<u16>>; BACKDROPS],
    frame: Frame,
}

impl Frames {
    /// Renders the next frame.
    pub fn advance(&mut self) -> Option<&Frame> {
        self.frame.time_s = self.times_s.next()?;
        let time_s = self.frame.time_s as f32;
        while let Some((_, change)) = self.changes.pop_if(|(at_s, _)| *at_s <= time_s) {
            match change {
                SceneChange::Mount(mount) => self.camera = mount.camera(self.device.lens),
                SceneChange::Room(room) => self.room = Some(room),
            }
            self.set_stage();
        }
        self.draw_backdrop();

        let mut windows = Vec::new();
        for (motion, mesh) in self.motions.iter().zip(&mut self.meshes) {
            motion.shape(time_s, mesh);
            let mark = |pixel, triangle| self.dark.mark(pixel, motion.outfit(), mesh, triangle);
            self.camera.draw(mesh, &mut self.nearness, mark);
            windows.extend(self.camera.extent(mesh).map(|(window, nearest)| self.device.affected(&window, nearest)));
        }
        for window in &windows {
            self.device.read(&self.nearness, window, &mut self.dice, self.frame.pixels_mut());
        }
        self.dark.swallow(self.frame.pixels_mut(), self.camera.intrinsics.width, &mut self.dice);
        for span in windows.iter().flat_map(|window| window.spans(self.camera.intrinsics.width)) {
            self.nearness[span.clone()].copy_from_slice(&self.empty[span]);
        }
        Some(&self.frame)
    }

    /// Who truly covers each pixel of the latest frame: one for the first walker and so on, and zero for no one.
    pub fn mask(&self) -> Array2<u8> {
        let mut nearness = self.empty.clone();
        let mut mask = Array2::zeros(self.frame.depth_mm.dim());
        let width = mask.ncols();
        for (mesh, label) in self.meshes.iter().zip(1..=u8::MAX) {
            self.camera.draw(mesh, &mut nearness, |pixel, _| mask[[pixel / width, pixel % width]] = label);
        }
        mask
    }

    fn set_stage(&mut self) {
        if let Some(room) = &self.room {
            room.draw(&self.camera, &mut self.empty);
        }
        self.nearness.clone_from(&self.empty);
        self.backdrops = Default::default();
    }

    fn draw_backdrop(&mut self) {
        let backdrop = self.backdrops[self.dice.below(BACKDROPS)].get_or_insert_with(|| {
            let mut depth_mm = vec![0; self.empty.len()];
            if self.room.is_some() {
                self.device.read(&self.empty, &Window::whole(&self.camera.intrinsics), &mut self.dice, &mut depth_mm);
            }
            depth_mm
        });
        self.frame.pixels_mut().copy_from_slice(backdrop);
    }
}

impl Iterator for Frames {
    type Item = Frame;

    fn next(&mut self) -> Option<Frame> {
        self.advance().cloned()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.times_s.size_hint()
    }
}

impl ExactSizeIterator for Frames {}
