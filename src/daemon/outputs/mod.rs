//! Sends events to brokers, web servers and programs. See `docs/outputs.md`.
//!
//! ```text
//!                      ┌─ admits ──────────────────▶ each output's admit lane ──┐
//! events ─▶ Dispatcher ┤                                                        ├─▶ Transport
//!                      └─ records ─▶ outbox ─▶ each output's record lane ────────┘
//! ```
//!
//! The dispatcher waits for nothing but events, and each output is a task of its own, so a slow disk or receiver holds
//! up neither an admit nor another output.

mod backoff;
mod command;
mod delivery;
mod ending;
mod health;
mod lanes;
mod message;
mod mqtt;
mod outbox_writer;
mod permit;
mod transport;
mod trial;
mod webhook;

use std::sync::{Arc, Mutex, MutexGuard};

pub use delivery::AdmitDelivery;
use delivery::PendingAdmit;
use ending::Ending;
use gait_store::Outgoing;
pub use health::{OutputState, OutputStatus};
use lanes::Outlet;
use message::Message;
pub use permit::Permit;
pub(super) use permit::Permits;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::{broadcast, mpsc, watch};
use tokio::task::JoinSet;
pub use trial::{OutputTest, TrialError, TrialResult};

use super::{Event, EventKind, Handle, lock};
use crate::config::Config;
use crate::config::outputs::Output;

/// The outputs in force.
pub(super) struct Outputs {
    outlets: Mutex<Vec<Arc<Outlet>>>,
    /// Gone once the events have ended, so that the stream closes after the last admit.
    deliveries: Mutex<Option<broadcast::Sender<AdmitDelivery>>>,
}

impl Default for Outputs {
    fn default() -> Self {
        Self { outlets: Mutex::default(), deliveries: Mutex::new(Some(broadcast::Sender::new(delivery::BACKLOG))) }
    }
}

impl Outputs {
    pub fn status(&self) -> Vec<OutputStatus> {
        self.all().iter().map(|outlet| outlet.health.status()).collect()
    }

    fn all(&self) -> MutexGuard<'_, Vec<Arc<Outlet>>> {
        lock(&self.outlets)
    }

    fn named(&self, name: &str) -> Option<Arc<Outlet>> {
        self.all().iter().find(|outlet| outlet.output.name() == name).cloned()
    }
}

/// Starts the outputs, and gives the task that feeds them until the events end.
pub(super) fn serve(handle: Handle) -> impl Future<Output = ()> {
    let (events, mut configs) = (handle.events(), handle.watch_config());
    let (records, unfiled) = mpsc::channel(outbox_writer::QUEUE);
    let mut dispatcher = Dispatcher { handle, records, tasks: JoinSet::new() };
    dispatcher.configure(&configs.borrow_and_update());
    dispatcher.tasks.spawn(outbox_writer::file_records(dispatcher.handle.clone(), unfiled));
    dispatcher.run(events, configs)
}

struct Dispatcher {
    handle: Handle,
    records: mpsc::Sender<Outgoing>,
    tasks: JoinSet<()>,
}

impl Dispatcher {
    async fn run(mut self, mut events: Receiver<Arc<Event>>, mut configs: watch::Receiver<Arc<Config>>) {
        loop {
            tokio::select! {
                // An event that follows a reload must not reach an output that the reload removed.
                biased;
                Ok(()) = configs.changed() => self.configure(&configs.borrow_and_update()),
                event = events.recv() => match event {
                    Ok(event) if event.live => self.dispatch(&event),
                    Ok(_) => {}
                    Err(RecvError::Lagged(missed)) => tracing::error!("the outputs missed {missed} events"),
                    Err(RecvError::Closed) => break,
                },
                Some(ended) = self.tasks.join_next() => ended.expect("an output failed"),
            }
        }
        for outlet in self.handle.state.outputs.all().drain(..) {
            outlet.end(Ending::Stop);
        }
        drop(self.records);
        *lock(&self.handle.state.outputs.deliveries) = None;
        self.tasks.join_all().await;
    }

    /// An output whose settings are unchanged carries on undisturbed, unless its receiver had asked for nothing more.
    fn configure(&mut self, config: &Config) {
        let (handle, wanted) = (&self.handle, config.outputs());
        let mut current = handle.state.outputs.all();
        let carries_on = |outlet: &Arc<Outlet>| wanted.contains(&outlet.output) && !outlet.health.is_gone();
        let (kept, retired): (Vec<_>, Vec<_>) = current.drain(..).partition(carries_on);
        for outlet in &retired {
            let successor = wanted.iter().find(|output| output.name() == outlet.output.name());
            outlet.end(Ending::Reload(successor.cloned().map(Box::new)));
        }
        let mut start = |output: Output| {
            let predecessor = retired.iter().find(|outlet| outlet.output.name() == output.name());
            let (outlet, lanes) = Outlet::new(output, predecessor.cloned(), handle.clone());
            if handle.is_live() {
                self.tasks.spawn(lanes);
            }
            outlet
        };
        for output in wanted {
            let unchanged = kept.iter().find(|outlet| outlet.output == output).cloned();
            current.push(unchanged.unwrap_or_else(|| start(output)));
        }
    }

    fn dispatch(&self, event: &Event) {
        let (message, outlets) = (Message::of(event), self.handle.state.outputs.all());
        for outlet in outlets.iter().filter(|outlet| message.is_for(&outlet.output)) {
            if let EventKind::Admit { passage, .. } = event.kind {
                let deliveries =
                    lock(&self.handle.state.outputs.deliveries).clone().expect("the events have not ended");
                outlet.admit(PendingAdmit::new(message.clone(), passage, outlet.output.name(), deliveries));
                continue;
            }
            let output = outlet.output.name().into();
            if self.records.try_send(Outgoing { output, time: event.time, event: message.event.clone() }).is_err() {
                outlet.health.lose(1, "the store is too slow");
            }
        }
    }
}
