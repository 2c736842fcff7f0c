//! What a command costs.

use std::env;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use wait4::Wait4;

const STOPWATCH: &str = "--stopwatch";

/// The cost of some work. A figure that was not measured is zero.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Usage {
    pub processor_s: f64,
    pub wall_s: f64,
    pub peak_mb: f64,
}

impl Usage {
    /// The times of each of `units`.
    pub fn per(self, units: usize) -> Self {
        Self { processor_s: self.processor_s / units as f64, wall_s: self.wall_s / units as f64, ..self }
    }
}

/// Runs a command with one thread for its computing, and gives its cost and its output.
pub fn on_one_thread(command: &mut Command) -> Result<(Usage, String)> {
    measure(command.env("RAYON_NUM_THREADS", "1"))
}

/// The cheapest of a few such runs, for work so short that one could be unlucky.
pub fn best_of_three(command: &mut Command) -> Result<(Usage, String)> {
    let runs = [on_one_thread(command)?, on_one_thread(command)?, on_one_thread(command)?];
    runs.into_iter().min_by(|a, b| a.0.processor_s.total_cmp(&b.0.processor_s)).context("there were no runs")
}

/// Runs a command, which must succeed, and gives its cost and its output.
///
/// A child's peak memory starts at its parent's, so the parent is a fresh copy of this program.
pub fn measure(command: &Command) -> Result<(Usage, String)> {
    let mut stopwatch = Command::new(env::current_exe()?);
    stopwatch.arg(STOPWATCH).arg(command.get_program()).args(command.get_args()).env_remove("RUST_LOG");
    let output = stopwatch.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?)))).output()?;
    ensure!(output.status.success(), "{:?} failed: {}", command.get_program(), String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout)?;
    let (printed, usage) = text.rsplit_once('\n').context("the stopwatch said nothing")?;
    Ok((serde_json::from_str(usage)?, printed.into()))
}

/// If this program was started as a stopwatch, runs the command and prints its cost after its output.
pub fn act_as_stopwatch() -> Option<Result<()>> {
    let mut args = env::args_os().skip(1);
    let program = args.next().filter(|first| first == STOPWATCH).and(args.next())?;
    Some(time(Command::new(program).args(args).stdin(Stdio::null())))
}

fn time(command: &mut Command) -> Result<()> {
    let started = Instant::now();
    let ended = command.spawn()?.wait4()?;
    ensure!(ended.status.success(), "{}", ended.status);
    let usage = Usage {
        processor_s: (ended.rusage.utime + ended.rusage.stime).as_secs_f64(),
        wall_s: started.elapsed().as_secs_f64(),
        peak_mb: ended.rusage.maxrss as f64 / 1e6,
    };
    print!("\n{}", serde_json::to_string(&usage)?);
    Ok(())
}
