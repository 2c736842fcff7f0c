//! `gaitd run`

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use gait_core::word;
use gaitd::config::Config;
use gaitd::daemon::{Daemon, DaemonError, DoorEvent, EventKind, SensorChange, Throttle};
use jiff::tz::TimeZone;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

use super::terminal::printable;
use super::{output, passages, usage};

/// Run the daemon: recognise whoever approaches the sensor, until stopped
///
/// Events go to standard output. SIGHUP reloads the configuration, and SIGTERM or Ctrl-C stops the daemon.
#[derive(clap::Args)]
pub struct Args {
    /// The configuration file
    #[arg(short, long, value_name = "FILE")]
    config: PathBuf,
    /// Print each event as a line of JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let config = Config::load(&args.config).map_err(usage)?;
    let print: fn(&DoorEvent) -> Result<()> =
        if args.json { output::json } else { |event| output::line(describe(event)) };
    serve(config, |_| {}, print)
}

/// Runs a daemon to its end, giving each of its events to `print`. `prepare` is called before the first frame.
pub fn serve(
    config: Config,
    prepare: impl FnOnce(&mut Daemon),
    print: impl FnMut(&DoorEvent) -> Result<()> + Send + 'static,
) -> Result<()> {
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(async {
        let mut daemon = Daemon::new(config).await?;
        let events = daemon.handle().events();
        let printer = tokio::task::spawn_blocking(|| print_events(events, print));
        daemon.spawn(async { drop(printer.await) });
        prepare(&mut daemon);
        daemon.run().await
    });
    // A thread that is stuck, say on a full pipe, must not keep the process alive.
    runtime.shutdown_timeout(Duration::from_millis(500));
    outcome.map_err(|error| if matches!(error, DaemonError::NoRecordings(_)) { usage(error) } else { error.into() })
}

/// The door carries on whatever becomes of standard output.
fn print_events(mut events: Receiver<Arc<DoorEvent>>, mut print: impl FnMut(&DoorEvent) -> Result<()>) {
    let mut faults = Throttle::default();
    loop {
        let fault = match events.blocking_recv() {
            Ok(event) if is_void_when_printable(&event) => None,
            Ok(event) => print(&event).err().map(|error| format!("{error:#}")),
            Err(RecvError::Lagged(missed)) => Some(format!("standard output is too slow, and missed {missed} events")),
            Err(RecvError::Closed) => return,
        };
        if let Some(fault) = fault
            && let Some(remark) = faults.allow(Instant::now())
        {
            tracing::warn!("{fault}{remark}");
        }
    }
}

/// For an admit this waits until standard output has room, so that a full pipe cannot delay it after the check.
fn is_void_when_printable(event: &DoorEvent) -> bool {
    if matches!(event.kind, EventKind::Admit { .. }) {
        // If the wait fails, so will the printing, which reports it.
        let _ = retry_on_intr(|| poll(&mut [PollFd::new(&std::io::stdout(), PollFlags::OUT)], None));
    }
    event.kind.is_void()
}

pub fn describe(event: &DoorEvent) -> String {
    let what = match &event.kind {
        EventKind::Passage(passage) => {
            let outcome = passage.subject.clone().or(passage.reason.map(|reason| reason.to_string()));
            let notes = passages::notes(passage).into_iter().skip(passage.reason.iter().count());
            let notes: String = notes.map(|note| format!(" [{note}]")).collect();
            format!("{}: {}{notes}", word(&passage.verdict), outcome.unwrap_or_default())
        }
        EventKind::Admit { subject, .. } => subject.clone(),
        EventKind::Alert { reason, .. } => word(reason),
        EventKind::Claim(claim) => {
            let outcome = claim.reason.map_or("verified".into(), |reason| word(&reason));
            format!("{}: {outcome}", claim.claimed.as_deref().unwrap_or("no subject's badge"))
        }
        EventKind::Sensor(SensorChange::Lost { detail, .. }) => format!("lost: {detail}"),
        EventKind::Sensor(SensorChange::Back) => "back".into(),
    };
    let time = event.time.to_zoned_datetime(TimeZone::system());
    let replayed = if event.live { "" } else { " (replay)" };
    printable(&format!("{}  {:7}  {what}{replayed}", time.strftime("%F %T"), event.kind.name()))
}
