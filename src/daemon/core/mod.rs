//! The daemon's decisions. Inputs, the time and fresh ids go in and actions come out, with no I/O, clock or channel.

mod status;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use gait_core::Frame;
use gait_core::admission::{
    self, Answer, Conditions, Controller, GalleryState, LonePassage, LonePassages, NumberedPassage, Policy,
};
use gait_core::pipeline::{self, Pipeline, Settings};
use gait_core::recognition::Recogniser;
use gait_source::kinect::{Fault, KinectInfo, Light};
use gait_store::{Lockouts, Roster};
use jiff::{SignedDuration, Timestamp};
use uuid::Uuid;

pub use self::status::{CoreStatus, SensorState};
use super::event::{ClaimEvent, DoorEvent, EventKind, SensorChange};

/// How long after the deciding frame arrived its walker is still the one at the door.
const ADMIT_FOR: SignedDuration = SignedDuration::from_secs(3);
/// A longer gap in a live stream is a fault, even if the watchdog never saw it: anything may have happened meanwhile.
const LONGEST_GAP_S: f64 = 0.5;
/// Alerts and claims come within seconds of their passage, so only this many passages' ids are kept.
const RECENT_PASSAGES: usize = 64;

/// What the configuration says to the core.
pub struct DoorSettings {
    /// The door's name in events.
    pub name: String,
    /// Whether the frames are a sensor's.
    pub is_live: bool,
    pub pipeline: Settings,
    pub policy: Policy,
    /// Whether events say what was measured of a stranger.
    pub stranger_details: bool,
    pub is_learning: bool,
}

/// What a source tells the core.
#[derive(Debug, Clone)]
pub enum Input {
    /// A frame, and when it reached this process.
    Frame(Arc<Frame>, Timestamp),
    /// The Kinect is open.
    Opened(KinectInfo),
    /// The Kinect has failed, or failed again.
    Lost(Fault),
    /// The frames that follow are this recording's.
    RecordingStarted(PathBuf),
    /// The recording is over.
    RecordingEnded,
    /// The frames stop short, because a recording is damaged or the daemon is stopping.
    Interrupted,
}

/// What the core wants done.
#[derive(Debug)]
pub enum Action {
    /// Send this to every output.
    Publish(Arc<DoorEvent>),
    /// Follow the event of this passage with an admit, which is void once it `expires`.
    Admit { id: Uuid, passage: Arc<DoorEvent>, subject: String, expires: Timestamp },
    /// Offer this, surfaces and all, to whatever in this process is waiting for walks.
    Share(Arc<pipeline::Event>),
    /// Offer this to the gallery, which may learn from it.
    Learn(Arc<LonePassage>),
    /// Light the Kinect's LED.
    Show(Light),
}

/// All that comes of one input.
struct Response<'a> {
    now: Timestamp,
    /// When an admit that is given now is void.
    expires: Timestamp,
    new_id: &'a mut dyn FnMut() -> Uuid,
    actions: Vec<Action>,
}

/// The state of one door.
pub struct Core {
    is_live: bool,
    pipeline: Pipeline,
    controller: Controller,
    /// `None` unless the door learns.
    lone_passages: Option<LonePassages>,
    roster: Roster,
    /// From this moment the gallery is too old to admit anyone by. `None` if it is already.
    admits_until: Option<Timestamp>,
    /// Whether the roster or that moment has been set since the admits on their way were last checked.
    is_recheck_due: bool,
    /// A time limit up to this has passed, whatever the time of the events.
    expired_through: Timestamp,
    lockouts: Lockouts,
    stranger_details: bool,
    status: CoreStatus,
    recording: Option<String>,
    last_frame_s: f64,
    /// The pipeline's numbers for the latest passages, their tracks, and their events' ids.
    recent: VecDeque<(u64, u64, Uuid)>,
    /// The time of the frame from which the rate is being measured, and the frames since.
    rate_window: Option<(f64, u32)>,
}

impl Core {
    /// A door that has seen nothing yet.
    pub fn new(settings: DoorSettings, recogniser: Arc<Recogniser>, now: Timestamp) -> Self {
        let mut core = Self {
            is_live: settings.is_live,
            pipeline: Pipeline::new(settings.pipeline.clone(), recogniser),
            controller: Controller::default(),
            lone_passages: None,
            roster: Roster::default(),
            admits_until: Some(Timestamp::MAX),
            is_recheck_due: false,
            expired_through: Timestamp::MIN,
            lockouts: Lockouts::default(),
            stranger_details: false,
            status: CoreStatus { started: now, ..CoreStatus::default() },
            recording: None,
            last_frame_s: 0.0,
            recent: VecDeque::new(),
            rate_window: None,
        };
        core.configure(settings);
        core
    }

    /// Takes up a reloaded configuration. Walks in progress carry on.
    pub fn configure(&mut self, settings: DoorSettings) {
        let whole_walks = self.pipeline.settings().whole_walks;
        self.pipeline.set_settings(Settings { whole_walks, ..settings.pipeline });
        self.stranger_details = settings.stranger_details;
        self.status.door = settings.name;
        self.controller.policy = settings.policy;
        self.lone_passages = settings.is_learning.then(|| self.lone_passages.take().unwrap_or_default());
    }

    /// Uses another gallery from the next frame on.
    pub fn set_recogniser(&mut self, recogniser: Arc<Recogniser>) {
        self.pipeline.set_recogniser(recogniser);
    }

    /// Names and admits only those on this roster, whatever the recogniser says. At first there is no one on it.
    pub fn set_roster(&mut self, roster: Roster) {
        self.roster = roster;
        self.is_recheck_due = true;
    }

    /// Admits no one from this moment on, or at all. A door on its own has no such limit.
    pub fn admit_until(&mut self, limit: Option<Timestamp>) {
        self.admits_until = limit;
        self.is_recheck_due = true;
    }

    /// Whether the admits on their way must be [checked](Self::would_admit) again. It says so once for each change.
    pub fn take_recheck(&mut self) -> bool {
        std::mem::take(&mut self.is_recheck_due)
    }

    /// Whether an admit that was given to `subject` at `time` would still be given.
    pub fn would_admit(&self, subject: &str, time: Timestamp) -> bool {
        self.roster.admits(subject, time.max(self.expired_through))
            && self.admits_until.is_some_and(|limit| time < limit)
    }

    /// Takes every time limit up to this one to have passed, as a door must that doubts its date.
    pub fn expire_through(&mut self, time: Timestamp) {
        self.expired_through = time;
    }

    /// Whether there is anyone who is recognised, and neither barred nor expired.
    pub fn admits_anyone(&self, now: Timestamp) -> bool {
        self.pipeline.recogniser().subjects().any(|id| self.roster.admits(id, now))
    }

    /// Takes up the failures of badges from before a restart.
    pub fn set_lockouts(&mut self, lockouts: Lockouts) {
        self.lockouts = lockouts;
    }

    /// Claims that whoever is at the door, or is the next to arrive, is `subject`. The answer is the [`ClaimEvent`] with
    /// the ticket that this returns.
    pub fn claim(&mut self, subject: &str, now: Timestamp) -> u64 {
        self.controller.claim(subject, self.lockouts.is_locked_out(subject, now))
    }

    /// Whether to wait for the end of each walk, as enrolment wants.
    pub fn want_whole_walks(&mut self, whole_walks: bool) {
        self.pipeline.set_settings(Settings { whole_walks, ..self.pipeline.settings().clone() });
    }

    /// The id of the latest passage event of someone in view.
    pub fn passage_of(&self, track: u64) -> Option<Uuid> {
        self.recent.iter().find(|(_, walker, _)| *walker == track).map(|&(.., id)| id)
    }

    /// The pipeline, for the floor and the people in view, or to change its settings.
    pub fn pipeline(&mut self) -> &mut Pipeline {
        &mut self.pipeline
    }

    /// All of the status that the core knows.
    pub fn status(&self) -> CoreStatus {
        let subjects = self.pipeline.recogniser().subjects().len();
        CoreStatus {
            floor: self.pipeline.floor(),
            subjects,
            blocked: self.controller.is_blocked(),
            ..self.status.clone()
        }
    }

    /// Takes in what the source has said. `now` is read once the work is done, to stamp and time what comes of it.
    pub fn handle(
        &mut self,
        input: Input,
        now: impl FnOnce() -> Timestamp,
        mut new_id: impl FnMut() -> Uuid,
    ) -> Vec<Action> {
        let is_lost = matches!(input, Input::Lost(_));
        let (found, change, arrived) = match input {
            Input::Frame(frame, arrived) => (self.watch(&frame), self.count_frame(&frame), Some(arrived)),
            Input::Lost(fault) => (self.pipeline.interrupt(), self.lose_sensor(fault), None),
            Input::RecordingEnded => (self.pipeline.finish(), None, None),
            Input::Interrupted => (self.pipeline.interrupt(), None, None),
            Input::Opened(sensor) => {
                self.status.sensor = Some(sensor);
                return Vec::new();
            }
            Input::RecordingStarted(path) => {
                self.recording = Some(path.display().to_string());
                return Vec::new();
            }
        };
        let now = now();
        // A live admit that comes late would open the door to whoever is there by then.
        let expires = arrived.map_or(now, |arrived| arrived.min(now) + ADMIT_FOR);
        let mut response = Response { now, expires, new_id: &mut new_id, actions: Vec::new() };
        let decided = self.decide(&found, is_lost, now, expires);
        let lone = self.lone_passages.as_mut().map(|passages| passages.update(&self.pipeline, &found, &decided));
        for event in decided {
            match event {
                admission::Event::Passage(report) => self.report(report, &mut response),
                admission::Event::Alert(alert) => {
                    let passage = self.passage_id(alert.passage);
                    self.publish(EventKind::Alert { reason: alert.reason, passage }, &mut response);
                }
                admission::Event::Claim(answer) => self.answer(answer, &mut response),
            }
        }
        response.actions.extend(found.into_iter().map(|event| Action::Share(Arc::new(event))));
        response.actions.extend(lone.into_iter().flatten().map(|passage| Action::Learn(Arc::new(passage))));
        if let Some(change) = change {
            self.publish(EventKind::Sensor(change), &mut response);
        }
        response.actions
    }

    fn watch(&mut self, frame: &Frame) -> Vec<pipeline::Event> {
        let gap_s = frame.time_s - std::mem::replace(&mut self.last_frame_s, frame.time_s);
        let mut found = Vec::new();
        if self.is_live && gap_s > LONGEST_GAP_S {
            found = self.pipeline.interrupt();
        }
        found.extend(self.pipeline.push(frame));
        found
    }

    /// Tells the controller what the pipeline has `found`, and all else that bears on admission.
    fn decide(
        &mut self,
        found: &[pipeline::Event],
        is_lost: bool,
        now: Timestamp,
        expires: Timestamp,
    ) -> Vec<admission::Event> {
        let gallery = match self.admits_until {
            _ if self.roster.is_in_doubt => GalleryState::InDoubt,
            Some(limit) if now < limit => GalleryState::Current,
            _ => GalleryState::Stale,
        };
        let standing = &|id: &str| self.roster.standing(id, now.max(self.expired_through));
        let conditions = Conditions { standing, gallery, is_late: self.is_live && expires <= now };
        let mut decided = self.controller.update(&self.pipeline, found, &conditions);
        if is_lost {
            decided.extend(self.controller.lose_sensor(&conditions));
        }
        decided
    }

    /// Publishes a passage and, at a live door that it opens, the admit.
    fn report(&mut self, report: NumberedPassage, response: &mut Response) {
        let NumberedPassage { number, track, mut passage } = report;
        if !self.stranger_details {
            passage.hide_stranger();
        }
        let admitted = passage.subject.clone().filter(|_| passage.admit);
        let passage = self.publish(EventKind::Passage(passage), response);
        self.status.passages += 1;
        self.recent.push_front((number, track, passage.id));
        self.recent.truncate(RECENT_PASSAGES);

        if self.is_live {
            let light = if admitted.is_some() { Light::Green } else { Light::Red };
            if let Some(subject) = admitted {
                let id = (response.new_id)();
                response.actions.push(Action::Admit { id, passage, subject, expires: response.expires });
            }
            response.actions.push(Action::Show(light));
        }
    }

    fn answer(&mut self, Answer { ticket, claimed, outcome, admit, walk }: Answer, response: &mut Response) {
        let claim = ClaimEvent {
            ticket,
            has_walk: walk.is_some(),
            claimed,
            verified: outcome.is_ok(),
            admit: admit && self.is_live,
            reason: outcome.err(),
            passage: self.passage_id(walk),
        };
        if let Some(subject) = claim.failed_badge() {
            self.lockouts.fail(subject, response.now);
        }
        self.publish(EventKind::Claim(claim), response);
    }

    /// The id of the recent passage event of the walk with this number.
    fn passage_id(&self, walk: Option<u64>) -> Option<Uuid> {
        self.recent.iter().find(|&&(number, ..)| Some(number) == walk).map(|&(.., id)| id)
    }

    fn publish(&self, kind: EventKind, response: &mut Response) -> Arc<DoorEvent> {
        let event = Arc::new(DoorEvent {
            id: (response.new_id)(),
            time: response.now,
            door: self.status.door.clone(),
            live: self.is_live,
            recording: self.recording.clone(),
            kind,
        });
        response.actions.push(Action::Publish(event.clone()));
        event
    }

    fn count_frame(&mut self, frame: &Frame) -> Option<SensorChange> {
        self.status.frames += 1;
        self.rate_window = Some(match self.rate_window {
            Some((start_s, frames)) if frame.time_s > start_s => {
                let (frames, span_s) = (frames + 1, frame.time_s - start_s);
                if span_s >= 1.0 || self.status.frames_per_s == 0.0 {
                    self.status.frames_per_s = f64::from(frames) / span_s;
                }
                if span_s >= 1.0 { (frame.time_s, 0) } else { (start_s, frames) }
            }
            _ => (frame.time_s, 0),
        });
        self.status.state = SensorState::Streaming;
        self.status.fault.take().map(|_| SensorChange::Back)
    }

    /// Only the first fault of an outage is an event, however many attempts fail after it.
    fn lose_sensor(&mut self, fault: Fault) -> Option<SensorChange> {
        let change = SensorChange::Lost { reason: fault.reason(), detail: fault.to_string() };
        self.status.state = SensorState::Lost;
        self.status.frames_per_s = 0.0;
        self.rate_window = None;
        let is_new = self.status.fault.replace(fault).is_none();
        self.status.sensor_losses += u64::from(is_new);
        is_new.then_some(change)
    }
}

#[cfg(test)]
mod tests;
