//! What systemd is told. Without it, none of this does anything.

use std::sync::Arc;

use sd_notify::NotifyState;

use super::context::DaemonContext;
use super::engine::Engine;
use super::health::{Monitor, ProblemKind};

pub(super) fn notify(state: NotifyState) {
    if let Err(error) = sd_notify::notify(&[state]) {
        tracing::debug!("cannot notify systemd: {error}");
    }
}

/// Pats the watchdog for as long as both the source's thread and the core's are making progress.
///
/// A missing Kinect does not count against them: restarting the daemon would not bring it back.
pub(super) async fn pat_watchdog(context: DaemonContext, engine: Engine, monitor: Arc<Monitor>) {
    let Some(limit) = sd_notify::watchdog_enabled() else { return };
    let mut steps = engine.feed_steps();
    loop {
        tokio::select! {
            () = tokio::time::sleep(limit / 4) => {}
            () = context.stopped() => return,
        }
        let Ok(status) = monitor.status().await else { return };
        let is_stuck = status.problem_kinds().contains(&ProblemKind::Stuck);
        if std::mem::replace(&mut steps, engine.feed_steps()) != steps && !is_stuck {
            notify(NotifyState::Watchdog);
        }
        notify(NotifyState::Status(&status.summary()));
    }
}
