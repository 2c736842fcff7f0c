//! The service: a source feeds the [`Core`], and tasks serve what comes out through a [`Handle`].
//!
//! ```text
//! source thread ──queue──▶ core thread ──events, frames, walks─────▶ tasks
//!                   ▲                                                  │
//!                   └───────────── status, gallery swaps ──────────────┘
//! ```
//!
//! See `docs/daemon.md`.

mod clock;
pub mod control;
mod core;
mod engine;
mod event;
mod feed;
pub mod gallery;
mod handle;
mod health;
pub mod http;
mod net;
pub mod outputs;
mod reload;
pub mod site;
mod state_lock;
mod status;
mod systemd;
mod tap;
mod throttle;

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use engine::{Job, Outlets};
pub use event::{ClaimEvent, Event, EventKind, SensorChange};
use feed::Feed;
pub use feed::Input;
use gait_source::kinect::{Fault, Light};
use gait_store::Store;
pub use handle::Handle;
pub use health::{Coverage, Problem, ProblemKind};
use jiff::Timestamp;
use sd_notify::NotifyState;
pub use state_lock::StateLock;
pub use status::{SensorState, Status};
pub use tap::{Tap, Tapped};
pub use throttle::Throttle;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::{broadcast, mpsc};
use tokio::task::{JoinError, JoinSet, spawn_blocking};
use tokio::time::timeout;

pub use self::core::{Action, Core};
use crate::config::{self, Config};

/// How far a reader of each stream may fall behind before it misses something.
const EVENT_BACKLOG: usize = 4096;
const FRAME_BACKLOG: usize = 32;
const WALK_BACKLOG: usize = 16;
/// How long the source, and then the tasks, get to finish once the daemon is stopping.
const GRACE: Duration = Duration::from_secs(5);

/// Why the daemon cannot start, carry on or do what it was asked.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum DaemonError {
    #[error("a daemon is already running on {}; stop it, or give this one its own `state_dir`", .0.display())]
    AlreadyRunning(PathBuf),
    #[error("another command, or a daemon that is starting, is busy with {}; try again", .0.display())]
    Busy(PathBuf),
    #[error("{}: {cause}; check that this user may write to `state_dir`", path.display())]
    State { path: PathBuf, cause: io::Error },
    #[error("[source] lists {0}, which matches no recording; correct the path")]
    NoRecordings(String),
    #[error("{0} of the recordings could not be played")]
    Unplayed(usize),
    #[error("the daemon is stopping")]
    Stopped,
    #[error("a part of the daemon failed: {0}")]
    Crashed(#[from] JoinError),
    #[error("the system refused a resource: {0}")]
    System(#[from] io::Error),
    #[error(transparent)]
    Kinect(#[from] Fault),
    #[error(transparent)]
    Config(#[from] config::Error),
    #[error(transparent)]
    Gallery(#[from] gait_store::Error),
    #[error(transparent)]
    Control(#[from] control::ControlError),
    #[error(transparent)]
    Http(#[from] http::HttpError),
}

/// A daemon that is ready to run. No frame is read until then, so a reader that subscribes now misses nothing.
pub struct Daemon {
    handle: Handle,
    tasks: JoinSet<()>,
    core: Core,
    feed: Feed,
    jobs: mpsc::Receiver<Job>,
    lights: mpsc::Receiver<Light>,
    outlets: Outlets,
    lock: StateLock,
}

impl Daemon {
    /// Takes the state folder, enrols the configuration's subjects and starts the services.
    pub async fn new(config: Config) -> Result<Self, DaemonError> {
        let config = Arc::new(config);
        let feed = Feed::open(&config)?;
        let lock = StateLock::take(&config.state_dir)?;
        // A hang-up during a long enrolment is kept for afterwards.
        let hang_ups = signal(SignalKind::hangup())?;

        let (job_sender, jobs) = mpsc::channel(engine::QUEUE);
        let (light_sender, lights) = mpsc::channel(4);
        let outlets = Outlets {
            events: broadcast::Sender::new(EVENT_BACKLOG),
            frames: broadcast::Sender::new(FRAME_BACKLOG),
            walks: broadcast::Sender::new(WALK_BACKLOG),
            lights: light_sender,
        };
        let subjects = config.clone();
        let (gallery, roster) = spawn_blocking(move || gallery::GalleryService::open(&subjects)).await??;
        let mut core = Core::new(&config, gallery.recogniser(), Timestamp::now());
        core.set_roster(roster);
        let handle = Handle::new(gallery.config_at_start(), gallery, job_sender, &outlets)?;
        handle.resume_clock().await?;
        core.set_lockouts(handle.gallery().read(Store::lockouts).await?);
        let membership = handle.gallery().read(Store::membership).await?;
        let lease = handle.state.link.start(&handle.config(), membership);
        core.admit_until(lease.map(|date| handle.in_door_time(date)));

        let mut daemon = Self { handle, tasks: JoinSet::new(), core, feed, jobs, lights, outlets, lock };
        daemon.start_services(hang_ups)?;
        Ok(daemon)
    }

    /// Every service of the daemon starts here.
    fn start_services(&mut self, hang_ups: Signal) -> Result<(), DaemonError> {
        let handle = self.handle();
        self.spawn(control::Server::bind(&handle.config().state_dir, &self.lock)?.serve(handle.clone()));
        self.spawn(clock::keep_stored(handle.clone()));
        self.spawn(gallery::keep_log(handle.clone(), handle.events(), handle.deliveries()));
        self.spawn(gallery::keep_lockouts(handle.clone(), handle.events()));
        self.spawn(gallery::watch_walks(handle.clone(), handle.walks()));
        self.spawn(gallery::keep_up(handle.clone()));
        self.spawn(outputs::serve(handle.clone()));
        self.spawn(site::serve(handle.clone()));
        if handle.config().http.enabled {
            self.spawn(http::start(&handle)?);
        }
        self.spawn(health::watch_view(handle.clone()));
        self.spawn(systemd::pat_watchdog(handle.clone()));
        self.spawn(reload_on(hang_ups, handle.clone()));
        for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
            self.spawn(stop_on(signal(kind)?, handle.clone()));
        }
        Ok(())
    }

    /// The way in, for readers and services.
    pub fn handle(&self) -> Handle {
        self.handle.clone()
    }

    /// Runs a task beside the daemon. It should end once the daemon has [stopped](Handle::stopped) or its stream has
    /// closed, and gets a few seconds for that. If it panics, the daemon stops with an error.
    pub fn spawn(&mut self, task: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(task);
    }

    /// Runs until SIGTERM, SIGINT, [`Handle::stop`] or the end of the recordings.
    pub async fn run(self) -> Result<(), DaemonError> {
        let Self { handle, mut tasks, core, feed, jobs, lights, outlets, lock: _lock } = self;
        tracing::info!("ready: {}", describe(&handle.config(), &core.status()));
        // The core holds no handle, so it ends with the last one even if this future is dropped.
        let clock = handle.state.clock.clone();
        let mut core = spawn_blocking(move || engine::run_core(core, jobs, &outlets, || clock.time()));
        let reader = handle.clone();
        let source = spawn_blocking(move || engine::read_source(feed, lights, &reader));
        systemd::notify(NotifyState::Ready);

        let outcome = tokio::select! {
            outcome = source => outcome.unwrap_or_else(|crash| Err(crash.into())),
            Err(crash) = first_crash(&mut tasks) => Err(crash.into()),
            ended = &mut core => {
                handle.stop();
                return Ok(ended?);
            }
            // The source is stuck, perhaps on a process that the kernel will not let go.
            () = async { handle.stopped().await; tokio::time::sleep(GRACE).await } => Ok(()),
        };
        systemd::notify(NotifyState::Stopping);
        handle.stop();
        // If this fails the core has crashed, which the next line reports.
        drop(handle.state.jobs.send(Job::Stop).await);
        core.await?;
        timeout(GRACE, first_crash(&mut tasks)).await.unwrap_or(Ok(()))?;
        outcome
    }
}

fn describe(config: &Config, status: &Status) -> String {
    let source = if status.live { "a Kinect" } else { "recordings" };
    let Status { door, subjects, .. } = status;
    format!("door {door} reads {source}, with {subjects} enrolled in {}", config.state_dir.display())
}

/// Waits until a task panics or all have ended.
async fn first_crash(tasks: &mut JoinSet<()>) -> Result<(), JoinError> {
    while tasks.join_next().await.transpose()?.is_some() {}
    Ok(())
}

async fn stop_on(mut signal: Signal, handle: Handle) {
    tokio::select! {
        _ = signal.recv() => handle.stop(),
        () = handle.stopped() => {}
    }
}

async fn reload_on(mut signal: Signal, handle: Handle) {
    let reload = async {
        while signal.recv().await.is_some() {
            // The failure is logged and shows in the status.
            drop(handle.reload().await);
        }
    };
    tokio::select! {
        () = reload => {}
        () = handle.stopped() => {}
    }
}

/// Nothing that the daemon shares is left half changed by a panic, so a poisoned lock is as good as any.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
