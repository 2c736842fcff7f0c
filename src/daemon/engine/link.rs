//! The channels between the core's thread and the rest of the daemon.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use gait_core::admission::LonePassage;
use gait_core::{Frame, pipeline};
use gait_source::kinect::Light;
use tokio::sync::{Mutex, broadcast, mpsc, oneshot};

use crate::daemon::DaemonError;
use crate::daemon::core::{Core, Input};
use crate::daemon::event::DoorEvent;
use crate::daemon::permit::Permits;

/// Half a second of frames. A longer queue would only make verdicts later.
const QUEUE: usize = 16;
/// How far a reader of each stream may fall behind before it misses something.
const EVENT_BACKLOG: usize = 4096;
const FRAME_BACKLOG: usize = 32;
const WALK_BACKLOG: usize = 16;
const LIGHT_BACKLOG: usize = 4;

/// What the core's thread is given to do, in order.
pub(super) enum Job {
    Input(Input),
    Call(Call),
    Stop,
}

type Call = Box<dyn FnOnce(&mut Core, &Permits) + Send>;

/// The core's ends of the channels. Nothing that it sends ever waits for a reader.
pub(in crate::daemon) struct CoreEnds {
    pub(super) jobs: mpsc::Receiver<Job>,
    pub(super) events: broadcast::Sender<Arc<DoorEvent>>,
    pub(super) frames: broadcast::Sender<Arc<Frame>>,
    pub(super) walks: broadcast::Sender<Arc<pipeline::Event>>,
    pub(super) lone_passages: broadcast::Sender<Arc<LonePassage>>,
    pub(super) lights: mpsc::Sender<Light>,
}

/// The way in to the frame path. It is cheap to clone.
///
/// Its streams never hold recognition up: a reader that falls behind is told how much it missed. They close when the
/// core has stopped.
#[derive(Clone)]
pub(in crate::daemon) struct Engine {
    pub(super) jobs: mpsc::Sender<Job>,
    pub(super) dropped_frames: Arc<AtomicU64>,
    pub(super) feed_steps: Arc<AtomicU64>,
    /// Held by the one call that may be in the queue, so that a crowd of callers never takes the frames' places.
    calling: Arc<Mutex<()>>,
    events: broadcast::WeakSender<Arc<DoorEvent>>,
    frames: broadcast::WeakSender<Arc<Frame>>,
    walks: broadcast::WeakSender<Arc<pipeline::Event>>,
    lone_passages: broadcast::WeakSender<Arc<LonePassage>>,
}

impl Engine {
    /// The way in, with the ends of the channels that the core's thread and the source's thread take.
    pub fn new() -> (Self, CoreEnds, mpsc::Receiver<Light>) {
        let (job_sender, jobs) = mpsc::channel(QUEUE);
        let (light_sender, lights) = mpsc::channel(LIGHT_BACKLOG);
        let ends = CoreEnds {
            jobs,
            events: broadcast::Sender::new(EVENT_BACKLOG),
            frames: broadcast::Sender::new(FRAME_BACKLOG),
            walks: broadcast::Sender::new(WALK_BACKLOG),
            lone_passages: broadcast::Sender::new(WALK_BACKLOG),
            lights: light_sender,
        };
        let engine = Self {
            jobs: job_sender,
            dropped_frames: Arc::default(),
            feed_steps: Arc::default(),
            calling: Arc::default(),
            events: ends.events.downgrade(),
            frames: ends.frames.downgrade(),
            walks: ends.walks.downgrade(),
            lone_passages: ends.lone_passages.downgrade(),
        };
        (engine, ends, lights)
    }

    /// Every event from now on, fit to leave the process.
    pub fn events(&self) -> broadcast::Receiver<Arc<DoorEvent>> {
        subscribe(&self.events)
    }

    /// Every frame from now on, once the pipeline has seen it.
    pub fn frames(&self) -> broadcast::Receiver<Arc<Frame>> {
        subscribe(&self.frames)
    }

    /// Every walk from now on with its surfaces and features, strangers' included. These must stay in the process.
    pub fn walks(&self) -> broadcast::Receiver<Arc<pipeline::Event>> {
        subscribe(&self.walks)
    }

    /// Every passage from now on that may be learnt from, if the door learns. These too must stay in the process.
    pub fn lone_passages(&self) -> broadcast::Receiver<Arc<LonePassage>> {
        subscribe(&self.lone_passages)
    }

    /// Runs `call` between two frames, after those already queued. It holds up recognition, so it must be quick.
    ///
    /// If it bars anyone, their admits that are still on their way are withdrawn before this returns.
    pub async fn with_core<T: Send + 'static>(
        &self,
        call: impl FnOnce(&mut Core) -> T + Send + 'static,
    ) -> Result<T, DaemonError> {
        let (reply, result) = oneshot::channel();
        let turn = self.calling.clone().lock_owned().await;
        let job = Job::Call(Box::new(|core, permits| {
            let answer = call(core);
            if core.take_recheck() {
                permits.withdraw_unless(|subject, time| core.would_admit(subject, time));
            }
            drop(reply.send(answer));
            drop(turn);
        }));
        self.jobs.send(job).await.map_err(|_| DaemonError::Stopped)?;
        result.await.map_err(|_| DaemonError::Stopped)
    }

    /// Ends the core's thread, after the jobs already queued.
    pub async fn stop_core(&self) {
        // This fails only if it has ended already.
        drop(self.jobs.send(Job::Stop).await);
    }

    /// Frames that came while the queue was full.
    pub fn dropped_frames(&self) -> u64 {
        self.dropped_frames.load(Ordering::Relaxed)
    }

    /// A count that rises for as long as the source's thread makes progress.
    pub fn feed_steps(&self) -> u64 {
        self.feed_steps.load(Ordering::Relaxed)
    }
}

fn subscribe<T: Clone>(sender: &broadcast::WeakSender<T>) -> broadcast::Receiver<T> {
    sender.upgrade().map_or_else(|| broadcast::channel(1).1, |sender| sender.subscribe())
}
