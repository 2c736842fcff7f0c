//! One running output. Admits and records travel in separate lanes, so that no backlog can delay a door.

use std::sync::Arc;
use std::time::Duration;

use gait_store::Store;
use tokio::sync::{Notify, Semaphore, SetOnce, mpsc};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until, timeout, timeout_at};

use super::backoff::Backoff;
use super::delivery::PendingAdmit;
use super::ending::Ending;
use super::health::OutputHealth;
use super::message::{Failure, Message};
use super::transport::Transport;
use crate::config::outputs::Output;
use crate::daemon::DaemonError;
use crate::daemon::context::DaemonContext;
use crate::daemon::gallery::Gallery;
use crate::daemon::health::Monitor;

/// Messages that may wait in memory for one lane.
const QUEUE: usize = 64;
const ADMIT_RETRY: Duration = Duration::from_millis(250);
const LONGEST_RETRY: Duration = Duration::from_secs(60);
const LONGEST_RETRY_OF_REFUSED: Duration = Duration::from_secs(3600);
/// Spares a receiver that refuses a whole backlog.
const PAUSE_AFTER_REFUSAL: Duration = Duration::from_millis(200);
/// How long deliveries under way get once the daemon stops, and then how long a command and its `after` get to tidy
/// up. Together they are within the daemon's own grace.
const FINISH_WITHIN: Duration = Duration::from_secs(2);
const TIDY_WITHIN: Duration = Duration::from_secs(2);

/// What an output needs of the rest of the daemon.
#[derive(Clone)]
pub(super) struct Services {
    pub context: DaemonContext,
    /// Its store holds the outbox.
    pub gallery: Gallery,
    /// For the state that a broker is told.
    pub monitor: Arc<Monitor>,
}

/// The way in to a running output.
pub(super) struct Outlet {
    pub output: Output,
    pub health: OutputHealth,
    /// Signalled when the outbox has more for it.
    pub filed: Notify,
    /// Signalled when its receiver is known to be back.
    back: Notify,
    admits: mpsc::Sender<PendingAdmit>,
    unfiled: mpsc::Sender<Message>,
    ending: SetOnce<Ending>,
    closed: SetOnce<()>,
}

impl Outlet {
    /// The outlet, and the task that works for it until it [ends](Self::end).
    pub fn new(
        output: Output,
        predecessor: Option<Arc<Self>>,
        services: Services,
    ) -> (Arc<Self>, impl Future<Output = ()>) {
        let ((admits, admit_queue), (unfiled, unfiled_queue)) = (mpsc::channel(QUEUE), mpsc::channel(QUEUE));
        let before = predecessor.as_ref().map(|outlet| outlet.health.status()).unwrap_or_default();
        let outlet = Arc::new(Self {
            health: OutputHealth::new(&output, services.context.is_live(), &before),
            output,
            filed: Notify::new(),
            back: Notify::new(),
            admits,
            unfiled,
            ending: SetOnce::new(),
            closed: SetOnce::new(),
        });
        let lanes =
            OutputLanes { transport: Arc::new(Transport::new(&outlet.output)), outlet: outlet.clone(), services };
        (outlet, lanes.run(predecessor, admit_queue, unfiled_queue))
    }

    pub fn admit(&self, admit: PendingAdmit) {
        if self.admits.try_send(admit).is_err() {
            self.health.admitted(Err(Failure::Unsent("too many admits are waiting".into())));
        }
    }

    /// Gives one attempt to a record that the store could not take.
    pub fn send_unfiled(&self, message: Message, why: &DaemonError) {
        if self.unfiled.try_send(message).is_err() {
            self.health.lose(1, why);
        }
    }

    /// Takes nothing new from now on. What is under way may finish.
    pub fn end(&self, ending: Ending) {
        drop(self.ending.set(ending));
    }

    /// Called with the writer's store, so that counts are noted in the order in which they were true.
    pub fn recount(&self, store: &Store) -> gait_store::Result<()> {
        store.count_outgoing(self.output.name()).map(|records| self.health.set_pending(records))
    }

    /// Gives up waiting for `event` if the output ends first.
    async fn unless_ended<T>(&self, event: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            _ = self.ending.wait() => None,
            outcome = event => Some(outcome),
        }
    }
}

/// What became of the next record.
enum RecordOutcome {
    /// There is none.
    Empty,
    /// The one at this place is out of the outbox.
    Done(i64),
    /// The one at this place stays, but need not hold up the rest.
    Skipped(i64),
    /// No record can get through just now.
    Blocked,
}

#[derive(Clone)]
struct OutputLanes {
    outlet: Arc<Outlet>,
    transport: Arc<Transport>,
    services: Services,
}

impl OutputLanes {
    async fn run(
        self,
        predecessor: Option<Arc<Outlet>>,
        admits: mpsc::Receiver<PendingAdmit>,
        unfiled: mpsc::Receiver<Message>,
    ) {
        let Self { outlet, transport, services } = &self;
        let work = async {
            // Two clients with one id would take turns to push each other off the broker.
            if let Some(predecessor) = predecessor.filter(|before| matches!(before.output, Output::Mqtt(..))) {
                predecessor.closed.wait().await;
            }
            let upkeep = outlet.unless_ended(transport.keep_up(&services.monitor, &outlet.health, &outlet.back));
            tokio::join!(self.admits(admits), self.records(), self.unfiled(unfiled), upkeep);
        };
        let wind_down = async {
            let ending = outlet.ending.wait().await;
            // A command is left to finish through a reload: stopped halfway, it could leave a door open.
            if !matches!(outlet.output, Output::Command(_)) {
                return sleep(FINISH_WITHIN).await;
            }
            if matches!(ending, Ending::Reload(_)) {
                services.context.stopped().await;
            }
            sleep(FINISH_WITHIN).await;
            transport.interrupt();
            sleep(TIDY_WITHIN).await;
        };
        tokio::select! {
            () = work => {}
            () = wind_down => {}
        }
        drop(timeout(TIDY_WITHIN, transport.close(outlet.ending.wait().await)).await);
        let _ = outlet.closed.set(());
    }

    async fn admits(&self, mut queue: mpsc::Receiver<PendingAdmit>) {
        let (slots, mut running) = (Arc::new(Semaphore::new(self.transport.admits_at_once())), JoinSet::new());
        while let Some(Some(admit)) = self.outlet.unless_ended(queue.recv()).await {
            while let Some(ended) = running.try_join_next() {
                ended.expect("an admit's task failed");
            }
            let (lanes, slots) = (self.clone(), slots.clone());
            running.spawn(async move {
                let outcome = lanes.admit(&admit.message, &slots).await;
                admit.finish(outcome.is_ok());
                lanes.outlet.health.admitted(outcome);
            });
        }
        running.join_all().await;
    }

    /// An admit goes out at most once: it is tried again only while nothing has been sent and it is still valid.
    async fn admit(&self, message: &Message, slots: &Semaphore) -> Result<(), Failure> {
        let deadline = message.deadline().unwrap_or_else(Instant::now);
        let busy = || Failure::Unsent("earlier admits were still under way when it expired".into());
        let _slot = timeout_at(deadline, slots.acquire()).await.map_err(|_| busy())?;
        loop {
            message.check_valid()?;
            match self.transport.deliver(message).await {
                Err(Failure::Unsent(_)) if Instant::now() + 2 * ADMIT_RETRY < deadline => sleep(ADMIT_RETRY).await,
                outcome => return outcome,
            }
        }
    }

    async fn unfiled(&self, mut queue: mpsc::Receiver<Message>) {
        while let Some(Some(message)) = self.outlet.unless_ended(queue.recv()).await {
            let outcome = self.transport.deliver(&message).await;
            self.outlet.health.lose(outcome.is_err().into(), "neither the store nor the receiver would take it");
            self.outlet.health.attempted(outcome);
        }
    }

    /// Works through the outbox in order, and comes back later for whatever was skipped.
    async fn records(&self) {
        let Self { outlet, services, .. } = self;
        let (mut blocked, mut refused) = (Backoff::up_to(LONGEST_RETRY), Backoff::up_to(LONGEST_RETRY_OF_REFUSED));
        let (mut after, mut skipped, mut come_back) = (0, false, None);
        let counted = outlet.clone();
        // If the store is failing, the first step says so.
        drop(services.gallery.write(move |store| counted.recount(store)).await);
        while !outlet.ending.initialized() {
            if let Some(moment) = self.transport.paused_until().filter(|&moment| Instant::now() < moment) {
                outlet.unless_ended(sleep_until(moment)).await;
                continue;
            }
            match self.step(after).await {
                RecordOutcome::Done(place) => {
                    after = place;
                    blocked.reset();
                }
                RecordOutcome::Skipped(place) => {
                    (after, skipped) = (place, true);
                    sleep(PAUSE_AFTER_REFUSAL).await;
                }
                RecordOutcome::Blocked => {
                    _ = outlet.unless_ended(timeout(blocked.next(), outlet.back.notified())).await;
                }
                RecordOutcome::Empty if skipped => {
                    let moment = *come_back.get_or_insert_with(|| Instant::now() + refused.next());
                    if let Some(Err(_)) = outlet.unless_ended(timeout_at(moment, outlet.filed.notified())).await {
                        (after, skipped, come_back) = (0, false, None);
                    }
                }
                RecordOutcome::Empty => {
                    refused.reset();
                    outlet.unless_ended(outlet.filed.notified()).await;
                }
            }
        }
    }

    /// A record is read afresh for each attempt, so that an erasure in between takes the name off it.
    async fn step(&self, after: i64) -> RecordOutcome {
        let (gallery, health) = (&self.services.gallery, &self.outlet.health);
        let outlet = self.outlet.clone();
        let (place, event) = match gallery.read(move |store| store.next_outgoing(outlet.output.name(), after)).await {
            Ok(Some(next)) => next,
            Ok(None) => return RecordOutcome::Empty,
            Err(error) => {
                health.attempted(Err(Failure::Unsent(error.to_string())));
                return RecordOutcome::Blocked;
            }
        };
        match event.map(Message::record) {
            Some(message) if message.is_for(&self.outlet.output) => {
                let outcome = self.transport.deliver(&message).await;
                health.attempted(outcome.clone());
                match outcome {
                    Ok(()) => {}
                    Err(Failure::Refused(_)) => return RecordOutcome::Skipped(place),
                    Err(_) => return RecordOutcome::Blocked,
                }
            }
            // The output may since have become one that opens a door for whatever it is sent.
            Some(_) => health.lose(1, "it is no longer among its `events`"),
            None => health.lose(1, "it is damaged"),
        }
        let outlet = self.outlet.clone();
        let removed = gallery.write(move |store| store.dequeue(place).and_then(|()| outlet.recount(store))).await;
        if removed.is_ok() { RecordOutcome::Done(place) } else { RecordOutcome::Skipped(place) }
    }
}
