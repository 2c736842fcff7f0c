//! `gaitd enroll --live`: enrolling someone as they walk.

use std::sync::Arc;

use anyhow::{Result, bail};
use gait_core::pipeline::{Pipeline, Settings};
use gait_store::{Actor, LiveEnrolment, LiveProgress, LiveRequest, LiveStage, Store};
use gaitd::config::Config;
use gaitd::daemon::control::Access;
use gaitd::daemon::gallery::GalleryRequest;
use gaitd::daemon::{Tap, Tapped};

use crate::cli::output;

pub fn run(config: &Config, request: LiveRequest, json: bool) -> Result<()> {
    let mut narrator = Narrator { json, shown: None };
    match Access::reach(config, GalleryRequest::Live(request.clone()))? {
        Access::Daemon(mut daemon) => {
            while !narrator.tell(daemon.receive()?)? {}
            Ok(())
        }
        Access::Direct(mut store) => without_daemon(config, &mut store, request, &mut narrator),
    }
}

/// Reads the source itself.
fn without_daemon(config: &Config, store: &mut Store, request: LiveRequest, narrator: &mut Narrator) -> Result<()> {
    let mut live = LiveEnrolment::start(store, config.recognition, request)?;
    let gallery = Arc::new(store.recogniser(config.recognition)?);
    let mut pipeline = Pipeline::new(Settings { whole_walks: true, ..config.portal.settings() }, gallery.clone());
    let (mut tap, mut last_s, mut settled_s, mut fault) = (Tap::open(config)?, f64::NEG_INFINITY, 0.0, None);
    while !narrator.tell(live.progress())? {
        let tapped = tap.read()?;
        let events = match &tapped {
            Tapped::Frame(frame) => {
                // A replay's clock starts again with each recording.
                let mut events = if frame.time_s <= last_s { pipeline.finish() } else { Vec::new() };
                events.extend(pipeline.push(frame));
                let step_s = (frame.time_s - std::mem::replace(&mut last_s, frame.time_s)).clamp(0.0, 1.0);
                settled_s = if live.stage() == LiveStage::Ready { settled_s + step_s } else { 0.0 };
                events
            }
            Tapped::Lost(lost) => {
                if fault.replace(lost.reason()) != Some(lost.reason()) {
                    tracing::warn!("{lost}; trying again");
                }
                pipeline.interrupt()
            }
            Tapped::End => pipeline.finish(),
            Tapped::Missed(_) | Tapped::Idle => Vec::new(),
        };
        events.iter().for_each(|event| live.take(event, &gallery));
        let ended = matches!(tapped, Tapped::End);
        if live.stage() == LiveStage::Ready && (ended || settled_s >= LiveEnrolment::SETTLING.as_secs_f64()) {
            live.save(store, Actor::Command)?;
        } else if ended {
            live.stop("the recordings ended before there were enough walks");
        }
    }
    Ok(())
}

/// Prints what has changed.
struct Narrator {
    json: bool,
    shown: Option<LiveProgress>,
}

impl Narrator {
    /// Whether the enrolment is saved. One that has stopped is an error.
    fn tell(&mut self, progress: LiveProgress) -> Result<bool> {
        match &self.shown {
            Some(shown) if *shown == progress => {}
            _ if self.json => output::json(&progress)?,
            shown => describe(shown.as_ref(), &progress)?,
        }
        match &self.shown.insert(progress).stage {
            LiveStage::Stopped { reason } => bail!("no one was enrolled: {reason}"),
            stage => Ok(*stage == LiveStage::Saved),
        }
    }
}

fn describe(shown: Option<&LiveProgress>, progress: &LiveProgress) -> Result<()> {
    let LiveProgress { id, stage, accepted, wanted, attempts, .. } = progress;
    if shown.is_none() {
        output::line(format!("Ask {id} to walk up alone, in their usual way, {wanted} times. Ctrl-C cancels."))?;
    }
    for (place, attempt) in attempts.iter().enumerate() {
        if shown.and_then(|shown| shown.attempts.get(place)) != Some(attempt) {
            let meter = "●".repeat(*accepted) + &"○".repeat(wanted.saturating_sub(*accepted));
            let verdict = attempt.refusal.as_ref().map_or("accepted".into(), |why| format!("not used: {why}"));
            output::line(format!("{meter}  walk {}  {verdict}", place + 1))?;
        }
    }
    if *stage == LiveStage::Saved {
        output::line(format!("Saved {accepted} walks for {id}."))?;
    }
    Ok(())
}
