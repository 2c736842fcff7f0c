//! Files records in the outbox, and keeps it within its bounds.

use std::sync::Arc;
use std::time::Duration;

use gait_store::{OutboxCounts, Outgoing, Store};
use jiff::SignedDuration;
use tokio::sync::mpsc;
use tokio::time::MissedTickBehavior;

use super::message::Message;
use super::running::Outputs;
use crate::daemon::clock::RunningClock;
use crate::daemon::gallery::Gallery;

/// Records that may wait in memory while the store is busy.
pub const QUEUE: usize = 4096;
/// For each output.
const MAX_RECORDS: usize = 10_000;
const MAX_AGE: SignedDuration = SignedDuration::from_hours(7 * 24);
const PRUNE_EVERY: Duration = Duration::from_secs(600);

/// Runs until the records end.
pub(super) async fn file_records(
    clock: RunningClock,
    gallery: Gallery,
    outputs: Outputs,
    mut unfiled: mpsc::Receiver<Outgoing>,
) {
    let mut pruning = tokio::time::interval(PRUNE_EVERY);
    pruning.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        let mut batch = Vec::new();
        tokio::select! {
            count = unfiled.recv_many(&mut batch, QUEUE) => match count {
                0 => return,
                _ => file(&gallery, &outputs, batch).await,
            },
            _ = pruning.tick() => prune(clock.clone(), &gallery, outputs.clone()).await,
        }
    }
}

async fn file(gallery: &Gallery, outputs: &Outputs, batch: Vec<Outgoing>) {
    let batch = Arc::new(batch);
    let (records, to_tell) = (batch.clone(), outputs.clone());
    let filed = gallery.write(move |store| {
        let dropped = store.enqueue(&records, MAX_RECORDS)?;
        account(&to_tell, store, dropped, "its outbox is full")
    });
    if let Err(error) = filed.await {
        // With the disk full, a receiver that is up may be the only place where the record can be kept.
        for Outgoing { output, event, .. } in Arc::unwrap_or_clone(batch) {
            if let Some(outlet) = outputs.named(&output) {
                outlet.send_unfiled(Message::record(event), &error);
            }
        }
    }
}

async fn prune(clock: RunningClock, gallery: &Gallery, outputs: Outputs) {
    let pruned = gallery.write(move |store| {
        let dropped = store.prune_outbox(clock.time().cutoff(MAX_AGE))?;
        account(&outputs, store, dropped, "they have waited for a week")
    });
    if let Err(error) = pruned.await {
        tracing::warn!("old records could not be dropped from the outbox: {error}");
    }
}

/// Tells the outputs whose records have changed.
fn account(outputs: &Outputs, store: &Store, dropped: OutboxCounts, why: &str) -> gait_store::Result<()> {
    for (name, count) in dropped {
        if let Some(outlet) = outputs.named(&name) {
            outlet.health.lose(count, why);
            outlet.filed.notify_one();
            outlet.recount(store)?;
        }
    }
    Ok(())
}
