//! Storing the failures of badges, so that a restart ends no lockout.

use std::sync::Arc;

use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

use super::gallery::Gallery;
use super::{DoorEvent, EventKind};

/// Runs until the events end.
pub(super) async fn keep(gallery: Gallery, mut events: Receiver<Arc<DoorEvent>>) {
    loop {
        let event = match events.recv().await {
            Ok(event) => event,
            Err(RecvError::Lagged(_)) => continue,
            Err(RecvError::Closed) => return,
        };
        let EventKind::Claim(claim) = &event.kind else { continue };
        let Some(id) = claim.failed_badge().map(str::to_owned) else { continue };
        let time = event.time;
        if let Err(error) = gallery.write(move |store| store.count_failed_badge(&id, time)).await {
            tracing::error!("a badge's failure could not be stored, so a restart would forget it: {error}");
        }
    }
}
