//! A disk that a test can fill, and files that it can damage.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Run, Sandbox, assert_declared};

/// A small file system in memory, which is unmounted when this is dropped.
pub struct Disk(PathBuf);

impl Disk {
    /// Mounts one as the sandbox's state folder.
    pub fn for_state_of(site: &Sandbox) -> Self {
        assert_declared("tmpfs");
        let folder = site.path("state");
        fs::create_dir(&folder).unwrap();
        let options = ["-t", "tmpfs", "-o", "size=48m,mode=700", "gaitd"];
        Run::of(Command::new("mount").args(options).arg(&folder)).succeeds();
        Self(folder)
    }

    /// Takes whatever room is left.
    pub fn fill(&self) {
        let mut filler = File::options().append(true).create(true).open(self.0.join("filler")).unwrap();
        let error = io::copy(&mut io::repeat(1).take(1 << 30), &mut filler).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::StorageFull);
    }

    pub fn free(&self) {
        fs::write(self.0.join("filler"), "").unwrap();
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("--lazy").arg(&self.0).status();
    }
}

/// Flips one bit of a file.
pub fn flip_bit(path: &Path, offset: usize) {
    let mut bytes = fs::read(path).unwrap();
    bytes[offset] ^= 0x10;
    fs::write(path, bytes).unwrap();
}
