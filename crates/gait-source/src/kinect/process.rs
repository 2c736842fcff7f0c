//! The supervisor's end of one capture process.

use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::protocol::{ChildMessage, receive, send};
use super::{Fault, KinectSettings, Light};

/// How long a child gets to close the device, or to finish dying.
const EXIT_WITHIN: Duration = Duration::from_millis(500);

/// A running child. Dropping it kills and reaps it.
pub(super) struct Process {
    child: Child,
    reports: BufReader<Pipe>,
}

impl Process {
    /// Starts a child, which also dies with the calling thread.
    pub fn spawn(settings: &KinectSettings, first_report_within: Duration) -> io::Result<Self> {
        // After an upgrade the path names a newer program, or none; the link still leads to this one.
        let program = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
        // In a group of its own, the child is stopped by its supervisor rather than by a Ctrl-C meant for that.
        let mut command = Command::new(program);
        command.arg0("gaitd").arg("capture").process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn()?;
        let output = child.stdout.take().expect("the output is piped");
        // With room for a whole frame the child never keeps USB waiting. A smaller pipe still works.
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(&output, 1 << 20);

        let pipe = Pipe { output, deadline: Instant::now() + first_report_within };
        let mut process = Self { child, reports: BufReader::with_capacity(256, pipe) };
        let input = process.child.stdin.as_mut().expect("the input is piped");
        send(input, settings)?;
        rustix::io::ioctl_fionbio(&*input, true)?;
        Ok(process)
    }

    /// Sets the time after which silence is a fault.
    pub fn expect_report_within(&mut self, time: Duration) {
        self.reports.get_mut().deadline = Instant::now() + time;
    }

    /// The next report, if one starts within `wait`.
    pub fn report(&mut self, wait: Duration) -> Result<Option<ChildMessage>, Fault> {
        let (pipe, until) = (self.reports.get_ref(), Instant::now() + wait);
        if self.reports.buffer().is_empty() && until < pipe.deadline && !pipe.readable_by(until)? {
            return Ok(None);
        }
        match receive(&mut self.reports)? {
            None => Err(Fault::CaptureFailed(self.await_exit().unwrap_or_else(|| "it closed its output".into()))),
            report => Ok(report),
        }
    }

    /// Reads the raw values that follow a frame's report.
    pub fn pixels(&mut self, raw: &mut [u16]) -> io::Result<()> {
        self.reports.read_exact(bytemuck::cast_slice_mut(raw))
    }

    pub fn show(&mut self, light: Light) {
        // A child that cannot be told is dead or stuck, which the watchdog finds.
        let _ = self.child.stdin.as_mut().map(|input| send(input, &light));
    }

    /// Lets the child stop the stream and close the device, if it does so promptly.
    pub fn stop(mut self) {
        self.child.stdin = None;
        self.expect_report_within(EXIT_WITHIN);
        let deadline = self.reports.get_ref().deadline;
        while Instant::now() < deadline && self.reports.skip_until(b'\n').is_ok_and(|bytes| bytes > 0) {}
    }

    fn await_exit(&mut self) -> Option<String> {
        let deadline = Instant::now() + EXIT_WITHIN;
        while Instant::now() < deadline {
            match self.child.try_wait().ok()? {
                Some(status) => return Some(status.to_string()),
                None => std::thread::sleep(Duration::from_millis(5)),
            }
        }
        None
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Neither fails unless the child has already been reaped.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The child's output, on which a read fails rather than wait past the deadline.
struct Pipe {
    output: ChildStdout,
    deadline: Instant,
}

impl Pipe {
    fn readable_by(&self, deadline: Instant) -> io::Result<bool> {
        let ready = rustix::io::retry_on_intr(|| {
            let left = Timespec::try_from(deadline.saturating_duration_since(Instant::now())).ok();
            poll(&mut [PollFd::new(&self.output, PollFlags::IN)], left.as_ref())
        })?;
        Ok(ready > 0)
    }
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // What waited in the pipe while this process was held up is as stale as what never came.
        if self.readable_by(self.deadline)? && Instant::now() <= self.deadline {
            self.output.read(buffer)
        } else {
            Err(io::ErrorKind::TimedOut.into())
        }
    }
}
