//! The latest events, so that a stream can resume with none lost and none repeated.
//!
//! Passages are resumed from the passage log, which erasure and retention govern. They are here only to cover the
//! moment before they are written.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jiff::SignedDuration;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::broadcast::{self, Receiver, Sender};
use tokio::time::timeout;
use uuid::Uuid;

use super::{ApiState, lock};
use crate::daemon::{DoorEvent, EventKind};

/// The events remembered, and how far behind a stream may fall before it is ended.
const DEPTH: usize = 1024;
const PASSAGES_STAY: SignedDuration = SignedDuration::from_secs(30);
const TIDY_EVERY: Duration = Duration::from_secs(10);

pub struct EventHistory(Mutex<Pages>);

struct Pages {
    recent: VecDeque<Arc<DoorEvent>>,
    latest: Uuid,
    /// Gone once the daemon has stopped.
    sender: Option<Sender<Arc<DoorEvent>>>,
}

/// The journal at one moment, and everything after it.
pub struct Subscription {
    pub recent: VecDeque<Arc<DoorEvent>>,
    /// Ids rise with time. All in `live` are above this, and none in `recent` is.
    pub latest: Uuid,
    pub live: Receiver<Arc<DoorEvent>>,
}

impl EventHistory {
    pub fn new() -> Self {
        let sender = Some(broadcast::Sender::new(DEPTH));
        Self(Mutex::new(Pages { recent: VecDeque::new(), latest: Uuid::now_v7(), sender }))
    }

    pub fn subscribe(&self) -> Option<Subscription> {
        let pages = lock(&self.0);
        Some(Subscription {
            live: pages.sender.as_ref()?.subscribe(),
            recent: pages.recent.clone(),
            latest: pages.latest,
        })
    }
}

impl Pages {
    fn add(&mut self, event: Arc<DoorEvent>, keeps_passages: bool) {
        let is_kept = match event.kind {
            // A claim names someone, and could not be erased from here.
            EventKind::Admit { .. } | EventKind::Claim(_) => false,
            EventKind::Passage(_) => keeps_passages,
            _ => true,
        };
        self.recent.extend(is_kept.then(|| event.clone()));
        self.recent.drain(..self.recent.len().saturating_sub(DEPTH));
        self.latest = event.id;
        // This fails only when no one is listening.
        drop(self.sender.as_ref().map(|sender| sender.send(event)));
    }
}

impl ApiState {
    /// Runs until the events end, and then ends every stream.
    pub(super) async fn follow_events(&self, mut events: Receiver<Arc<DoorEvent>>) {
        loop {
            let next = timeout(TIDY_EVERY, events.recv()).await;
            let (mut pages, stale) = (lock(&self.journal.0), self.context.time().now - PASSAGES_STAY);
            pages.recent.retain(|event| event.time > stale || !matches!(event.kind, EventKind::Passage(_)));
            match next {
                Ok(Ok(event)) => {
                    self.counters.saw(&event.kind);
                    pages.add(event, self.context.config().log.retention_days > 0);
                }
                // Ending the streams makes their clients resume, and so fill the gap from the log.
                Ok(Err(RecvError::Lagged(_))) => pages.sender = Some(broadcast::Sender::new(DEPTH)),
                Ok(Err(RecvError::Closed)) => return pages.sender = None,
                Err(_) => {}
            }
        }
    }
}
