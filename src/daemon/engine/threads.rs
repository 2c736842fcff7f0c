//! The two threads of the frame path: one reads the source, and the other runs the core and carries out its actions.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use gait_source::kinect::Light;
use tokio::sync::mpsc;
use tokio::sync::mpsc::error::TrySendError;
use uuid::Uuid;

use super::link::{CoreEnds, Engine, Job};
use crate::daemon::clock::RunningClock;
use crate::daemon::context::DaemonContext;
use crate::daemon::core::{Action, Core, Input};
use crate::daemon::event::{DoorEvent, EventKind, SensorChange};
use crate::daemon::feed::{Feed, Step};
use crate::daemon::permit::Permits;
use crate::daemon::{DaemonError, Throttle};

/// Queues the source's inputs until it ends or the daemon is stopped.
pub(in crate::daemon) fn read_source(
    mut feed: Feed,
    mut lights: mpsc::Receiver<Light>,
    context: &DaemonContext,
    engine: &Engine,
) -> Result<(), DaemonError> {
    let (jobs, live) = (&engine.jobs, context.is_live());
    let mut overloads = Throttle::default();
    while !context.is_stopping() {
        engine.feed_steps.fetch_add(1, Ordering::Relaxed);
        while let Ok(light) = lights.try_recv() {
            feed.show(light);
        }
        match feed.step(|| context.time().now) {
            Step::Input(input) => {
                if !queue(jobs, input, live)? {
                    let dropped = engine.dropped_frames.fetch_add(1, Ordering::Relaxed) + 1;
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

/// Runs jobs until told to stop. Dropping its ends of the channels then tells every reader that nothing more will come.
pub(in crate::daemon) fn run_core(mut core: Core, mut ends: CoreEnds, clock: &RunningClock) {
    let mut permits = Permits::default();
    let mut log = SensorLog::default();
    while let Some(job) = ends.jobs.blocking_recv() {
        let input = match job {
            Job::Input(input) => input,
            Job::Call(call) => {
                call(&mut core, &permits);
                continue;
            }
            Job::Stop => return,
        };
        log.input(&input);
        let frame = if let Input::Frame(frame, _) = &input { Some(frame.clone()) } else { None };
        core.expire_through(clock.time().for_admission());
        // A send fails only when no one is listening.
        for action in core.handle(input, || clock.time().now, Uuid::now_v7) {
            match action {
                Action::Publish(event) => {
                    drop(ends.events.send(event.clone()));
                    log.event(&event);
                }
                Action::Admit { id, passage, subject, expires } => {
                    let permit = permits.issue(&subject, passage.time, expires);
                    let admit = EventKind::Admit { subject, expires, passage: passage.id, permit };
                    drop(ends.events.send(Arc::new(passage.followed_by(id, admit))));
                }
                Action::Share(walk) => drop(ends.walks.send(walk)),
                Action::Learn(passage) => drop(ends.lone_passages.send(passage)),
                Action::Show(light) => drop(ends.lights.try_send(light)),
            }
        }
        drop(frame.map(|frame| ends.frames.send(frame)));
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

    fn event(&mut self, event: &DoorEvent) {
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
    use gait_core::{Frame, Intrinsics};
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
