//! Telling the core until when the door may admit.

use std::time::Duration;

use super::Result;
use super::link::SiteLink;
use crate::daemon::context::DaemonContext;
use crate::daemon::engine::Engine;

/// How soon the lease is corrected after the clock has been set.
const TICK: Duration = Duration::from_secs(1);

/// Keeps the core's lease true to the door's age. The core checks it against the date at each verdict, so it runs out
/// on time whatever becomes of this task.
pub(super) async fn keep_lease(context: &DaemonContext, engine: &Engine, link: &SiteLink) -> Result<()> {
    let mut was_stale = false;
    loop {
        let lease = link.view().lease(&context.config());
        let limit = lease.map(|date| context.clock.in_door_time(date));
        let sensor = engine
            .with_core(move |core| {
                core.admit_until(limit);
                core.status().state
            })
            .await?;
        let is_alone = {
            let mut view = link.view();
            let before = view.condition();
            view.admits_until = lease;
            view.sensor = sensor;
            if view.condition() != before {
                link.condition_changed.notify_one();
            }
            view.is_alone(&context.config())
        };
        match (std::mem::replace(&mut was_stale, lease.is_none()), lease) {
            (false, None) => {
                tracing::error!("this door is stale, and admits no one until it has caught up with its site");
            }
            (true, Some(_)) => tracing::info!("this door is no longer stale"),
            _ => {}
        }
        tokio::select! {
            () = link.renew.notified() => {}
            () = tokio::time::sleep(TICK), if !is_alone => {}
        }
    }
}
