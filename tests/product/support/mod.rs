//! Runs the real binary, and reads what it says.

pub mod frames;

pub mod api;
pub mod daemon;
pub mod disk;
pub mod door;
pub mod gallery;
pub mod rig;
mod run;
pub mod stage;
pub mod tls;
pub mod visits;

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub use self::run::{NEEDS, Run, assert_contains, assert_declared, assert_near, make_pipe, real_data};

/// A temporary folder in which `gaitd` runs, so that tests can use short relative paths.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(relative)
    }

    /// Writes a file, making its folders.
    pub fn write(&self, relative: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Reads a file of one JSON value a line.
    pub fn json_lines(&self, relative: &str) -> Vec<Value> {
        fs::read_to_string(self.path(relative))
            .unwrap()
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// `gaitd` with these arguments, not yet started.
    pub fn command(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gaitd"));
        command.args(args).current_dir(self.0.path()).env_remove("RUST_LOG");
        command
    }

    /// Runs `gaitd` to its end.
    pub fn gaitd(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Run {
        Run::of(&mut self.command(args))
    }

    /// Runs a script of `tests/interop` in the Python environment that `.ci/run` makes.
    #[track_caller]
    pub fn python(&self, script: &str, args: &[&str]) -> Run {
        assert_declared("python");
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let python = root.join("target/venv/bin/python");
        let script = root.join("tests/interop").join(script);
        Run::of(Command::new(python).arg(script).args(args).current_dir(self.0.path())).succeeds()
    }
}
