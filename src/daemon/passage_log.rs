//! Writing the passage log, and keeping it to its retention.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use gait_core::admission::{Concern, Denial, Passage};
use gait_core::recognition::Reason;
use gait_store::{Addendum, LoggedPassage, Store};
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

use super::context::DaemonContext;
use super::gallery::Gallery;
use super::outputs::AdmitDelivery;
use super::{ClaimEvent, DaemonError, DoorEvent, EventKind, Throttle};

/// How often old passages are pruned and a failed write is tried again.
const TIDY_EVERY: Duration = Duration::from_secs(60);
/// Events held while the store cannot be written. Past this, the oldest are lost.
const MAX_UNWRITTEN: usize = 10_000;

/// One thing to write.
#[derive(Clone)]
enum LogWrite {
    Passage(Box<LoggedPassage>),
    /// For the passage with this id.
    Addendum(String, Addendum),
}

impl LogWrite {
    fn of(event: &DoorEvent) -> Option<Self> {
        let logged = |passage| {
            let (id, door) = (event.id.to_string(), event.door.clone());
            Self::Passage(Box::new(LoggedPassage::new(id, event.time, door, event.live, passage)))
        };
        match &event.kind {
            EventKind::Passage(passage) => Some(logged(Passage::clone(passage))),
            &EventKind::Alert { reason, passage } => {
                Some(Self::Addendum(passage?.to_string(), Addendum { alerts: vec![reason], ..Addendum::default() }))
            }
            EventKind::Claim(ClaimEvent { has_walk: true, claimed, passage, .. }) => {
                let addendum = Addendum { claimed: claimed.clone(), ..Addendum::default() };
                Some(Self::Addendum((*passage)?.to_string(), addendum))
            }
            EventKind::Claim(ClaimEvent { reason: Some(Denial::Repeated), .. }) => None,
            EventKind::Claim(ClaimEvent { claimed, reason, .. }) => {
                let alerts = Vec::from_iter((*reason == Some(Denial::LockedOut)).then_some(Concern::LockedOut));
                Some(logged(Passage { claimed: claimed.clone(), alerts, ..Passage::new(Err(Reason::NoWalk)) }))
            }
            EventKind::Admit { .. } | EventKind::Sensor(_) => None,
        }
    }
}

impl From<AdmitDelivery> for LogWrite {
    fn from(AdmitDelivery { passage, output, taken }: AdmitDelivery) -> Self {
        let mut addendum = Addendum::default();
        if taken { &mut addendum.taken_by } else { &mut addendum.missed_by }.push(output);
        Self::Addendum(passage.to_string(), addendum)
    }
}

/// Runs until the events and the deliveries end. The door carries on whatever becomes of the log.
pub(super) async fn keep(
    context: DaemonContext,
    gallery: Gallery,
    mut events: Receiver<Arc<DoorEvent>>,
    mut deliveries: Receiver<AdmitDelivery>,
) {
    let (mut unwritten, mut faults) = (VecDeque::new(), Throttle::default());
    let mut complain = |fault: &dyn std::fmt::Display| {
        if let Some(remark) = faults.allow(Instant::now()) {
            tracing::error!("the passage log: {fault}{remark}");
        }
    };
    let mut tidying = tokio::time::interval(TIDY_EVERY);
    tidying.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    let (mut has_events, mut has_deliveries) = (true, true);
    while has_events || has_deliveries {
        tokio::select! {
            // A passage must be taken in before what came of its admit.
            biased;
            event = events.recv(), if has_events => match event {
                Ok(event) => unwritten.extend(LogWrite::of(&event)),
                Err(RecvError::Lagged(missed)) => complain(&format!("writing is too slow, and missed {missed} events")),
                Err(RecvError::Closed) => has_events = false,
            },
            delivery = deliveries.recv(), if has_deliveries => match delivery {
                Ok(delivery) => unwritten.push_back(delivery.into()),
                Err(RecvError::Lagged(missed)) => complain(&format!("writing is too slow, and missed {missed} deliveries")),
                Err(RecvError::Closed) => has_deliveries = false,
            },
            _ = tidying.tick() => prune(&context, &gallery).await.unwrap_or_else(|error| complain(&error)),
        }
        // What has queued up goes into the same transaction.
        if events.is_empty() || unwritten.len() >= MAX_UNWRITTEN {
            flush(&context, &gallery, &mut unwritten).await.unwrap_or_else(|error| complain(&error));
            unwritten.drain(..unwritten.len().saturating_sub(MAX_UNWRITTEN - 1));
        }
    }
}

async fn prune(context: &DaemonContext, gallery: &Gallery) -> Result<(), DaemonError> {
    let cutoff = context.time().cutoff(context.config().log.retention());
    while gallery.write(move |store| store.prune(cutoff)).await? && !context.is_stopping() {}
    Ok(())
}

async fn flush(
    context: &DaemonContext,
    gallery: &Gallery,
    unwritten: &mut VecDeque<LogWrite>,
) -> Result<(), DaemonError> {
    if context.config().log.retention_days == 0 {
        unwritten.clear();
    }
    if !unwritten.is_empty() {
        let batch = Vec::from(unwritten.clone());
        gallery.write(move |store| write(store, batch)).await?;
        unwritten.clear();
    }
    Ok(())
}

/// Writing the same entries twice does no harm, so a batch that fails part of the way can be tried again.
fn write(store: &mut Store, entries: Vec<LogWrite>) -> gait_store::Result<()> {
    let (mut passages, mut addenda) = (Vec::new(), Vec::new());
    for entry in entries {
        match entry {
            LogWrite::Passage(passage) => passages.push(*passage),
            LogWrite::Addendum(id, addendum) => addenda.push((id, addendum)),
        }
    }
    store.log(passages)?;
    addenda.into_iter().try_for_each(|(id, addendum)| store.amend_log(&id, addendum))
}
