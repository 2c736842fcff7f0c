//! The way in to a running daemon, for the tasks that serve it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use gait_core::Frame;
use gait_core::pipeline;
use tokio::sync::{broadcast, mpsc, oneshot, watch};

use super::clock::RunningClock;
use super::engine::{Job, Outlets};
use super::gallery::GalleryService;
use super::outputs::Outputs;
use super::site::SiteLink;
use super::{Core, DaemonError, Event, Problem, ProblemKind, Status, lock};
use crate::config::{Config, SourceKind};

/// A core that has not answered for this long is stuck.
const STUCK_AFTER: Duration = Duration::from_secs(10);
/// Background threads yield this much to the frame path.
#[cfg(target_os = "linux")]
const BACKGROUND_NICENESS: i32 = 10;

/// A cheap, cloneable reference to a daemon.
///
/// Its streams never hold recognition up: a reader that falls behind is told how much it missed. They close when the
/// daemon has stopped.
#[derive(Clone)]
pub struct Handle {
    pub(super) state: Arc<DaemonState>,
}

pub(super) struct DaemonState {
    pub jobs: mpsc::Sender<Job>,
    /// Held by the one call that may be in the queue, so that a crowd of callers never takes the frames' places.
    calling: Arc<tokio::sync::Mutex<()>>,
    pub config: watch::Sender<Arc<Config>>,
    pub dropped_frames: AtomicU64,
    pub feed_steps: AtomicU64,
    /// Held for the whole of a reload, so that a later one cannot be overtaken by an earlier.
    pub reloading: tokio::sync::Mutex<()>,
    pub reload_error: Mutex<Option<String>>,
    pub view_problem: Mutex<Option<Problem>>,
    events: broadcast::WeakSender<Arc<Event>>,
    frames: broadcast::WeakSender<Arc<Frame>>,
    walks: broadcast::WeakSender<Arc<pipeline::Event>>,
    stopping: watch::Sender<bool>,
    pub gallery: GalleryService,
    pub clock: RunningClock,
    pub outputs: Outputs,
    pub link: SiteLink,
    /// Set when the API starts.
    pub http: OnceLock<Arc<super::http::ApiAccess>>,
    pub background: rayon::ThreadPool,
    runtime: tokio::runtime::Handle,
}

impl Handle {
    pub(super) fn new(
        config: Arc<Config>,
        gallery: GalleryService,
        jobs: mpsc::Sender<Job>,
        outlets: &Outlets,
    ) -> Result<Self, DaemonError> {
        let background = rayon::ThreadPoolBuilder::new().thread_name(|_| "background".into());
        // On Linux this affects the calling thread alone. If it fails, the work merely competes on equal terms.
        #[cfg(target_os = "linux")]
        let background = background.start_handler(|_| _ = rustix::process::nice(BACKGROUND_NICENESS));
        let (config, config_changes) = watch::channel(config);
        let state = DaemonState {
            jobs,
            calling: Arc::default(),
            config,
            dropped_frames: AtomicU64::new(0),
            feed_steps: AtomicU64::new(0),
            reloading: tokio::sync::Mutex::new(()),
            reload_error: Mutex::new(None),
            view_problem: Mutex::new(None),
            events: outlets.events.downgrade(),
            frames: outlets.frames.downgrade(),
            walks: outlets.walks.downgrade(),
            stopping: watch::Sender::new(false),
            gallery,
            clock: RunningClock::new(config_changes),
            outputs: Outputs::default(),
            link: SiteLink::default(),
            http: OnceLock::new(),
            background: background.build().map_err(std::io::Error::other)?,
            runtime: tokio::runtime::Handle::current(),
        };
        Ok(Self { state: Arc::new(state) })
    }

    /// Every event from now on, fit to leave the process.
    pub fn events(&self) -> broadcast::Receiver<Arc<Event>> {
        subscribe(&self.state.events)
    }

    /// Every frame from now on, once the pipeline has seen it.
    pub fn frames(&self) -> broadcast::Receiver<Arc<Frame>> {
        subscribe(&self.state.frames)
    }

    /// Every walk from now on with its surfaces and features, strangers' included. These must stay in the process.
    pub fn walks(&self) -> broadcast::Receiver<Arc<pipeline::Event>> {
        subscribe(&self.state.walks)
    }

    /// The configuration in force.
    pub fn config(&self) -> Arc<Config> {
        self.state.config.borrow().clone()
    }

    /// The same, changing with each successful reload.
    pub fn watch_config(&self) -> watch::Receiver<Arc<Config>> {
        self.state.config.subscribe()
    }

    /// Whether the frames are a sensor's. Outputs fire only if they are.
    pub fn is_live(&self) -> bool {
        self.state.config.borrow().source.kind == SourceKind::Kinect
    }

    /// Runs `call` between two frames, after those already queued. It holds up recognition, so it must be quick.
    pub async fn with_core<T: Send + 'static>(
        &self,
        call: impl FnOnce(&mut Core) -> T + Send + 'static,
    ) -> Result<T, DaemonError> {
        let (reply, result) = oneshot::channel();
        let turn = self.state.calling.clone().lock_owned().await;
        let job = Job::Call(Box::new(|core| drop((reply.send(call(core)), turn))));
        self.state.jobs.send(job).await.map_err(|_| DaemonError::Stopped)?;
        result.await.map_err(|_| DaemonError::Stopped)
    }

    /// Runs heavy work, and any rayon work within it, on threads that give way to the frame path.
    pub async fn in_background<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> T {
        let (reply, result) = oneshot::channel();
        self.state.background.spawn(|| drop(reply.send(work())));
        result.await.expect("a panic in the pool ends the process")
    }

    /// How the daemon is doing. If the core is stuck this says so, after a wait.
    pub async fn status(&self) -> Result<Status, DaemonError> {
        let now = self.time().for_admission();
        let of_core = move |core: &mut Core| {
            let mut status = core.status();
            if !core.admits_anyone(now) {
                status.problems.push(Problem::new(ProblemKind::NoOneAdmitted, "no one may enter"));
            }
            status
        };
        let mut status = match tokio::time::timeout(STUCK_AFTER, self.with_core(of_core)).await {
            Ok(status) => status?,
            Err(_) => {
                let problems = vec![Problem::new(ProblemKind::Stuck, "recognition has stopped answering")];
                Status { door: self.config().door_name(), live: self.is_live(), problems, ..Status::default() }
            }
        };
        status.dropped_frames = self.state.dropped_frames.load(Ordering::Relaxed);
        status.reload_error = lock(&self.state.reload_error).clone();
        status.outputs = self.state.outputs.status();
        status.site = self.site_status();
        self.diagnose(&mut status);
        Ok(status)
    }

    /// Asks the daemon to stop.
    pub fn stop(&self) {
        self.state.stopping.send_replace(true);
    }

    /// Waits until the daemon is stopping. A task that must see the last events reads until they close instead.
    pub async fn stopped(&self) {
        drop(self.state.stopping.subscribe().wait_for(|&stopping| stopping).await);
    }

    /// Waits for one of these methods from a thread that may block, such as a control request's.
    pub fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        self.state.runtime.block_on(future)
    }

    pub(super) fn is_stopping(&self) -> bool {
        *self.state.stopping.borrow()
    }

    pub(super) fn feed_steps(&self) -> u64 {
        self.state.feed_steps.load(Ordering::Relaxed)
    }
}

fn subscribe<T: Clone>(sender: &broadcast::WeakSender<T>) -> broadcast::Receiver<T> {
    sender.upgrade().map_or_else(|| broadcast::channel(1).1, |sender| sender.subscribe())
}
