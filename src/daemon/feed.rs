//! The configured source, live or replayed, as one stream of inputs.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use gait_core::{Frame, Intrinsics};
use gait_source::kinect::{Kinect, Light, Reading};
use gait_source::{Recording, SourceError};
use jiff::Timestamp;

use super::DaemonError;
use super::core::Input;
use crate::config::{Config, Source, SourceKind};

/// The longest that a paced replay sleeps at a time, so that it can be stopped.
const IDLE: Duration = Duration::from_millis(100);
/// The pause after a recording, which keeps a repeated single frame from spinning.
const BETWEEN_RECORDINGS: Duration = Duration::from_millis(33);
/// Enough for the frame being filled, the one being processed and a watcher's.
const POOLED_FRAMES: usize = 4;

/// The outcome of a short wait on a [`Feed`].
pub(super) enum Step {
    Input(Input),
    Idle,
    /// The recordings are over.
    End(Result<(), DaemonError>),
}

pub(super) struct Feed {
    from: FeedOrigin,
    pool: Pool,
}

enum FeedOrigin {
    Kinect(Box<Kinect>),
    Replay(Box<Playlist>),
}

impl Feed {
    /// Fails on what waiting would not mend. A Kinect that is absent is waited for.
    pub fn open(config: &Config) -> Result<Self, DaemonError> {
        let from = match config.source.kind {
            SourceKind::Kinect => {
                config.kinect.find_library()?;
                FeedOrigin::Kinect(Box::new(Kinect::new(config.kinect.clone())))
            }
            SourceKind::Replay => FeedOrigin::Replay(Box::new(Playlist::new(&config.source)?)),
        };
        Ok(Self { from, pool: Pool::default() })
    }

    /// `now` is read as a frame arrives.
    pub fn step(&mut self, now: impl FnOnce() -> Timestamp) -> Step {
        let frame = self.pool.free();
        let blank = Arc::get_mut(frame).expect("a free frame has no other owner");
        let other = match &mut self.from {
            FeedOrigin::Kinect(kinect) => match kinect.read(blank) {
                Reading::Frame => None,
                Reading::Opened(sensor) => Some(Step::Input(Input::Opened(sensor))),
                Reading::Lost(fault) => Some(Step::Input(Input::Lost(fault))),
                Reading::Idle => Some(Step::Idle),
            },
            FeedOrigin::Replay(replay) => replay.read(blank),
        };
        other.unwrap_or_else(|| Step::Input(Input::Frame(frame.clone(), now())))
    }

    pub fn show(&mut self, light: Light) {
        if let FeedOrigin::Kinect(kinect) = &mut self.from {
            kinect.show(light);
        }
    }
}

/// Frames that are filled again once everyone has finished with them.
#[derive(Default)]
struct Pool(Vec<Arc<Frame>>);

impl Pool {
    fn free(&mut self) -> &mut Arc<Frame> {
        let at = self.0.iter().position(|frame| Arc::strong_count(frame) == 1).unwrap_or_else(|| {
            self.0.truncate(POOLED_FRAMES - 1);
            self.0.push(Arc::new(Frame::blank(Intrinsics::kinect(0, 0))));
            self.0.len() - 1
        });
        &mut self.0[at]
    }
}

struct Playlist {
    paths: Vec<PathBuf>,
    repeat: bool,
    paced: bool,
    /// The index of the next recording to open.
    next: usize,
    failed: usize,
    playing: Option<(Recording, Instant)>,
    /// A frame that has been read but whose time has not come.
    waiting: Option<Instant>,
    frame: Frame,
}

impl Playlist {
    fn new(source: &Source) -> Result<Self, DaemonError> {
        let mut paths = Vec::new();
        for pattern in &source.recordings {
            let found = pattern.find();
            if found.is_empty() {
                return Err(DaemonError::NoRecordings(pattern.to_string()));
            }
            paths.extend(found);
        }
        let frame = Frame::blank(Intrinsics::kinect(0, 0));
        let Source { repeat, paced, .. } = *source;
        Ok(Self { paths, repeat, paced, next: 0, failed: 0, playing: None, waiting: None, frame })
    }

    /// Fills in `frame`, or gives what happened instead.
    fn read(&mut self, frame: &mut Frame) -> Option<Step> {
        self.try_read(frame).unwrap_or_else(|error| {
            tracing::error!("{error}");
            // A recording that has failed once is left out of later rounds.
            self.next -= 1;
            self.paths.remove(self.next);
            (self.playing, self.failed) = (None, self.failed + 1);
            Some(Step::Input(Input::Interrupted))
        })
    }

    fn try_read(&mut self, frame: &mut Frame) -> Result<Option<Step>, SourceError> {
        let Some((recording, started)) = &mut self.playing else { return self.open_next().map(Some) };
        if self.waiting.is_none() {
            let Some(next) = recording.next_frame()? else {
                self.playing = None;
                return Ok(Some(Step::Input(Input::RecordingEnded)));
            };
            (self.frame.time_s, self.frame.intrinsics) = (next.time_s, next.intrinsics);
            self.frame.depth_mm.clone_from(&next.depth_mm);
            let offset = Duration::try_from_secs_f64(next.time_s).ok().filter(|_| self.paced);
            self.waiting = offset.and_then(|offset| started.checked_add(offset));
        }
        if let Some(due) = self.waiting {
            let left = due.saturating_duration_since(Instant::now());
            std::thread::sleep(left.min(IDLE));
            if left > IDLE {
                return Ok(Some(Step::Idle));
            }
        }
        self.waiting = None;
        std::mem::swap(frame, &mut self.frame);
        Ok(None)
    }

    fn open_next(&mut self) -> Result<Step, SourceError> {
        if self.repeat && self.next == self.paths.len() {
            self.next = 0;
        }
        let Some(path) = self.paths.get(self.next) else {
            return Ok(Step::End(if self.failed == 0 { Ok(()) } else { Err(DaemonError::Unplayed(self.failed)) }));
        };
        self.next += 1;
        self.playing = Some((Recording::open(path)?, Instant::now() + BETWEEN_RECORDINGS));
        Ok(Step::Input(Input::RecordingStarted(path.clone())))
    }
}
