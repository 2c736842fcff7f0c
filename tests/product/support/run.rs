//! Reads what a command says. The tests of `gait-lab` share this file.

use std::cell::Cell;
use std::process::Command;
use std::time::Instant;

use serde_json::Value;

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

    /// Runs a command with 1 GB of memory and a few seconds of processor time. With `--nocapture`, shows how long it took.
    pub fn capped(command: &Command) -> Self {
        let mut capped = Command::new("sh");
        capped.args(["-c", r#"ulimit -v 976562 && ulimit -t 5 && exec "$@""#, "sh"]);
        capped.arg(command.get_program()).args(command.get_args()).current_dir(command.get_current_dir().unwrap());
        // Each thread sets address space aside, so a machine with many cores would start over the cap.
        capped.envs([("RAYON_NUM_THREADS", "2"), ("MALLOC_ARENA_MAX", "4")]).env_remove("RUST_LOG");
        let started = Instant::now();
        let run = Self::of(&mut capped);
        eprintln!("{:.3} s: {:.200}", started.elapsed().as_secs_f64(), run.stderr.lines().next().unwrap_or_default());
        run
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

/// Makes a named pipe that no one writes to, in place of any file that is there.
pub fn make_pipe(path: &std::path::Path) {
    let _ = std::fs::remove_file(path);
    Run::of(Command::new("mkfifo").arg(path)).succeeds();
}

thread_local! {
    /// What this thread's test has declared with `#[needs]`.
    pub static NEEDS: Cell<&'static [&'static str]> = const { Cell::new(&[]) };
}

/// Fails a test that has not declared this need, and so would fail wherever it is lacking instead of being ignored.
#[track_caller]
pub fn assert_declared(need: &str) {
    assert!(NEEDS.get().contains(&need), "put #[needs({need})] above this test's #[test]");
}

/// A path within the real recordings, which are other people's and so lie outside the repository.
pub fn real_data(relative: &str) -> String {
    let folder = std::env::var("GAITD_TEST_DATA").expect("GAITD_TEST_DATA names the folder of real recordings");
    std::fs::canonicalize(format!("{folder}/{relative}")).expect("the recording is there").display().to_string()
}
