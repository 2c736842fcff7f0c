//! The two threads of the frame path: one reads the source, and the other runs the core and carries out its actions.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use gait_core::Frame;
use gait_core::pipeline;
use gait_source::kinect::Light;
use gait_store::clock::DoorTime;
use tokio::sync::mpsc::error::TrySendError;
use tokio::sync::{broadcast, mpsc};

use super::feed::{Feed, Step};
use super::{Action, Core, DaemonError, Event, EventKind, Handle, Input, SensorChange, Throttle};

/// Half a second of frames. A longer queue would only make verdicts later.
pub(super) const QUEUE: usize = 16;

/// What the core's thread is given to do, in order.
pub(super) enum Job {
    Input(Input),
    Call(Box<dyn FnOnce(&mut Core) + Send>),
    Stop,
}

/// Where the core's actions go. None of these ever waits for a reader.
pub(super) struct Outlets {
    pub events: broadcast::Sender<Arc<Event>>,
    pub frames: broadcast::Sender<Arc<Frame>>,
    pub walks: broadcast::Sender<Arc<pipeline::Event>>,
    pub lights: mpsc::Sender<Light>,
}

/// Queues the source's inputs until it ends or the daemon is stopped.
pub(super) fn read_source(
    mut feed: Feed,
    mut lights: mpsc::Receiver<Light>,
    handle: &Handle,
) -> Result<(), DaemonError> {
    let (jobs, live, mut overloads) = (&handle.state.jobs, handle.is_live(), Throttle::default());
    while !handle.is_stopping() {
        handle.state.feed_steps.fetch_add(1, Ordering::Relaxed);
        while let Ok(light) = lights.try_recv() {
            feed.show(light);
        }
        match feed.step(|| handle.time().now) {
            Step::Input(input) => {
                if !queue(jobs, input, live)? {
                    let dropped = handle.state.dropped_frames.fetch_add(1, Ordering::Relaxed) + 1;
                    if let Some(remark) = overloads.allow(Instant::now()) {
                        tracing::warn!("recognition cannot keep up; frames dropped so far: {dropped}{remark}");
                    }
                }
            }
            Step::Idle => {}
            Step::End(outcome) => return outcome,
        }
    }
    queue(jobs, Input::Interrupted, live).map(drop)
}

/// False if the input was dropped. A sensor cannot wait, so its frames are when the queue is full; all else waits.
fn queue(jobs: &mpsc::Sender<Job>, input: Input, live: bool) -> Result<bool, DaemonError> {
    if live && matches!(input, Input::Frame(..)) {
        Ok(!matches!(jobs.try_send(Job::Input(input)), Err(TrySendError::Full(_))))
    } else {
        jobs.blocking_send(Job::Input(input)).map(|()| true).map_err(|_| DaemonError::Stopped)
    }
}

/// Runs jobs until told to stop. Dropping the outlets then tells every reader that nothing more will come.
pub(super) fn run_core(mut core: Core, mut jobs: mpsc::Receiver<Job>, outlets: &Outlets, time: impl Fn() -> DoorTime) {
    let mut log = SensorLog::default();
    while let Some(job) = jobs.blocking_recv() {
        let input = match job {
            Job::Input(input) => input,
            Job::Call(call) => {
                call(&mut core);
                continue;
            }
            Job::Stop => return,
        };
        log.input(&input);
        let frame = if let Input::Frame(frame, _) = &input { Some(frame.clone()) } else { None };
        core.expire_through(time().for_admission());
        // A send fails only when no one is listening.
        for action in core.handle(input, || time().now) {
            match action {
                Action::Publish(event) => {
                    drop(outlets.events.send(event.clone()));
                    log.event(&event);
                }
                Action::Share(walk) => drop(outlets.walks.send(walk)),
                Action::Show(light) => drop(outlets.lights.try_send(light)),
            }
        }
        drop(frame.map(|frame| outlets.frames.send(frame)));
    }
}

/// Logs the sensor's comings and goings. Passages are not logged, since nobody could be erased from a system log.
#[derive(Default)]
struct SensorLog {
    losses: Throttle,
    motor_faults: Throttle,
    /// Whether the present outage was logged, so that its end should be.
    announced: bool,
}

impl SensorLog {
    fn input(&mut self, input: &Input) {
        match input {
            Input::Lost(fault) => tracing::debug!("no frames: {fault}"),
            Input::Opened(sensor) => {
                tracing::debug!("opened {sensor:?}");
                if let Some(fault) = &sensor.motor_fault
                    && let Some(remark) = self.motor_faults.allow(Instant::now())
                {
                    tracing::warn!("carrying on without the tilt and LED: {fault}{remark}");
                }
            }
            _ => {}
        }
    }

    fn event(&mut self, event: &Event) {
        match &event.kind {
            EventKind::Sensor(SensorChange::Lost { detail, .. }) => {
                let remark = self.losses.allow(Instant::now());
                self.announced = remark.is_some();
                if let Some(remark) = remark {
                    tracing::warn!("{detail}; trying again until it works. `gaitd doctor` may tell why{remark}");
                }
            }
            EventKind::Sensor(SensorChange::Back) if self.announced => tracing::info!("the Kinect is streaming"),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use gait_core::Intrinsics;
    use gait_source::kinect::Fault;
    use jiff::Timestamp;

    use super::*;

    #[test]
    fn only_live_frames_are_dropped() {
        let frame = || Input::Frame(Arc::new(Frame::blank(Intrinsics::kinect(4, 3))), Timestamp::UNIX_EPOCH);
        let (jobs, mut core) = mpsc::channel(2);
        assert_eq!([(); 3].map(|()| queue(&jobs, frame(), true).unwrap()), [true, true, false]);

        let source = std::thread::spawn(move || {
            queue(&jobs, Input::Lost(Fault::NoFrames), true).unwrap() && queue(&jobs, frame(), false).unwrap()
        });
        assert_eq!(std::iter::from_fn(|| core.blocking_recv()).count(), 4);
        assert!(source.join().unwrap());
    }
}
