//! Noticing that the frames, though they come, could not show a walk.

use std::time::Duration;

use gait_core::Frame;
use gait_core::gait::LEAST_FPS;
use gait_core::scene::find_floor;
use gait_core::walker::WalkKind;
use tokio::sync::watch;

use super::{Coverage, Problem, ProblemKind};
use crate::config::Portal;
use crate::daemon::context::DaemonContext;
use crate::daemon::core::CoreStatus;
use crate::daemon::engine::Engine;

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// Even a bare floor, with every wall out of range, fills several times this share of the picture.
const LEAST_READING_SHARE: f64 = 0.02;
/// Seconds of stream for which a fault must last. Someone at the door can fill the picture for a moment.
const PASSING_S: f64 = 5.0;
/// The same for a hidden lane, in which people may well stop for a word.
const LINGERING_S: f64 = 120.0;

/// Looks at a frame now and then until the daemon stops, and keeps the problem with the view up to date.
pub(in crate::daemon) async fn watch_view(
    context: DaemonContext,
    engine: Engine,
    shown: watch::Sender<Option<Problem>>,
) {
    let mut spoilt_s = 0.0;
    let mut frames_before = 0;
    while tokio::time::timeout(LOOK_EVERY, context.stopped()).await.is_err() {
        // A subscription that lasted would keep frames from being reused.
        let Ok(frame) = engine.frames().recv().await else { continue };
        let Ok(status) = engine.with_core(|core| core.status()).await else { return };
        let frames = status.frames - std::mem::replace(&mut frames_before, status.frames);
        let streamed_s = if status.frames_per_s > 0.0 { frames as f64 / status.frames_per_s } else { 0.0 };

        let config = context.config();
        let found = context.in_background(move || examine(&frame, &status, &config.portal)).await;
        spoilt_s = if found.is_some() { spoilt_s + streamed_s } else { 0.0 };
        let lasting = found.filter(|(_, patience_s)| spoilt_s >= *patience_s).map(|(problem, _)| problem);

        match (shown.send_replace(lasting.clone()), lasting) {
            (None, Some(problem)) => problem.log(),
            (Some(_), None) => tracing::info!("the sensor can see the lane again"),
            _ => {}
        }
    }
}

/// The worst that is wrong with the view, and how long it must last to count.
fn examine(frame: &Frame, status: &CoreStatus, portal: &Portal) -> Option<(Problem, f64)> {
    let readings = frame.pixels().iter().filter(|&&depth_mm| depth_mm > 0).count();
    if (readings as f64) < LEAST_READING_SHARE * frame.pixels().len() as f64 {
        let detail = "the sensor sees nothing, so no one can be measured";
        return Some((Problem::new(ProblemKind::SensorBlind, detail), PASSING_S));
    }
    // A replay's pipeline has no floor between two recordings.
    let Some(floor) = status.floor.or_else(|| find_floor(frame)) else {
        let detail = "no floor is in view, so no one can be measured";
        return Some((Problem::new(ProblemKind::NoFloor, detail), PASSING_S));
    };
    if status.frames_per_s < LEAST_FPS {
        let detail = format!("{:.0} frames a second are too few to follow a walk", status.frames_per_s);
        return Some((Problem::new(ProblemKind::LowFrameRate, detail), PASSING_S));
    }
    let coverage = Coverage::of(frame, &floor, portal.lane);
    let is_hidden = portal.walk == WalkKind::Approach && coverage.length_m() < Coverage::LEAST_M;
    is_hidden.then(|| (Problem::new(ProblemKind::LaneHidden, coverage), LINGERING_S))
}
