//! A Kinect on a make-believe USB bus, under the real libfreenect. `tests/rig/kinect_usb.c` plays the device.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use gait_core::Frame;
use gait_source::disparity::{Calibration, DepthTable};
use gait_source::kinect::KinectSettings;
use tempfile::TempDir;

use super::{Run, assert_declared};

/// The stand-in for libusb.
static STAND_IN: LazyLock<PathBuf> = LazyLock::new(|| {
    KinectSettings::default().find_library().unwrap();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let built = tempfile::NamedTempFile::new_in(folder).unwrap();
    let flags = "-shared -fPIC -O2 -Wall -Wextra -Wno-unused-parameter -Werror -o".split(' ');
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rig/kinect_usb.c");
    Run::of(Command::new("cc").args(flags).arg(built.path()).arg(source)).succeeds();
    // Renamed into place, since another run of the tests may have the old one loaded.
    let library = folder.join("kinect_usb.so");
    built.persist(&library).unwrap();
    library
});

/// The folder through which the device is steered.
pub struct Rig(TempDir);

impl Rig {
    /// A healthy Kinect that shows these frames in a loop.
    pub fn new(room: impl IntoIterator<Item = Frame>) -> Self {
        assert_declared("kinect");
        let rig = Self(TempDir::new().unwrap());
        rig.put("room", &pack(room));
        rig
    }

    /// Puts the Kinect on the bus of a command.
    pub fn attach<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("LD_PRELOAD", &*STAND_IN).env("KINECT_RIG", self.0.path())
    }

    /// Sets which Kinects are on the bus, in the words that the stand-in names.
    pub fn plug_in(&self, kinects: &str) {
        self.put("bus", kinects.as_bytes());
    }

    /// Plays these frames once, starting now.
    pub fn play(&self, walk: impl IntoIterator<Item = Frame>) {
        self.put("walk", &pack(walk));
    }

    /// Starts one of the faults that the stand-in names.
    pub fn fail(&self, fault: &str) {
        self.put("met", b"");
        self.put("fault", fault.as_bytes());
    }

    pub fn heal(&self) {
        self.fail("");
    }

    /// The lines of one of the stand-in's reports.
    pub fn report(&self, name: &str) -> Vec<String> {
        fs::read_to_string(self.0.path().join(name)).unwrap_or_default().lines().map(Into::into).collect()
    }

    fn put(&self, name: &str, contents: &[u8]) {
        let draft = self.0.path().join("draft");
        fs::write(&draft, contents).unwrap();
        fs::rename(draft, self.0.path().join(name)).unwrap();
    }
}

/// The frames as the nominal Kinect sends them: 11 bits a pixel, highest bit first.
fn pack(frames: impl IntoIterator<Item = Frame>) -> Vec<u8> {
    let table = DepthTable::new(&Calibration::default());
    let raw: Vec<u16> = (0..=u16::MAX).map(|depth_mm| table.raw(depth_mm)).collect();
    let mut packed = Vec::new();
    for frame in frames {
        for group in frame.pixels().chunks(8) {
            let bits = group.iter().fold(0_u128, |bits, &depth_mm| bits << 11 | u128::from(raw[usize::from(depth_mm)]));
            packed.extend(&bits.to_be_bytes()[5..]);
        }
    }
    packed
}
