//! Reads what a command says. The tests of `gait-lab` share this file.

use std::process::Command;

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
