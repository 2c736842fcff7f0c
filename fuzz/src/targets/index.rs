//! The text beside a folder's frames: `depth.txt` and `recording.toml`, or `INDEX.txt` and `device.json`.
//!
//! A zero byte parts the two files.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gait_source::{FakenectWriter, PngFolderWriter, natural_order};

use super::{Target, recording, seed};

const LAYOUTS: [[&str; 3]; 2] = [["images", "depth.txt", "recording.toml"], ["dump", "INDEX.txt", "device.json"]];
const DEVICE: &str = r#"{"const_shift": 200, "reg_info": {"zero_plane_info":
    {"dcmos_emitter_distance": 7.5, "reference_distance": 120, "reference_pixel_size": 0.1042}}}"#;

pub struct Index(PathBuf);

impl Target for Index {
    fn new(folder: &Path) -> Self {
        recording::write(PngFolderWriter::create(&folder.join("images"), recording::CAMERA).unwrap());
        recording::write(FakenectWriter::create(&folder.join("dump"), recording::CAMERA).unwrap());
        fs::write(folder.join("dump/device.json"), DEVICE).unwrap();
        Self(folder.into())
    }

    fn seeds(&self) -> Vec<Vec<u8>> {
        let files =
            |[folder, files @ ..]: [&str; 3]| files.map(|name| fs::read(self.0.join(folder).join(name)).unwrap());
        let typed = "\u{feff}# seconds path\r\n-1e3 00000.png # first\r\n\r\n1305031102.16\t00001.png\r\n\0fps = 15";
        vec![seed(0, files(LAYOUTS[0]).join(&0)), seed(1, files(LAYOUTS[1]).join(&0)), seed(0, typed)]
    }

    fn run(&mut self, input: &[u8]) -> bool {
        // With a slash, an index could name files outside the folder.
        let Some((&way, text)) = input.split_first().filter(|_| !input.contains(&b'/')) else { return false };
        let ([folder, files @ ..], mut parts) = (LAYOUTS[usize::from(way % 2)], text.splitn(2, |&byte| byte == 0));
        for name in files {
            fs::write(self.0.join(folder).join(name), parts.next().unwrap_or_default()).unwrap();
        }
        check_order(text);
        recording::read(&self.0, folder)
    }
}

/// Takes the lines for names of files, whose order must be a total one.
fn check_order(text: &[u8]) {
    let mut names: Vec<_> = text.split(|&byte| byte == b'\n').take(6).map(OsStr::from_bytes).collect();
    names.sort_by(|a, b| natural_order(a, b));
    for (place, name) in names.iter().enumerate() {
        assert!(names[place..].iter().all(|later| name == later || natural_order(later, name).is_gt()), "{names:?}");
    }
}
