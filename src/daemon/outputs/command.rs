//! Runs a program for an event, with no shell in between.

use std::future::pending;
use std::io::{self, Read, Seek};
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use rustix::fs::{Access, access};
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::process::Child;
use tokio::sync::{Notify, SetOnce};
use tokio::time::sleep;

use super::message::{Failure, Message};
use crate::config::outputs::Command;

/// All that a command sees of the daemon's environment, which may say where its credentials are.
const INHERITED: [&str; 4] = ["PATH", "HOME", "LANG", "TZ"];
/// Between SIGTERM and SIGKILL, in which a script can release its relay.
const TIDY_FOR: Duration = Duration::from_secs(1);
const MAX_QUOTED_BYTES: u64 = 1000;

pub struct Runner {
    pub settings: Command,
    /// What a command prints may name someone, and no one can be erased from a log, so only a trial repeats it.
    quotes_errors: bool,
    interrupted: SetOnce<()>,
    /// Signalled when `after` has failed, and must be run again.
    pub after_failed: Notify,
}

impl Runner {
    pub fn new(settings: Command) -> Self {
        Self { settings, quotes_errors: false, interrupted: SetOnce::new(), after_failed: Notify::new() }
    }

    pub fn quoting_errors(self) -> Self {
        Self { quotes_errors: true, ..self }
    }

    pub fn interrupt(&self) {
        let _ = self.interrupted.set(());
    }

    /// Checks that the programs are there, and runs neither.
    pub fn find_programs(&self) -> Result<(), Failure> {
        self.program(&self.settings.run[0])?;
        self.settings.after.iter().try_for_each(|after| self.program(&after[0]).map(drop).map_err(in_after))
    }

    /// Runs `after` as well, since the last run may have been cut short with the daemon.
    pub async fn make_ready(&self) -> Result<(), Failure> {
        self.run_after().await?;
        self.find_programs()
    }

    pub async fn run(&self, message: &Message) -> Result<(), Failure> {
        let outcome = self.execute(&self.settings.run, message, self.interrupted.wait()).await;
        if matches!(outcome, Err(Failure::Unsent(_) | Failure::Withdrawn)) {
            return outcome;
        }
        match self.run_after().await {
            Ok(()) => outcome,
            Err(failure) if self.quotes_errors => outcome.and(Err(failure)),
            // The event was delivered all the same. The fault is reported by whoever repeats `after`.
            Err(_) => {
                self.after_failed.notify_one();
                outcome
            }
        }
    }

    /// It is told of no event, and is not interrupted when the daemon stops.
    async fn run_after(&self) -> Result<(), Failure> {
        let Some(after) = &self.settings.after else { return Ok(()) };
        self.execute(after, &Message::record(json!({})), pending::<()>()).await.map_err(in_after)
    }

    async fn execute(&self, words: &[String], message: &Message, interruption: impl Future) -> Result<(), Failure> {
        let unstarted = |error: io::Error| Failure::Unsent(format!("the program cannot be started: {error}"));
        let mut process = self.process(words, message)?;
        let errors = self.quotes_errors.then(tempfile::tempfile).transpose().map_err(unstarted)?;
        if let Some(file) = &errors {
            process.stderr(file.try_clone().map_err(unstarted)?);
        }
        let mut child = message.hand_over(async { process.spawn() }).await?.map_err(unstarted)?;
        let group = child.id().and_then(|id| Pid::from_raw(id.cast_signed())).expect("it has not been reaped");
        let ended = tokio::select! {
            status = feed(&mut child, message) => Ok(status),
            () = sleep(self.settings.timeout.0) => Err("it ran for longer than `timeout_s`, and was stopped"),
            _ = interruption => Err("it was stopped with the daemon"),
        };
        if ended.is_err() {
            stop(&mut child, group).await;
        } else if self.settings.after.is_some() {
            // What it left behind could hold the relay, or work it once `after` has run. This fails if nothing is left.
            let _ = kill_process_group(group, Signal::KILL);
        }
        let problem = match ended {
            Ok(Ok(status)) if status.success() => return Ok(()),
            Ok(Ok(status)) => format!("the program ended with {status}"),
            Ok(Err(error)) => format!("the program was lost: {error}"),
            Err(why) => why.into(),
        };
        Err(Failure::Refused(problem + &errors.and_then(quote).unwrap_or_default()))
    }

    /// A program's file: a path from the configuration's folder, or a bare name on the `PATH`.
    fn program(&self, name: &str) -> Result<PathBuf, Failure> {
        let search = std::env::var_os("PATH").unwrap_or_default();
        let folders = if name.contains('/') { vec![PathBuf::new()] } else { std::env::split_paths(&search).collect() };
        let mut files = folders.iter().map(|start| self.settings.folder.join(start).join(name));
        files.find(|file| file.is_file() && access(file, Access::EXEC_OK).is_ok()).ok_or_else(|| {
            let advice = "check its path and permissions, and that each argument is a separate item of the list";
            Failure::Unsent(format!("the program is missing or may not be run; {advice}"))
        })
    }

    fn process(&self, words: &[String], message: &Message) -> Result<tokio::process::Command, Failure> {
        let arguments =
            words[1..].iter().map(|word| Command::field(word).map_or(&**word, |field| message.field(field)));
        let mut process = tokio::process::Command::new(self.program(&words[0])?);
        process.args(arguments).current_dir(&self.settings.folder).process_group(0).kill_on_drop(true);
        process.env_clear().envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        process.envs(Command::FIELDS.map(|field| (format!("GAITD_{}", field.to_uppercase()), message.field(field))));
        process.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(process)
    }
}

#[allow(clippy::needless_pass_by_value, reason = "it is for `map_err`")]
fn in_after(failure: Failure) -> Failure {
    Failure::Refused(format!("`after` failed: {failure}"))
}

async fn feed(child: &mut Child, message: &Message) -> io::Result<ExitStatus> {
    if let Some(mut input) = child.stdin.take() {
        // Most programs never read it.
        drop(input.write_all(format!("{}\n", message.event).as_bytes()).await);
    }
    child.wait().await
}

/// Stops a program and whatever it started. It is reaped last, so that its group's id cannot pass to another meanwhile.
async fn stop(child: &mut Child, group: Pid) {
    // These fail only if all have ended.
    let _ = kill_process_group(group, Signal::TERM);
    sleep(TIDY_FOR).await;
    let _ = kill_process_group(group, Signal::KILL);
    drop(child.wait().await);
}

fn quote(mut errors: std::fs::File) -> Option<String> {
    let mut said = Vec::new();
    errors.rewind().and_then(|()| errors.take(MAX_QUOTED_BYTES).read_to_end(&mut said)).ok()?;
    (!said.is_empty()).then(|| format!("; it said: {}", String::from_utf8_lossy(&said).trim()))
}
