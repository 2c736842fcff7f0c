//! A `gaitd` that keeps running while a test acts on it.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::NamedTempFile;

use super::Run;

/// Far longer than anything takes, even on a busy machine.
const PATIENCE: Duration = Duration::from_secs(90);

/// Waits until `probe` gives something.
#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid.cast_signed()).unwrap(), signal).unwrap();
}

/// A running command. It is killed when dropped, and shows its log if the test is failing.
pub struct Running {
    child: Child,
    lines: Receiver<String>,
    stdout: String,
    stderr: NamedTempFile,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let stderr = NamedTempFile::new().unwrap();
        let mut child = command.stdout(Stdio::piped()).stderr(stderr.reopen().unwrap()).spawn().unwrap();
        let (sender, lines) = mpsc::channel();
        let output = BufReader::new(child.stdout.take().unwrap());
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { child, lines, stdout: String::new(), stderr }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// The processes that it has started and not reaped.
    pub fn children(&self) -> Vec<u32> {
        let child = |pid: u32| {
            let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
            (stat.rsplit_once(") ")?.1.split(' ').nth(1)?.parse() == Ok(self.pid())).then_some(pid)
        };
        fs::read_dir("/proc")
            .unwrap()
            .filter_map(|entry| child(entry.ok()?.file_name().to_str()?.parse().ok()?))
            .collect()
    }

    /// Its standard error so far.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.stderr.path()).unwrap()).into()
    }

    #[track_caller]
    pub fn await_log(&self, phrase: &str) {
        eventually(phrase, || self.log().contains(phrase).then_some(()));
    }

    /// The next line of standard output, unless it has ended.
    pub fn next_line(&mut self) -> Option<String> {
        let line = self.lines.recv_timeout(PATIENCE).ok()?;
        self.stdout.extend([&line, "\n"]);
        Some(line)
    }

    /// The next line of standard output that is an event of this kind.
    #[track_caller]
    pub fn await_event(&mut self, kind: &str) -> Value {
        loop {
            let line = self.next_line().unwrap_or_else(|| panic!("no {kind} event came"));
            let event: Value = serde_json::from_str(&line).unwrap();
            if event["event"] == kind {
                return event;
            }
        }
    }

    /// How many events of this kind have been read so far.
    pub fn count_events(&self, kind: &str) -> usize {
        self.stdout.matches(&format!("\"event\":\"{kind}\"")).count()
    }

    /// Sends SIGTERM and waits for the end.
    pub fn stop(self) -> Run {
        signal(self.pid(), Signal::TERM);
        self.finish()
    }

    /// Waits for the end, and gives everything that was printed.
    pub fn finish(mut self) -> Run {
        let status = eventually("the exit", || self.child.try_wait().unwrap()).code();
        let stdout = self.lines.iter().fold(self.stdout.clone(), |all, line| all + &line + "\n");
        Run { status, stdout, stderr: self.log() }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("its output:\n{}its log:\n{}", self.stdout, self.log());
        }
    }
}
