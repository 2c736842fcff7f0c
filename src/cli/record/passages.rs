//! Keeps the walks, one file each, and nothing else.
//!
//! A draft is written while anyone is in view. It is offered to the folder if a good passage comes of it, and is
//! deleted if not.

use std::collections::VecDeque;
use std::fs;
use std::sync::Arc;

use anyhow::{Result, ensure};
use gait_core::Frame;
use gait_core::pipeline::{Event, Pipeline, Settings};
use gait_core::recognition::{Recogniser, Sample};
use gaitd::config::Config;

use super::Recorder;
use super::folder::WalkFolder;
use super::take::Take;

/// What is kept before someone appears, so that a replay sees the room first.
const LEAD_IN_S: f64 = 0.5;
/// What is kept after the verdict, which is also the time allowed for a follower to show.
const TAIL_S: f64 = 0.7;
/// A draft is given up when no one has been in view for this long, or when it gets this long.
const EMPTY_S: f64 = 1.0;
const LONGEST_S: f64 = 60.0;

pub struct Passages {
    folder: WalkFolder,
    pipeline: Pipeline,
    lead_in: VecDeque<Arc<Frame>>,
    draft: Option<OpenTake>,
    last_s: f64,
    wanted: Option<u32>,
}

struct OpenTake {
    take: Take,
    occupied_s: f64,
    /// When the walker had their verdict, and the walk's sample or what is wrong with it.
    verdict: Option<(f64, Result<Sample, String>)>,
}

impl Passages {
    pub fn new(folder: WalkFolder, config: &Config, wanted: Option<u32>) -> Self {
        let nobody = Arc::new(Recogniser::fit(config.recognition, Vec::new()));
        Self {
            folder,
            pipeline: Pipeline::new(Settings { whole_walks: true, ..config.portal.settings() }, nobody),
            lead_in: VecDeque::new(),
            draft: None,
            last_s: f64::NEG_INFINITY,
            wanted,
        }
    }

    fn start_draft(&mut self) -> Result<()> {
        let mut take = Take::start(&self.folder.draft_path(), &self.lead_in[0])?;
        self.lead_in.drain(..).try_for_each(|frame| take.write(&frame))?;
        self.draft = Some(OpenTake { take, occupied_s: self.last_s, verdict: None });
        Ok(())
    }

    fn note(&mut self, events: Vec<Event>) {
        let Some(draft) = &mut self.draft else { return };
        let company = || "someone else was in the lane".to_owned();
        for event in events {
            let walk = match event {
                Event::Judged(walked) if draft.verdict.is_some() || walked.accompanied => Err(company()),
                Event::Judged(walked) => walked.enrollable().cloned().map_err(|unfit| unfit.to_string()),
                Event::Accompanied(_) if draft.verdict.is_some() => Err(company()),
                Event::Accompanied(_) | Event::Interrupted | Event::Ended => continue,
            };
            draft.verdict = Some((self.last_s, walk));
        }
    }

    fn close_draft(&mut self) -> Result<()> {
        let Some(mut draft) = self.draft.take() else { return Ok(()) };
        match draft.verdict {
            Some((_, Ok(sample))) => {
                draft.take.finish()?;
                return self.folder.offer(sample, draft.take.bytes());
            }
            Some((_, Err(flaw))) => tracing::warn!("left out a walk: {flaw}"),
            None => {}
        }
        Ok(fs::remove_file(self.folder.draft_path())?)
    }

    /// The frames have run out, as a recording's do.
    fn end_stream(&mut self) -> Result<()> {
        let events = self.pipeline.finish();
        self.note(events);
        self.interrupt()
    }
}

impl Recorder for Passages {
    fn write(&mut self, frame: &Arc<Frame>) -> Result<()> {
        let now_s = frame.time_s;
        if now_s <= self.last_s {
            self.end_stream()?;
        }
        self.last_s = now_s;
        let events = self.pipeline.push(frame);
        let occupied = self.pipeline.people().next().is_some();
        match &mut self.draft {
            Some(draft) => draft.take.write(frame)?,
            None => {
                self.lead_in.retain(|earlier| now_s - earlier.time_s < LEAD_IN_S);
                self.lead_in.push_back(frame.clone());
                if occupied && !self.is_complete() {
                    self.start_draft()?;
                }
            }
        }
        self.note(events);
        let Some(draft) = &mut self.draft else { return Ok(()) };
        draft.occupied_s = if occupied { now_s } else { draft.occupied_s };
        let is_over = match draft.verdict {
            Some((decided_s, _)) => now_s - decided_s > TAIL_S,
            None => now_s - draft.occupied_s > EMPTY_S || draft.take.duration_s() > LONGEST_S,
        };
        if is_over { self.close_draft() } else { Ok(()) }
    }

    fn interrupt(&mut self) -> Result<()> {
        let events = self.pipeline.interrupt();
        self.note(events);
        self.lead_in.clear();
        self.close_draft()
    }

    fn bytes(&self) -> u64 {
        self.folder.kept_bytes
    }

    fn is_complete(&self) -> bool {
        self.wanted.is_some_and(|wanted| self.folder.kept >= wanted)
    }

    fn finish(&mut self) -> Result<String> {
        self.end_stream()?;
        let kept = self.folder.kept;
        ensure!(
            kept > 0,
            "no whole walk of this person was seen, so nothing was kept; `gaitd doctor` checks the mounting"
        );
        let pattern = toml::Value::from(std::path::absolute(self.folder.path())?.join("*").display().to_string());
        Ok(format!("Kept {kept}. List them under a [[subject]] as:\nrecordings = [{pattern}]"))
    }
}
