//! Starts and ends outputs as the configuration changes, and hands each event to those that want it.

use std::sync::Arc;

use gait_store::Outgoing;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::{broadcast, mpsc, watch};
use tokio::task::JoinSet;

use super::delivery::{self, AdmitDelivery, PendingAdmit};
use super::ending::Ending;
use super::lanes::{Outlet, Services};
use super::message::Message;
use super::outbox_writer;
use super::running::Outputs;
use crate::config::Config;
use crate::config::outputs::Output;
use crate::daemon::context::DaemonContext;
use crate::daemon::gallery::Gallery;
use crate::daemon::health::Monitor;
use crate::daemon::{DoorEvent, EventKind};

pub(in crate::daemon) struct Dispatcher {
    services: Services,
    outputs: Outputs,
    configs: watch::Receiver<Arc<Config>>,
    records: mpsc::Sender<Outgoing>,
    deliveries: broadcast::Sender<AdmitDelivery>,
    tasks: JoinSet<()>,
}

impl Dispatcher {
    /// Starts the outputs of the configuration in force.
    pub fn new(context: DaemonContext, gallery: Gallery, monitor: Arc<Monitor>, outputs: Outputs) -> Self {
        let (records, unfiled) = mpsc::channel(outbox_writer::QUEUE);
        let mut dispatcher = Self {
            configs: context.watch_config(),
            services: Services { context, gallery, monitor },
            outputs,
            records,
            deliveries: broadcast::Sender::new(delivery::BACKLOG),
            tasks: JoinSet::new(),
        };
        let Services { context, gallery, .. } = dispatcher.services.clone();
        dispatcher.configure();
        dispatcher.tasks.spawn(outbox_writer::file_records(
            context.clock,
            gallery,
            dispatcher.outputs.clone(),
            unfiled,
        ));
        dispatcher
    }

    /// One item for each admit from now on and each output that was to get it. It closes once the outputs have ended.
    pub fn deliveries(&self) -> Receiver<AdmitDelivery> {
        self.deliveries.subscribe()
    }

    /// Feeds the outputs until the events end.
    pub async fn run(mut self, mut events: Receiver<Arc<DoorEvent>>) {
        loop {
            tokio::select! {
                // An event that follows a reload must not reach an output that the reload removed.
                biased;
                Ok(()) = self.configs.changed() => self.configure(),
                event = events.recv() => match event {
                    Ok(event) if event.live => self.dispatch(&event),
                    Ok(_) => {}
                    Err(RecvError::Lagged(missed)) => tracing::error!("the outputs missed {missed} events"),
                    Err(RecvError::Closed) => break,
                },
                Some(ended) = self.tasks.join_next() => ended.expect("an output failed"),
            }
        }
        for outlet in self.outputs.all().drain(..) {
            outlet.end(Ending::Stop);
        }
        drop(self.records);
        drop(self.deliveries);
        self.tasks.join_all().await;
    }

    /// An output whose settings are unchanged carries on undisturbed, unless its receiver had asked for nothing more.
    fn configure(&mut self) {
        let wanted = self.configs.borrow_and_update().outputs();
        let mut current = self.outputs.all();
        let carries_on = |outlet: &Arc<Outlet>| wanted.contains(&outlet.output) && !outlet.health.is_gone();
        let (kept, retired): (Vec<_>, Vec<_>) = current.drain(..).partition(carries_on);
        for outlet in &retired {
            let successor = wanted.iter().find(|output| output.name() == outlet.output.name());
            outlet.end(Ending::Reload(successor.cloned().map(Box::new)));
        }
        let mut start = |output: Output| {
            let predecessor = retired.iter().find(|outlet| outlet.output.name() == output.name());
            let (outlet, lanes) = Outlet::new(output, predecessor.cloned(), self.services.clone());
            if self.services.context.is_live() {
                self.tasks.spawn(lanes);
            }
            outlet
        };
        for output in wanted {
            let unchanged = kept.iter().find(|outlet| outlet.output == output).cloned();
            current.push(unchanged.unwrap_or_else(|| start(output)));
        }
    }

    fn dispatch(&self, event: &DoorEvent) {
        let (message, outlets) = (Message::of(event), self.outputs.all());
        for outlet in outlets.iter().filter(|outlet| message.is_for(&outlet.output)) {
            if let EventKind::Admit { passage, .. } = event.kind {
                outlet.admit(PendingAdmit::new(
                    message.clone(),
                    passage,
                    outlet.output.name(),
                    self.deliveries.clone(),
                ));
                continue;
            }
            let output = outlet.output.name().into();
            if self.records.try_send(Outgoing { output, time: event.time, event: message.event.clone() }).is_err() {
                outlet.health.lose(1, "the store is too slow");
            }
        }
    }
}
