//! What every part of the daemon goes by: the configuration in force, the time, and whether to stop.

use std::io;
use std::sync::Arc;

use gait_store::clock::{Clock, DoorTime};
use tokio::sync::{oneshot, watch};

use super::clock::RunningClock;
use crate::config::{Config, SourceKind};

/// Background threads yield this much to the frame path.
#[cfg(target_os = "linux")]
const BACKGROUND_NICENESS: i32 = 10;

/// It is cheap to clone, and leads to no service.
#[derive(Clone)]
pub(super) struct DaemonContext {
    pub clock: RunningClock,
    pub background: Arc<rayon::ThreadPool>,
    config: watch::Sender<Arc<Config>>,
    stopping: watch::Sender<bool>,
    runtime: tokio::runtime::Handle,
}

impl DaemonContext {
    /// The time carries on from `clock`.
    pub fn new(config: Arc<Config>, clock: Clock) -> io::Result<Self> {
        let config = watch::Sender::new(config);
        let clock = RunningClock::new(clock, config.subscribe());
        let background = rayon::ThreadPoolBuilder::new().thread_name(|_| "background".into());
        // On Linux this affects the calling thread alone. If it fails, the work merely competes on equal terms.
        #[cfg(target_os = "linux")]
        let background = background.start_handler(|_| _ = rustix::process::nice(BACKGROUND_NICENESS));
        Ok(Self {
            clock,
            background: Arc::new(background.build().map_err(io::Error::other)?),
            config,
            stopping: watch::Sender::new(false),
            runtime: tokio::runtime::Handle::current(),
        })
    }

    /// The configuration in force.
    pub fn config(&self) -> Arc<Config> {
        self.config.borrow().clone()
    }

    /// The same, changing with each successful reload.
    pub fn watch_config(&self) -> watch::Receiver<Arc<Config>> {
        self.config.subscribe()
    }

    pub fn set_config(&self, config: Arc<Config>) {
        self.config.send_replace(config);
    }

    /// Whether the frames are a sensor's. Outputs fire only if they are.
    pub fn is_live(&self) -> bool {
        self.config.borrow().source.kind == SourceKind::Kinect
    }

    /// The door's time. Whatever acts on the date takes it from here, and not from the system.
    pub fn time(&self) -> DoorTime {
        self.clock.time()
    }

    /// Runs heavy work, and any rayon work within it, on threads that give way to the frame path.
    pub async fn in_background<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> T {
        let (reply, result) = oneshot::channel();
        self.background.spawn(|| drop(reply.send(work())));
        result.await.expect("a panic in the pool ends the process")
    }

    /// Waits for a future from a thread that may block, such as a control request's.
    pub fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        self.runtime.block_on(future)
    }

    pub fn stop(&self) {
        self.stopping.send_replace(true);
    }

    pub fn is_stopping(&self) -> bool {
        *self.stopping.borrow()
    }

    /// Waits until the daemon is stopping. A task that must see the last events reads until they close instead.
    pub async fn stopped(&self) {
        drop(self.stopping.subscribe().wait_for(|&stopping| stopping).await);
    }
}
