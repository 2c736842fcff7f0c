//! The gallery of a running daemon: one API, which the control socket and HTTP both call.
//!
//! Nothing here runs on the frame path. Each call finishes even if its caller goes away.

mod apply;
mod learn;
mod live;
mod publish;
mod request;
mod upkeep;

use std::sync::{Arc, Mutex};

pub(super) use apply::IfDestructive;
use gait_core::recognition::Recogniser;
use gait_store::{Actor, Key, KeySource, LiveEnrolment, LiveProgress, Roster, Store};
pub(super) use learn::learn_from;
pub(super) use live::watch_walks;
pub use request::{Applying, GalleryRequest, Order, Query};
use tokio::sync::{Notify, watch};
use tokio::task::spawn_blocking;
pub(super) use upkeep::keep_up;

use self::publish::{Fitter, Writer};
use super::context::DaemonContext;
use super::core::Core;
use super::engine::Engine;
use super::{DaemonError, lock};
use crate::config::Config;

type Result<T, E = DaemonError> = std::result::Result<T, E>;

/// The store and what is made of it. Locks are taken in the order `applying`, `live`, `fitter`, `writer`, `reader`,
/// `faults`.
pub(super) struct OpenStore {
    applying: tokio::sync::Mutex<()>,
    written: Notify,
    live: Mutex<Option<LiveEnrolment>>,
    progress: watch::Sender<Option<LiveProgress>>,
    recogniser: watch::Sender<Arc<Recogniser>>,
    fitter: Mutex<Fitter>,
    faults: Mutex<Vec<gait_store::StoreFault>>,
    // Dropped before the writer, which as the last connection then tidies the store's files.
    reader: Mutex<Store>,
    writer: Mutex<Writer>,
}

impl OpenStore {
    /// Opens the store and applies the config's subjects to it. Also gives the config to go by, which lacks any cut of
    /// the log's retention that has yet to be confirmed, and the first roster.
    pub fn open(config: &Config) -> gait_store::Result<(Self, Arc<Config>, Roster)> {
        let for_store = config.for_store();
        let mut writer = Writer::new(Store::open(&for_store)?, config.recognition);
        let in_force = writer.apply_at_start(config, for_store)?;
        writer.reread()?;
        let faults = writer.faults();
        faults.iter().for_each(|fault| tracing::error!("{fault}"));
        let (reader, mut fitter) = (writer.store.reader()?, Fitter::default());
        let writer = Mutex::new(writer);
        let fit = fitter.fit(&writer)?.expect("nothing has been fitted yet");
        let (recogniser, roster) = lock(&writer).adopt(fit);
        let store = Self {
            applying: tokio::sync::Mutex::new(()),
            written: Notify::new(),
            live: Mutex::new(None),
            progress: watch::Sender::new(None),
            recogniser: watch::Sender::new(recogniser),
            fitter: Mutex::new(fitter),
            faults: Mutex::new(faults),
            reader: Mutex::new(reader),
            writer,
        };
        Ok((store, in_force, roster))
    }

    /// Reads the store, blocking this thread.
    pub fn read<T>(&self, read: impl FnOnce(&Store) -> gait_store::Result<T>) -> gait_store::Result<T> {
        read(&lock(&self.reader))
    }
}

/// The way to the store, and to live enrolment. It keeps the core up to date with both, and is cheap to clone.
#[derive(Clone)]
pub(super) struct Gallery {
    store: Arc<OpenStore>,
    context: DaemonContext,
    engine: Engine,
}

impl Gallery {
    pub fn new(store: OpenStore, context: DaemonContext, engine: Engine) -> Self {
        Self { store: Arc::new(store), context, engine }
    }

    /// The recogniser that the door is using.
    pub fn recogniser(&self) -> Arc<Recogniser> {
        self.store.recogniser.borrow().clone()
    }

    /// Waits for the turn to apply a config. It is held for the whole of a reload, so that a later one cannot be
    /// overtaken by an earlier.
    pub async fn turn_to_apply(&self) -> tokio::sync::MutexGuard<'_, ()> {
        self.store.applying.lock().await
    }

    /// Waits until the store has been written since this last returned. Only one task may wait.
    pub async fn written(&self) {
        self.store.written.notified().await;
    }

    /// Reads the store. This does not wait for a change under way, but other reads wait for it, so keep it short.
    pub async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Store) -> gait_store::Result<T> + Send + 'static,
    ) -> Result<T> {
        self.blocking(|gallery| gallery.store.read(read)).await
    }

    /// Changes the subjects, and returns once no verdict can come from the gallery as it was.
    pub async fn change<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Store) -> gait_store::Result<T> + Send + 'static,
    ) -> Result<T> {
        self.blocking(|gallery| gallery.change_now(|writer| change(&mut writer.store))).await
    }

    /// Changes the subjects, and returns once no one is named or admitted whom the change has taken out. Those whom it
    /// brings in are recognised when the fit that it starts is done, so many changes in a row share a few fits.
    pub async fn amend<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Store) -> gait_store::Result<T> + Send + 'static,
    ) -> Result<T> {
        self.blocking(|gallery| {
            let (outcome, gallery) = (gallery.amend_now(|writer| change(&mut writer.store)), gallery.clone());
            spawn_blocking(move || gallery.refit().unwrap_or_else(|error| tracing::error!("the gallery: {error}")));
            outcome
        })
        .await
    }

    /// Writes what has no bearing on who is recognised, such as the log.
    pub async fn write<T: Send + 'static>(
        &self,
        write: impl FnOnce(&mut Store) -> gait_store::Result<T> + Send + 'static,
    ) -> Result<T> {
        self.blocking(|gallery| {
            let mut writer = lock(&gallery.store.writer);
            let outcome = write(&mut writer.store);
            if writer.is_out_of_date() {
                gallery.publish_roster(&mut writer)?;
            }
            gallery.publish_faults(&writer);
            gallery.store.written.notify_one();
            outcome
        })
        .await
    }

    /// Rotates the store's key. Reads wait until it is done.
    pub async fn rotate_key(&self, actor: Actor, new: Option<Key>) -> Result<KeySource> {
        let gallery = self.clone();
        self.write(move |store| {
            let mut reader = lock(&gallery.store.reader);
            let outcome = store.rotate_key(actor, new);
            reader.follow(store);
            outcome
        })
        .await
    }

    /// Runs `call` on the core, blocking this thread. That fails only when the daemon has stopped, and there is no door
    /// left to tell.
    fn tell_core(&self, call: impl FnOnce(&mut Core) + Send + 'static) {
        drop(self.context.block_on(self.engine.with_core(call)));
    }

    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> gait_store::Result<T> + Send + 'static,
    ) -> Result<T> {
        let gallery = self.clone();
        Ok(spawn_blocking(move || work(&gallery)).await??)
    }
}
