//! Runs the real binary, and reads what it says.

pub mod frames;

pub mod api;
pub mod daemon;
pub mod door;
pub mod gallery;
pub mod rig;

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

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

    /// Runs a script of `tests/interop` in the Python environment that `.ci/run` makes, if it is there.
    #[track_caller]
    pub fn python(&self, script: &str, args: &[&str]) -> Option<Run> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let python = root.join("target/venv/bin/python");
        have_tool("the Python environment in target/venv (see .ci/run)", python.exists()).then(|| {
            let script = root.join("tests/interop").join(script);
            Run::of(Command::new(python).arg(script).args(args).current_dir(self.0.path())).succeeds()
        })
    }
}

/// What a finished command did.
#[derive(Debug)]
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    /// Asserts that standard error has each of `phrases`.
    #[track_caller]
    pub fn says(self, phrases: &[&str]) -> Self {
        assert_contains(&self.stderr, phrases);
        self
    }

    /// Asserts that standard output has each of `phrases`.
    #[track_caller]
    pub fn prints(self, phrases: &[&str]) -> Self {
        assert_contains(&self.stdout, phrases);
        self
    }

    /// Standard output as one JSON value.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    /// The lines of standard output whose `event` is `kind`. Every line must be JSON.
    pub fn events(&self, kind: &str) -> Vec<Value> {
        let all = self.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        all.filter(|event| event["event"] == kind).collect()
    }
}

#[track_caller]
pub fn assert_contains(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "expected {phrase:?} in:\n{text}");
    }
}

/// Asserts that a JSON value is a number within `tolerance` of `expected`.
#[track_caller]
pub fn assert_near(value: &Value, expected: f64, tolerance: f64) {
    let near = value.as_f64().is_some_and(|value| (value - expected).abs() <= tolerance);
    assert!(near, "expected {expected} ± {tolerance}, found {value}");
}

/// A path within the real recordings, which are other people's and so lie outside the repository. Without them, `None`
/// and a notice.
pub fn shared_data(relative: &str) -> Option<String> {
    let path = format!("{}/../shared/data/{relative}", env!("CARGO_MANIFEST_DIR"));
    let found = Path::new(&path).exists();
    if !found {
        eprintln!("skipped: {path} is absent");
    }
    found.then_some(path)
}

/// Passes on whether a tool that a test needs was `found`. A missing one skips the test with a notice, or fails it where
/// `GAITD_TEST_REQUIRE_TOOLS` is set.
#[track_caller]
pub fn have_tool(name: &str, found: bool) -> bool {
    if !found {
        assert!(std::env::var_os("GAITD_TEST_REQUIRE_TOOLS").is_none(), "{name} is not installed");
        eprintln!("skipped: {name} is not installed");
    }
    found
}
