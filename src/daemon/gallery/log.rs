//! Writing the passage log, and keeping it to its retention.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::json;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

use super::Result;
use crate::daemon::{Event, EventKind, Handle, Throttle};
use crate::gallery::{self, LoggedPassage, Store};

/// How often old passages are pruned and a failed write is tried again.
const TIDY_EVERY: Duration = Duration::from_secs(60);
/// Events held while the store cannot be written. Past this, the oldest are lost.
const MAX_UNWRITTEN: usize = 10_000;

/// Runs until the events end. The door carries on whatever becomes of the log.
pub(in crate::daemon) async fn keep_log(handle: Handle, mut events: Receiver<Arc<Event>>) {
    let (mut unwritten, mut faults) = (VecDeque::new(), Throttle::default());
    let mut complain = |fault: &dyn std::fmt::Display| {
        if let Some(remark) = faults.allow(Instant::now()) {
            tracing::error!("the passage log: {fault}{remark}");
        }
    };
    let mut tidying = tokio::time::interval(TIDY_EVERY);
    tidying.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    let mut open = true;
    while open {
        tokio::select! {
            event = events.recv() => match event {
                Ok(event) => unwritten.push_back(event),
                Err(RecvError::Lagged(missed)) => complain(&format!("writing is too slow, and missed {missed} events")),
                Err(RecvError::Closed) => open = false,
            },
            _ = tidying.tick() => prune(&handle).await.unwrap_or_else(|error| complain(&error)),
        }
        // What has queued up goes into the same transaction.
        if events.is_empty() || unwritten.len() >= MAX_UNWRITTEN {
            flush(&handle, &mut unwritten).await.unwrap_or_else(|error| complain(&error));
            unwritten.drain(..unwritten.len().saturating_sub(MAX_UNWRITTEN - 1));
        }
    }
}

async fn prune(handle: &Handle) -> Result<()> {
    let cutoff = handle.time().cutoff(handle.config().log.retention());
    while handle.gallery().write(move |store| store.prune(cutoff)).await? && !handle.is_stopping() {}
    Ok(())
}

async fn flush(handle: &Handle, unwritten: &mut VecDeque<Arc<Event>>) -> Result<()> {
    let is_kept = handle.config().log.retention_days > 0;
    unwritten.retain(|event| is_kept && matches!(event.kind, EventKind::Passage(_) | EventKind::Alert { .. }));
    if !unwritten.is_empty() {
        let batch = Vec::from(unwritten.clone());
        handle.gallery().write(move |store| write(store, &batch)).await?;
        unwritten.clear();
    }
    Ok(())
}

/// Writing the same events twice does no harm, so a batch that fails part of the way can be tried again.
fn write(store: &mut Store, events: &[Arc<Event>]) -> gallery::Result<()> {
    store.log(events.iter().filter(|event| matches!(event.kind, EventKind::Passage(_))).map(|event| {
        serde_json::from_value::<LoggedPassage>(json!(**event)).expect("the log's fields are among the event's")
    }))?;
    for event in events {
        if let EventKind::Alert { reason, passage } = &event.kind {
            store.log_alert(&passage.to_string(), json!(reason).as_str().unwrap_or_default())?;
        }
    }
    Ok(())
}
