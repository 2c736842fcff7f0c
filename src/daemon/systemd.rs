//! What systemd is told. Without it, none of this does anything.

use sd_notify::NotifyState;

use super::{Handle, ProblemKind};

pub(super) fn notify(state: NotifyState) {
    if let Err(error) = sd_notify::notify(&[state]) {
        tracing::debug!("cannot notify systemd: {error}");
    }
}

/// Pats the watchdog for as long as both the source's thread and the core's are making progress.
///
/// A missing Kinect does not count against them: restarting the daemon would not bring it back.
pub(super) async fn pat_watchdog(handle: Handle) {
    let Some(limit) = sd_notify::watchdog_enabled() else { return };
    let mut steps = handle.feed_steps();
    loop {
        tokio::select! {
            () = tokio::time::sleep(limit / 4) => {}
            () = handle.stopped() => return,
        }
        let Ok(status) = handle.status().await else { return };
        let is_stuck = status.problem_kinds().contains(&ProblemKind::Stuck);
        if std::mem::replace(&mut steps, handle.feed_steps()) != steps && !is_stuck {
            notify(NotifyState::Watchdog);
        }
        notify(NotifyState::Status(&status.summary()));
    }
}
