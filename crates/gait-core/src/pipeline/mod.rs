//! Frames in, events out: the one place that joins scene, walker, gait and recognition.
//!
//! It sees only past frames and does no I/O, so live capture, replay, enrolment and evaluation all get the same events
//! from the same frames.

mod crowd;
mod event;
mod judge;
mod summary;
#[cfg(test)]
mod test_frames;
#[cfg(test)]
mod tests;
mod visit;
mod visitor;

use std::sync::Arc;
use std::time::Duration;

pub use crowd::{Crowd, Tie};
pub use event::{Event, Identification, Unfit};
use judge::Judge;
use ndarray::Array2;
pub use summary::{Summary, Timings};
use visit::{Look, Visit};
pub use visitor::{Progress, VisitId, Visitor};

use crate::Frame;
use crate::recognition::{Reason, Recogniser};
use crate::scene::{Doorway, Floor, Lane, RoomModel, View};
use crate::walker::{self, Activity, Detector, Track, Tracker, WalkKind};

/// A track counts in the [`Summary`] once it is this old, by when its velocity has settled.
const SETTLED_TRACK_S: f64 = 0.3;
/// Going away faster than this is walking away, and not stepping back.
const WALKING_AWAY_M_S: f32 = 0.5;

/// Reads the processor time used so far.
pub type Stopwatch = fn() -> Duration;

/// How a pipeline watches and what it reports.
#[derive(Debug, Clone)]
pub struct Settings {
    /// How people walk before the sensor.
    pub walk: WalkKind,
    /// Where they do. It must pass [`Lane::check`].
    pub lane: Lane,
    /// Where they are going. It must pass [`Doorway::check`].
    pub doorway: Doorway,
    /// How many candidates a passage lists.
    pub candidates: usize,
    /// Waits until a step past the end of the lane even when the verdict is clear before, as enrolment wants.
    pub whole_walks: bool,
    /// The clock by which to measure [`Timings`], if they are wanted.
    pub stopwatch: Option<Stopwatch>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            walk: WalkKind::default(),
            lane: Lane::default(),
            doorway: Doorway::default(),
            candidates: 3,
            whole_walks: false,
            stopwatch: None,
        }
    }
}

/// Recognises the walkers in one stream of frames.
#[derive(Debug)]
pub struct Pipeline {
    scene: Option<RoomModel>,
    people: People,
    /// The coarse pixels that people cover.
    held: Vec<bool>,
    /// The time of the last frame of this stream, and of the last of any.
    last_s: f64,
    frame_s: f64,
}

/// Everything after the scene.
#[derive(Debug)]
struct People {
    detector: Detector,
    tracker: Tracker,
    crowd: Crowd,
    visits: Vec<Visit>,
    judge: Judge,
    summary: Summary,
}

impl Pipeline {
    /// A pipeline that has seen nothing yet.
    pub fn new(settings: Settings, recogniser: Arc<Recogniser>) -> Self {
        let summary = Summary { walk: settings.walk, ..Summary::default() };
        let people = People {
            detector: Detector::default(),
            tracker: Tracker::default(),
            crowd: Crowd::default(),
            visits: Vec::new(),
            judge: Judge::new(settings, recogniser),
            summary,
        };
        Self { scene: None, people, held: Vec::new(), last_s: f64::NEG_INFINITY, frame_s: 0.0 }
    }

    /// Takes in the next frame. One from another camera, or from no later than the last, starts a new stream.
    pub fn push(&mut self, frame: &Frame) -> Vec<Event> {
        let elapsed_s = frame.time_s - self.last_s;
        self.people.crowd.advance(if elapsed_s.is_finite() { elapsed_s.max(0.0) } else { 0.0 });
        if frame.time_s <= self.last_s || self.scene.as_ref().is_some_and(|scene| scene.camera() != frame.intrinsics) {
            self.people.interrupt();
            self.scene = None;
        }
        self.last_s = frame.time_s;
        self.frame_s = frame.time_s;
        let (stopwatch, people) = (self.settings().stopwatch, &mut self.people);
        let scene = self.scene.get_or_insert_with(|| RoomModel::new(frame.intrinsics));
        let had_floor = scene.view(frame).is_some();
        if time(stopwatch, &mut people.judge.timings.scene, || scene.look(frame)) && had_floor {
            if scene.floor().is_some() { people.start_over() } else { people.interrupt() }
        }
        people.summary.frames += 1;
        if let Some(view) = scene.view(frame) {
            people.watch(&view, &mut self.held);
            time(stopwatch, &mut people.judge.timings.scene, || scene.learn(&self.held));
        }
        std::mem::take(&mut people.judge.events)
    }

    /// The recording has ended: judges the walks in progress on what there is.
    pub fn finish(&mut self) -> Vec<Event> {
        let people = &mut self.people;
        for mut visit in people.visits.drain(..).filter(Visit::is_watching) {
            if visit.has_approached() || people.judge.settings.walk == WalkKind::InPlace {
                people.judge.look(&mut visit, Look::Last);
            }
        }
        people.crowd.end(&people.judge.settings);
        people.tracker.clear();
        people.judge.events.push(Event::Ended);
        self.end_stream()
    }

    /// The sensor has failed: ends the walks in progress with no one named, and forgets the room.
    pub fn interrupt(&mut self) -> Vec<Event> {
        self.people.interrupt();
        self.end_stream()
    }

    fn end_stream(&mut self) -> Vec<Event> {
        self.scene = None;
        self.last_s = f64::NEG_INFINITY;
        std::mem::take(&mut self.people.judge.events)
    }

    /// Uses another gallery from the next frame on, also for the walks in progress.
    pub fn set_recogniser(&mut self, recogniser: Arc<Recogniser>) {
        self.people.judge.recogniser = recogniser;
    }

    /// Uses other settings from the next frame on. Another kind of walk interrupts those in progress.
    pub fn set_settings(&mut self, settings: Settings) {
        if settings.walk != self.settings().walk {
            self.people.interrupt();
        }
        self.people.summary.walk = settings.walk;
        self.people.judge.settings = settings;
    }

    /// The gallery in use.
    pub fn recogniser(&self) -> &Arc<Recogniser> {
        &self.people.judge.recogniser
    }

    /// Who is where, and with whom.
    pub fn crowd(&self) -> &Crowd {
        &self.people.crowd
    }

    /// The time of the last frame.
    pub fn frame_s(&self) -> f64 {
        self.frame_s
    }

    /// The settings in use.
    pub fn settings(&self) -> &Settings {
        &self.people.judge.settings
    }

    /// The floor, if one is in view.
    pub fn floor(&self) -> Option<Floor> {
        self.scene.as_ref()?.floor()
    }

    /// What the room explains of `frame`, which must be the last one pushed.
    pub fn view<'a>(&'a self, frame: &'a Frame) -> Option<View<'a>> {
        self.scene.as_ref()?.view(frame)
    }

    /// The people in the last frame.
    pub fn people(&self) -> impl Iterator<Item = &Track> {
        self.people.tracker.tracks().iter().filter(|track| track.seen_s == self.last_s)
    }

    /// The pixels of one of [`Self::people`] in `frame`, which must be the last one pushed.
    pub fn mask(&self, frame: &Frame, person: &Track) -> Array2<bool> {
        let mask = self.view(frame).map(|view| walker::mask(&view, &self.people.detector, &person.sighting));
        mask.unwrap_or_else(|| Array2::default(frame.depth_mm.dim()))
    }

    /// The processor time spent so far.
    pub fn timings(&self) -> Timings {
        self.people.judge.timings
    }

    /// What has been seen so far.
    pub fn summary(&self) -> Summary {
        Summary { passages: self.people.judge.judged, ..self.people.summary }
    }
}

impl People {
    fn watch(&mut self, view: &View, held: &mut Vec<bool>) {
        let (now_s, settings) = (view.frame.time_s, &self.judge.settings);
        let (lane, stopwatch) = (settings.lane, settings.stopwatch);
        time(stopwatch, &mut self.judge.timings.walker, || {
            self.tracker.update(now_s, self.detector.detect(view, &lane));
            let is_near_door = |track: &Track| visitor::is_within(track, settings, crowd::COMPANY_M);
            self.tracker.look_for_furniture(now_s, &self.detector, is_near_door);
            self.tracker.hold(now_s, &self.detector, settings.walk == WalkKind::InPlace, is_near_door, held);
            self.crowd.follow(self.tracker.tracks(), now_s, settings);
        });
        self.count(now_s);
        self.follow_tracks(view);
        for visit in &mut self.visits {
            let id = VisitId::of(&visit.track);
            self.judge.note_company(visit, self.crowd.is_accompanied(id));
            if visit.track.seen_s != now_s {
                continue;
            }
            if visit.wants_frame(&lane) {
                let add = || visit.crops.add(view, &self.detector, &visit.track.sighting, &mut self.judge.builder);
                time(stopwatch, &mut self.judge.timings.walker, add);
            }
            if let Some(look) = visit.look(&lane, self.crowd.is_anyone_else_at_door(id)) {
                self.judge.look(visit, look);
            }
        }
    }

    /// Ends the visits of those who have gone or turned back, and begins one for everyone without.
    fn follow_tracks(&mut self, view: &View) {
        let (tracks, judge) = (self.tracker.tracks(), &mut self.judge);
        self.visits.retain_mut(|visit| {
            let track = tracks.iter().find(|track| track.id == visit.track.id);
            if let Some(track) = track.filter(|track| track.retreats == visit.track.retreats) {
                visit.track.clone_from(track);
                return true;
            }
            if visit.is_watching() && (visit.has_approached() || judge.settings.walk == WalkKind::InPlace) {
                if judge.settings.walk == WalkKind::InPlace
                    || (track.is_none() && visit.has_arrived(&judge.settings.lane))
                {
                    judge.look(visit, Look::Last);
                } else {
                    judge.refuse(visit, Reason::Abandoned);
                }
            }
            visit.crops.take(&mut judge.builder);
            false
        });
        for track in tracks {
            if self.visits.iter().all(|visit| visit.track.id != track.id) {
                self.visits.push(Visit::new(track, track.seen_s, judge.settings.walk, view));
            }
        }
    }

    fn count(&mut self, now_s: f64) {
        let (summary, tracks) = (&mut self.summary, self.tracker.tracks());
        summary.frames_with_floor += 1;
        summary.frames_with_people += u64::from(tracks.iter().any(|track| track.seen_s == now_s));
        for track in tracks.iter().filter(|track| track.seen_s - track.first_s > SETTLED_TRACK_S) {
            summary.longest_advance_m = summary.longest_advance_m.max(track.advance_m());
            summary.someone_left |= track.motion() == Activity::Leaving && track.velocity_m_s.y > WALKING_AWAY_M_S;
        }
    }

    /// The sensor was knocked. People keep their tracks, and are judged on what is seen from now on.
    fn start_over(&mut self) {
        self.judge.events.push(Event::Interrupted);
        for visit in &mut self.visits {
            visit.crops.take(&mut self.judge.builder);
            visit.disturbed = true;
        }
    }

    fn interrupt(&mut self) {
        for mut visit in self.visits.drain(..).filter(|visit| visit.is_watching() && visit.has_approached()) {
            self.judge.refuse(&mut visit, Reason::Interrupted);
        }
        self.tracker.clear();
        self.crowd.interrupt();
        self.judge.events.push(Event::Interrupted);
    }
}

fn time<T>(stopwatch: Option<Stopwatch>, total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let Some(read) = stopwatch else { return work() };
    let start = read();
    let result = work();
    *total += read().saturating_sub(start);
    result
}
