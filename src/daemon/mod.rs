//! The service: a source feeds the core, and tasks serve what comes out.
//!
//! ```text
//! source thread ──queue──▶ core thread ──events, frames, walks─────▶ tasks
//!                   ▲                                                  │
//!                   └───────────── status, gallery swaps ──────────────┘
//! ```
//!
//! Each part is given what it needs here, and imports only from those before it:
//!
//! ```text
//! context, core ─▶ engine ─▶ gallery ─▶ reload, site ─▶ health ─▶ outputs, http ─▶ handle ─▶ control
//! ```
//!
//! See `docs/daemon.md`.

mod clock;
mod context;
pub mod control;
mod core;
mod engine;
mod event;
mod feed;
pub mod gallery;
mod handle;
mod health;
pub mod http;
mod lockouts;
mod net;
pub mod outputs;
mod passage_log;
mod permit;
mod reload;
pub mod site;
mod state_lock;
mod stored_clock;
mod systemd;
mod throttle;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use gait_source::kinect::{Fault, Light};
use gait_store::{Store, lock};
use jiff::Timestamp;
use sd_notify::NotifyState;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::{mpsc, watch};
use tokio::task::{JoinError, JoinSet, spawn_blocking};
use tokio::time::timeout;

use self::context::DaemonContext;
pub use self::control::{Tap, Tapped};
use self::core::Core;
pub use self::core::SensorState;
use self::engine::{CoreEnds, Engine};
pub use self::event::{ClaimEvent, DoorEvent, EventKind, SensorChange};
use self::feed::Feed;
use self::gallery::{Gallery, OpenStore};
pub use self::handle::Handle;
use self::health::Monitor;
pub use self::health::{Coverage, OutputState, OutputStatus, Problem, ProblemKind, Status};
use self::outputs::{Dispatcher, Outputs};
pub use self::permit::Permit;
use self::reload::Reloader;
use self::site::SiteLink;
pub use self::state_lock::StateLock;
pub use self::throttle::Throttle;
use crate::config::{self, Config};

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
    core_ends: CoreEnds,
    lights: mpsc::Receiver<Light>,
    lock: StateLock,
}

impl Daemon {
    /// Takes the state folder, enrols the configuration's subjects and starts the services.
    pub async fn new(config: Config) -> Result<Self, DaemonError> {
        let feed = Feed::open(&config)?;
        let lock = StateLock::take(&config.state_dir)?;
        // A hang-up during a long enrolment is kept for afterwards.
        let hang_ups = signal(SignalKind::hangup())?;

        let (store, config, roster) = spawn_blocking(move || OpenStore::open(&config)).await??;
        let lockouts = store.read(Store::lockouts)?;
        let membership = store.read(Store::membership)?;
        let context = DaemonContext::new(config.clone(), store.read(|store| store.clock(Timestamp::now()))?)?;
        let (engine, core_ends, lights) = Engine::new();
        let gallery = Gallery::new(store, context.clone(), engine.clone());
        let site = Arc::new(SiteLink::default());
        let lease = site.start(&config, membership);

        let mut core = Core::new(engine::door_settings(&config), gallery.recogniser(), Timestamp::now());
        core.set_roster(roster);
        core.set_lockouts(lockouts);
        core.admit_until(lease.map(|date| context.clock.in_door_time(date)));

        let socket = control::Server::bind(&config.state_dir, &lock)?;
        let mut tasks = JoinSet::new();
        let handle = start_services(&mut tasks, context, engine, gallery, site)?;
        tasks.spawn(socket.serve(handle.clone()));
        tasks.spawn(reload_on(hang_ups, handle.clone()));
        for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
            tasks.spawn(stop_on(signal(kind)?, handle.clone()));
        }
        Ok(Self { handle, tasks, core, feed, core_ends, lights, lock })
    }

    /// The way in to it.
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
        let Self { handle, mut tasks, core, feed, core_ends, lights, lock: _lock } = self;
        tracing::info!("ready: {}", describe(&handle.context, core.status().subjects));
        // The core holds no handle, so it ends with the last one even if this future is dropped.
        let clock = handle.context.clock.clone();
        let mut core = spawn_blocking(move || engine::run_core(core, core_ends, &clock));
        let (context, engine) = (handle.context.clone(), handle.engine.clone());
        let source = spawn_blocking(move || engine::read_source(feed, lights, &context, &engine));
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
        handle.engine.stop_core().await;
        core.await?;
        timeout(GRACE, first_crash(&mut tasks)).await.unwrap_or(Ok(()))?;
        outcome
    }
}

/// Every service of the daemon starts here.
fn start_services(
    tasks: &mut JoinSet<()>,
    context: DaemonContext,
    engine: Engine,
    gallery: Gallery,
    site: Arc<SiteLink>,
) -> Result<Handle, DaemonError> {
    let reloader = Arc::new(Reloader::new(context.clone(), engine.clone(), gallery.clone()));
    let outputs = Outputs::default();
    let watched_outputs = outputs.clone();
    let view_problem = watch::Sender::new(None);
    let monitor = Arc::new(Monitor {
        context: context.clone(),
        engine: engine.clone(),
        gallery: gallery.clone(),
        reloader: reloader.clone(),
        site: site.clone(),
        outputs: Box::new(move || watched_outputs.status()),
        view_problem: view_problem.subscribe(),
    });
    let dispatcher = Dispatcher::new(context.clone(), gallery.clone(), monitor.clone(), outputs);

    tasks.spawn(stored_clock::keep(context.clone(), gallery.clone()));
    tasks.spawn(passage_log::keep(context.clone(), gallery.clone(), engine.events(), dispatcher.deliveries()));
    tasks.spawn(lockouts::keep(gallery.clone(), engine.events()));
    tasks.spawn(gallery::watch_walks(gallery.clone(), engine.walks()));
    tasks.spawn(gallery::learn_from(gallery.clone(), engine.lone_passages()));
    tasks.spawn(gallery::keep_up(gallery.clone()));
    tasks.spawn(dispatcher.run(engine.events()));
    tasks.spawn(site::serve(context.clone(), engine.clone(), gallery.clone(), site.clone()));
    tasks.spawn(health::watch_view(context.clone(), engine.clone(), view_problem));
    tasks.spawn(systemd::pat_watchdog(context.clone(), engine.clone(), monitor.clone()));
    let mut api = None;
    if context.config().http.enabled {
        let (access, serving) =
            http::start(context.clone(), engine.clone(), gallery.clone(), site.clone(), monitor.clone())?;
        tasks.spawn(serving);
        api = Some(access);
    }
    Ok(Handle { context, engine, gallery, reloader, site, monitor, api })
}

fn describe(context: &DaemonContext, subjects: usize) -> String {
    let config = context.config();
    let source = if context.is_live() { "a Kinect" } else { "recordings" };
    format!("door {} reads {source}, with {subjects} enrolled in {}", config.door_name(), config.state_dir.display())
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
            drop(handle.reloader.reload().await);
        }
    };
    tokio::select! {
        () = reload => {}
        () = handle.stopped() => {}
    }
}
