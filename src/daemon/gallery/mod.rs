//! The gallery of a running daemon: one API, which the control socket and HTTP both call.
//!
//! Nothing here runs on the frame path. Each call finishes even if its caller goes away.

mod access;
mod apply;
mod live;
mod lockouts;
mod log;
mod publish;
mod remote;
mod serve;
mod transfer;
mod upkeep;

use std::sync::{Arc, Mutex};

pub use access::{Access, LockedStore};
pub(super) use apply::IfDestructive;
use gait_core::recognition::Recogniser;
use gait_store::{Actor, Key, KeySource, LiveEnrolment, LiveProgress, Roster, Store};
pub(super) use live::watch_walks;
pub(super) use lockouts::keep_lockouts;
pub(super) use log::keep_log;
pub use remote::{Applying, GalleryRequest, Order, Query};
pub(super) use serve::serve;
use tokio::sync::watch;
use tokio::task::spawn_blocking;
pub use transfer::{receive_file, send_file};
pub(super) use upkeep::keep_up;

use self::publish::{Fitter, Writer};
use super::{DaemonError, Handle, lock};
use crate::config::Config;

type Result<T, E = DaemonError> = std::result::Result<T, E>;

/// What the daemon holds of the gallery. Locks are taken in the order `live`, `fitter`, `writer`, `reader`, `faults`.
pub(super) struct GalleryService {
    live: Mutex<Option<LiveEnrolment>>,
    progress: watch::Sender<Option<LiveProgress>>,
    recogniser: watch::Sender<Arc<Recogniser>>,
    fitter: Mutex<Fitter>,
    faults: Mutex<Vec<gait_store::StoreFault>>,
    config_at_start: Arc<Config>,
    // Dropped before the writer, which as the last connection then tidies the store's files.
    reader: Mutex<Store>,
    writer: Mutex<Writer>,
}

impl GalleryService {
    /// Opens the store and applies the config's subjects to it.
    pub fn open(config: &Config) -> gait_store::Result<(Self, Roster)> {
        let mut writer = Writer::new(Store::open(&config.for_store())?, config.recognition);
        let config_at_start = writer.apply_at_start(config)?;
        writer.reread()?;
        let faults = writer.faults();
        faults.iter().for_each(|fault| tracing::error!("{fault}"));
        let (reader, mut fitter) = (writer.store.reader()?, Fitter::default());
        let writer = Mutex::new(writer);
        let fit = fitter.fit(&writer)?.expect("nothing has been fitted yet");
        let (recogniser, roster) = lock(&writer).adopt(fit);
        let service = Self {
            live: Mutex::new(None),
            progress: watch::Sender::new(None),
            recogniser: watch::Sender::new(recogniser),
            fitter: Mutex::new(fitter),
            faults: Mutex::new(faults),
            config_at_start,
            reader: Mutex::new(reader),
            writer,
        };
        Ok((service, roster))
    }

    /// The config that [`Self::open`] was given, without a cut of the log's retention that has yet to be confirmed.
    pub fn config_at_start(&self) -> Arc<Config> {
        self.config_at_start.clone()
    }

    pub fn recogniser(&self) -> Arc<Recogniser> {
        self.recogniser.borrow().clone()
    }
}

/// A cheap reference to a daemon's gallery, from [`Handle::gallery`].
#[derive(Clone)]
pub struct Gallery {
    daemon: Handle,
}

impl Handle {
    /// The subjects, the passage log and live enrolment.
    pub fn gallery(&self) -> Gallery {
        Gallery { daemon: self.clone() }
    }
}

impl Gallery {
    /// The recogniser that the door is using.
    pub fn recogniser(&self) -> Arc<Recogniser> {
        self.service().recogniser()
    }

    /// Reads the store. This does not wait for a change under way, but other reads wait for it, so keep it short.
    pub async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Store) -> gait_store::Result<T> + Send + 'static,
    ) -> Result<T> {
        self.blocking(|gallery| read(&lock(&gallery.service().reader))).await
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
            let mut writer = lock(&gallery.service().writer);
            let outcome = write(&mut writer.store);
            if writer.is_out_of_date() {
                gallery.publish_roster(&mut writer)?;
            }
            gallery.publish_faults(&writer);
            gallery.daemon.wake_site();
            outcome
        })
        .await
    }

    /// Rotates the store's key. Reads wait until it is done.
    pub async fn rotate_key(&self, actor: Actor, new: Option<Key>) -> Result<KeySource> {
        let gallery = self.clone();
        self.write(move |store| {
            let mut reader = lock(&gallery.service().reader);
            let outcome = store.rotate_key(actor, new);
            reader.follow(store);
            outcome
        })
        .await
    }

    fn service(&self) -> &GalleryService {
        &self.daemon.state.gallery
    }

    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> gait_store::Result<T> + Send + 'static,
    ) -> Result<T> {
        let gallery = self.clone();
        Ok(spawn_blocking(move || work(&gallery)).await??)
    }
}
