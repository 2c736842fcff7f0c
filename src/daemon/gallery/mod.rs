//! The gallery of a running daemon: one API, which the control socket and HTTP both call.
//!
//! Nothing here runs on the frame path. Each call finishes even if its caller goes away.

mod live;
mod log;
mod remote;
mod serve;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use tokio::sync::watch;
use tokio::task::spawn_blocking;

pub(super) use live::watch_walks;
pub(super) use log::keep_log;
pub use remote::{Access, Applying, GalleryRequest, LockedStore, Order, Query, receive_file, send_file};
pub(super) use serve::serve;

use super::{DaemonError, Handle};
use crate::config::Config;
use crate::gallery::{
    self, Actor, Key, KeySource, LiveEnrolment, LiveProgress, Plan, Report, Roster, Samples, Standing, Stock, Store,
    Subject, Uid,
};
use crate::recognition::{Params, Recogniser};

type Result<T, E = DaemonError> = std::result::Result<T, E>;

/// What the daemon holds of the gallery. Locks are taken in the order `live`, `writer`, `reader`.
pub(super) struct Keeper {
    live: Mutex<Option<LiveEnrolment>>,
    progress: watch::Sender<Option<LiveProgress>>,
    recogniser: watch::Sender<Arc<Recogniser>>,
    // Dropped before the writer, which as the last connection then tidies the store's files.
    reader: Mutex<Store>,
    writer: Mutex<Writer>,
}

struct Writer {
    store: Store,
    samples: Samples,
    params: Params,
    /// A config that is being applied, or failed to be. Those whom it takes out are out already.
    pending: Option<Arc<Config>>,
    /// What the recogniser was fitted on.
    fitted: Option<(Params, Vec<(Uid, bool)>)>,
}

impl Keeper {
    /// Opens the store and applies the config's subjects to it.
    pub fn open(config: &Config) -> gallery::Result<(Self, Roster)> {
        let mut store = Store::open(config)?;
        store.apply(config, &|_, _| {})?.log_unnamed();
        let (subjects, reader) = (store.subjects()?, store.reader()?);
        let mut writer =
            Writer { store, samples: Samples::default(), params: config.recognition, pending: None, fitted: None };
        let recogniser = writer.refit(&subjects)?.expect("nothing has been fitted yet");
        let keeper = Self {
            live: Mutex::new(None),
            progress: watch::Sender::new(None),
            recogniser: watch::Sender::new(recogniser),
            reader: Mutex::new(reader),
            writer: Mutex::new(writer),
        };
        Ok((keeper, Roster::new(&subjects, None)))
    }

    pub fn recogniser(&self) -> Arc<Recogniser> {
        self.recogniser.borrow().clone()
    }
}

impl Writer {
    /// A new recogniser, unless the last one still stands.
    fn refit(&mut self, subjects: &[Subject]) -> gallery::Result<Option<Arc<Recogniser>>> {
        let now = Timestamp::now();
        let walks = subjects.iter().filter(|subject| subject.retired.is_none()).flat_map(|subject| {
            subject.walks.iter().map(|walk| (walk.uid.clone(), subject.standing(now) == Standing::Active))
        });
        let wanted = Some((self.params, walks.collect::<Vec<_>>()));
        let reread = self.samples.update(&self.store, subjects, self.params.method)?;
        if self.fitted == wanted && reread == 0 {
            return Ok(None);
        }
        self.fitted = wanted;
        Ok(Some(Arc::new(self.samples.fit(subjects, self.params))))
    }
}

/// A panic cannot leave the store half changed, so a poisoned lock is as good as any.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A cheap reference to a daemon's gallery, from [`Handle::gallery`].
#[derive(Clone)]
pub struct Gallery(Handle);

impl Handle {
    /// The subjects, the passage log and live enrolment.
    pub fn gallery(&self) -> Gallery {
        Gallery(self.clone())
    }
}

impl Gallery {
    /// The recogniser that the door is using.
    pub fn recogniser(&self) -> Arc<Recogniser> {
        self.keeper().recogniser()
    }

    /// Reads the store. This does not wait for a change under way, but other reads wait for it, so keep it short.
    pub async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Store) -> gallery::Result<T> + Send + 'static,
    ) -> Result<T> {
        self.blocking(|gallery| read(&lock(&gallery.keeper().reader))).await
    }

    /// Changes the subjects, and returns once no verdict can come from the gallery as it was.
    pub async fn change<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Store) -> gallery::Result<T> + Send + 'static,
    ) -> Result<T> {
        self.blocking(|gallery| gallery.change_now(|writer| change(&mut writer.store))).await
    }

    /// Writes what has no bearing on who is recognised, such as the log.
    pub async fn write<T: Send + 'static>(
        &self,
        write: impl FnOnce(&mut Store) -> gallery::Result<T> + Send + 'static,
    ) -> Result<T> {
        self.blocking(|gallery| write(&mut lock(&gallery.keeper().writer).store)).await
    }

    /// Rotates the store's key. Reads wait until it is done.
    pub async fn rotate_key(&self, actor: Actor, new: Option<Key>) -> Result<KeySource> {
        let gallery = self.clone();
        self.write(move |store| {
            let mut reader = lock(&gallery.keeper().reader);
            let outcome = store.rotate_key(actor, new);
            *reader = store.reader()?;
            outcome
        })
        .await
    }

    /// Applies a config's subjects, and fits the gallery with `params`. The caller holds the turn to reload.
    pub(super) async fn apply(
        &self,
        config: Arc<Config>,
        params: Params,
        progress: impl Fn(usize, usize) + Send + Sync + 'static,
    ) -> Result<Report> {
        self.blocking(move |gallery| {
            let stock = gallery.change_now(|writer| {
                writer.pending = Some(config.clone());
                Stock::take(&writer.store, &config)
            })?;
            let plan = gallery.0.0.background.install(|| Plan::new(&config, stock, &progress));
            gallery.change_now(|writer| {
                let report = plan.commit(&mut writer.store)?;
                (writer.pending, writer.params) = (None, params);
                report.log_unnamed();
                Ok(report)
            })
        })
        .await
    }

    fn keeper(&self) -> &Keeper {
        &self.0.0.keeper
    }

    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> gallery::Result<T> + Send + 'static,
    ) -> Result<T> {
        let gallery = self.clone();
        Ok(spawn_blocking(move || work(&gallery)).await??)
    }

    fn change_now<T>(&self, change: impl FnOnce(&mut Writer) -> gallery::Result<T>) -> gallery::Result<T> {
        let mut writer = lock(&self.keeper().writer);
        let outcome = change(&mut writer);
        // Even a change that failed may have got as far as its commit.
        let published = self.publish(&mut writer);
        outcome.and_then(|outcome| published.map(|()| outcome))
    }

    /// Brings the door up to date with the store: first the roster, which is quick, and then the recogniser.
    fn publish(&self, writer: &mut Writer) -> gallery::Result<()> {
        let (handle, keeper) = (&self.0, self.keeper());
        let subjects = writer.store.subjects();
        // If the store cannot say who is enrolled, no one is.
        let roster = Roster::new(subjects.as_deref().unwrap_or_default(), writer.pending.as_deref());
        // These fail only when the daemon has stopped, and there is no door left to tell.
        drop(handle.block_on(handle.with_core(|core| core.set_roster(roster))));
        let subjects = subjects?;
        if let Some(recogniser) = handle.0.background.install(|| writer.refit(&subjects))? {
            drop(handle.block_on(handle.set_recogniser(recogniser.clone())));
            keeper.recogniser.send_replace(recogniser);
        }
        *lock(&keeper.reader) = writer.store.reader()?;
        Ok(())
    }
}
