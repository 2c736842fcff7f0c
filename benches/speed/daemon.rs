//! A running daemon, seen from outside.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::Bench;
use crate::usage::Usage;

/// Linux counts a process's time in these.
const TICK_S: f64 = 0.01;

/// It is killed when dropped.
pub struct Daemon {
    child: Child,
    address: String,
    token: String,
}

impl Daemon {
    /// Runs the daemon of a config that has the API on loopback, and waits until it is ready.
    pub fn start(bench: &Bench, config: &Path) -> Result<Self> {
        let log = config.with_extension("log");
        let child = bench.gaitd("run --config", [config]).stdout(Stdio::null()).stderr(File::create(&log)?).spawn()?;
        let mut daemon = Self { child, address: String::new(), token: String::new() };
        let mut said = String::new();
        while !said.contains("ready:") {
            ensure!(daemon.child.try_wait()?.is_none(), "the daemon ended: {}", fs::read_to_string(&log)?);
            std::thread::sleep(Duration::from_millis(5));
            said = fs::read_to_string(&log)?;
        }
        let address = said.split_once("API are at http://").and_then(|(_, rest)| rest.split_whitespace().next());
        daemon.address = address.context("the API is off")?.into();
        daemon.token = String::from_utf8(bench.gaitd("token operator --config", [config]).output()?.stdout)?;
        Ok(daemon)
    }

    /// Makes a request such as `GET /metrics` on a connection of its own, and gives the length of the reply.
    pub fn call(&self, request: &str) -> Result<u64> {
        let (mut stream, mut status) = (TcpStream::connect(&self.address)?, [0; "HTTP/1.0 200".len()]);
        let headers = format!("Host: {}\r\nAuthorization: Bearer {}", self.address, self.token.trim());
        stream.write_all(format!("{request} HTTP/1.0\r\n{headers}\r\n\r\n").as_bytes())?;
        stream.read_exact(&mut status)?;
        ensure!(status.ends_with(b"200"), "{request}: {}", String::from_utf8_lossy(&status));
        Ok(std::io::copy(&mut stream, &mut std::io::sink())?)
    }

    /// What the daemon uses while `work` is done.
    pub fn during(&self, work: impl FnOnce() -> Result<()>) -> Result<Usage> {
        // This resets the peak.
        fs::write(self.about("clear_refs"), "5")?;
        let (started, before_s) = (Instant::now(), self.processor_s()?);
        work()?;
        let (wall_s, processor_s) = (started.elapsed().as_secs_f64(), self.processor_s()? - before_s);
        Ok(Usage { processor_s, wall_s, peak_mb: self.peak_mb()? })
    }

    pub fn peak_mb(&self) -> Result<f64> {
        let status = fs::read_to_string(self.about("status"))?;
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        Ok(peak.context("no peak")?.trim().parse::<f64>()? * 1024.0 / 1e6)
    }

    fn processor_s(&self) -> Result<f64> {
        let stat = fs::read_to_string(self.about("stat"))?;
        let user_and_system = stat.rsplit_once(") ").context("no name")?.1.split(' ').skip(11).take(2);
        Ok(user_and_system.map(str::parse::<f64>).sum::<Result<f64, _>>()? * TICK_S)
    }

    fn about(&self, name: &str) -> String {
        format!("/proc/{}/{name}", self.child.id())
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
