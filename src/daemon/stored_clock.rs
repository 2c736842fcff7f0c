//! Storing the door's clock, so that a restart carries on from it.

use std::mem::{discriminant, replace};
use std::time::{Duration, Instant};

use super::DaemonError;
use super::context::DaemonContext;
use super::gallery::Gallery;
use super::health::Problem;

/// How soon a change of the date is logged and stored.
const CHECK_EVERY: Duration = Duration::from_secs(1);
/// The most running time that a crash can make the door forget.
const STORE_EVERY: Duration = Duration::from_secs(60);

/// Stores the clock from time to time, when the date falls into doubt or out of it, and as the daemon stops.
pub(super) async fn keep(context: DaemonContext, gallery: Gallery) {
    let mut last_kind = None;
    let mut due = Instant::now();
    loop {
        let is_last = context.is_stopping();
        let doubt = context.time().doubt;
        let kind = doubt.as_ref().map(discriminant);
        let has_changed = replace(&mut last_kind, kind) != kind;
        match doubt {
            Some(doubt) if has_changed => Problem::of_date(doubt).log(),
            None if has_changed => tracing::info!("the date is no longer in doubt"),
            _ => {}
        }
        if has_changed || due <= Instant::now() || is_last {
            due = Instant::now() + STORE_EVERY;
            // A store that cannot be written says so itself.
            drop(store(&context, &gallery).await);
        }
        if is_last {
            return;
        }
        drop(tokio::time::timeout(CHECK_EVERY, context.stopped()).await);
    }
}

/// Takes an operator's word that the computer's date is right.
pub(super) async fn confirm_date(context: &DaemonContext, gallery: &Gallery) -> Result<(), DaemonError> {
    context.clock.confirm();
    tracing::info!("an operator has confirmed the date");
    store(context, gallery).await
}

async fn store(context: &DaemonContext, gallery: &Gallery) -> Result<(), DaemonError> {
    let clock = context.clock.clone();
    // Read with the store in hand, so that an older reading never overwrites a newer.
    gallery.write(move |store| store.keep_clock(&clock.snapshot())).await
}
