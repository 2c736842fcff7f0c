//! Bringing the door up to date with the store.
//!
//! The roster goes first, and at once. The recogniser is fitted afterwards with the store free, so that however long a
//! fit takes, it holds up no erasure and no entry in the log.

use std::borrow::Borrow;
use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use gait_core::recognition::{Params, Recogniser};
use gait_store::{Result, Roster, Samples, Store, StoreConfig, StoreFault, Subject, Uid, anticipate, recognised};

use super::{Gallery, lock};
use crate::config::Config;

/// A config on its way into the store.
#[derive(Clone)]
pub(super) struct PendingConfig {
    /// Tells it from any other reading of the same file.
    pub config: Arc<Config>,
    pub for_store: Arc<StoreConfig>,
}

impl PendingConfig {
    pub fn new(config: Arc<Config>) -> Self {
        Self { for_store: Arc::new(config.for_store()), config }
    }

    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.config, &other.config)
    }
}

/// The store, and what the door has been told of it.
pub(super) struct Writer {
    pub store: Store,
    pub params: Params,
    /// The configs that are being applied, or could not be stored. Those whom they bar are out already.
    pub pending: Vec<PendingConfig>,
    /// Why one of those could not be stored.
    pub unstored: Option<String>,
    /// Why the log is kept for longer than the daemon's config says.
    pub held_retention: Option<String>,
    /// Why the subjects could not be read.
    unread: Option<String>,
    /// Whether the store was [in doubt](Store::doubt) when they last were.
    is_in_doubt: bool,
    /// As of the last change.
    subjects: Arc<[Subject]>,
    /// The enrolments that the door's recogniser knows. To it, a new one under an old id is still the old person.
    known: HashSet<Uid>,
}

impl Writer {
    /// It knows no one until it has [read](Self::reread) the store.
    pub fn new(store: Store, params: Params) -> Self {
        Self {
            store,
            params,
            pending: Vec::new(),
            unstored: None,
            held_retention: None,
            unread: None,
            is_in_doubt: false,
            subjects: Arc::default(),
            known: HashSet::new(),
        }
    }

    /// If the store cannot say who is enrolled, no one is.
    pub fn reread(&mut self) -> Result<()> {
        let read = self.store.subjects();
        self.subjects = read.as_deref().unwrap_or_default().into();
        self.unread =
            read.as_ref().err().map(|error| format!("no one is admitted, as the gallery cannot be read: {error}"));
        self.is_in_doubt = self.store.doubt().is_some();
        read.map(drop)
    }

    /// Whether the roster must be made again although no subject was changed.
    pub fn is_out_of_date(&self) -> bool {
        self.unread.is_some() || self.is_in_doubt != self.store.doubt().is_some()
    }

    pub fn faults(&self) -> Vec<StoreFault> {
        let own = [&self.unread, &self.unstored, &self.held_retention].into_iter().flatten().cloned();
        self.store.faults().into_iter().chain(own.map(StoreFault::Failing)).collect()
    }

    fn roster(&self) -> Roster {
        let mut subjects: Vec<_> = self.subjects.iter().filter(|s| self.known.contains(&s.uid)).cloned().collect();
        self.pending.iter().for_each(|pending| anticipate(&mut subjects, &pending.for_store));
        let mut roster = Roster::new(&subjects);
        roster.is_in_doubt = self.is_in_doubt;
        roster
    }

    /// The recogniser and the roster that must reach the door together.
    pub fn adopt(&mut self, fit: FittedGallery) -> (Arc<Recogniser>, Roster) {
        self.known = fit.known;
        (fit.recogniser, self.roster())
    }
}

impl Borrow<Store> for Writer {
    fn borrow(&self) -> &Store {
        &self.store
    }
}

/// Keeps what one fit can pass on to the next.
#[derive(Default)]
pub(super) struct Fitter {
    samples: Samples,
    /// What the last fit was of.
    fitted: Option<(Params, Arc<[Subject]>)>,
}

pub(super) struct FittedGallery {
    recogniser: Arc<Recogniser>,
    known: HashSet<Uid>,
}

/// Whether a fit of the one would do for the other.
fn have_same_walks(one: &[Subject], other: &[Subject]) -> bool {
    let [one, other] = [one, other].map(|subjects| recognised(subjects).map(|subject| (&subject.uid, &subject.walks)));
    one.eq(other)
}

impl Fitter {
    /// The samples of the last fit.
    pub fn samples(&self) -> Samples {
        self.samples.clone()
    }

    /// Fits the gallery as of the last change, unless the last fit still stands.
    pub fn fit(&mut self, writer: &Mutex<Writer>) -> Result<Option<FittedGallery>> {
        let (subjects, params) = {
            let writer = lock(writer);
            (writer.subjects.clone(), writer.params)
        };
        let fitted = self.fitted.take();
        let is_same = fitted.is_some_and(|(before, fitted)| before == params && have_same_walks(&fitted, &subjects));
        // A walk that could not be read may have been mended.
        let is_whole = is_same && self.samples.is_complete(&subjects);
        let is_stale = !is_whole && (self.samples.update(|| lock(writer), &subjects, params.method)? > 0 || !is_same);
        self.fitted = Some((params, subjects.clone()));
        Ok(is_stale.then(|| FittedGallery {
            recogniser: Arc::new(self.samples.fit(&subjects, params)),
            known: recognised(&subjects).map(|subject| subject.uid.clone()).collect(),
        }))
    }
}

impl Gallery {
    /// Makes a change, and returns once no verdict can come from the gallery as it was.
    pub(super) fn change_now<T>(&self, change: impl FnOnce(&mut Writer) -> Result<T>) -> Result<T> {
        let (outcome, refitted) = (self.amend_now(change), self.refit());
        outcome.and_then(|outcome| refitted.map(|()| outcome))
    }

    /// Makes a change, and returns once no one is named or admitted whom it has taken out.
    pub(super) fn amend_now<T>(&self, change: impl FnOnce(&mut Writer) -> Result<T>) -> Result<T> {
        let mut writer = lock(&self.store.writer);
        let outcome = change(&mut writer);
        self.store.written.notify_one();
        // Even a change that failed may have got as far as its commit.
        let published = self.publish_roster(&mut writer);
        self.publish_faults(&writer);
        outcome.and_then(|outcome| published.map(|()| outcome))
    }

    /// Brings [`Self::faults`] up to date, and logs those that are new.
    pub(super) fn publish_faults(&self, writer: &Writer) {
        let (now, mut known) = (writer.faults(), lock(&self.store.faults));
        now.iter().filter(|fault| !known.contains(fault)).for_each(|fault| tracing::error!("{fault}"));
        *known = now;
    }

    pub(super) fn publish_roster(&self, writer: &mut Writer) -> Result<()> {
        let read = writer.reread();
        let roster = writer.roster();
        self.tell_core(|core| core.set_roster(roster));
        lock(&self.store.reader).follow(&writer.store);
        read
    }

    /// Returns once the door's recogniser has every change made so far.
    pub(super) fn refit(&self) -> Result<()> {
        let fitter = &mut *lock(&self.store.fitter);
        let Some(fit) = self.context.background.install(|| fitter.fit(&self.store.writer))? else { return Ok(()) };
        let mut writer = lock(&self.store.writer);
        let (recogniser, roster) = writer.adopt(fit);
        let for_door = recogniser.clone();
        self.tell_core(|core| {
            core.set_recogniser(for_door);
            core.set_roster(roster);
        });
        self.store.recogniser.send_replace(recogniser);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use gait_core::pipeline::{Pipeline, Settings};
    use gait_sim::{Person, Scene, Walker};
    use gait_store::{Actor, Origin, PackedWalk, StoredWalk};
    use jiff::Timestamp;

    use super::*;

    fn enrol(store: &mut Store, id: &str) -> Result<Subject> {
        let scene = Scene::new(1, [Walker::new(&Person::new(1), 0, 0)]);
        let walk = gait_sim::walks(&scene, &mut Pipeline::new(Settings::default(), Arc::default())).remove(0).walk;
        let walks = vec![StoredWalk::new(None), StoredWalk::new(None)];
        let fresh = walks.iter().map(|stored| (stored.uid.clone(), PackedWalk::new(&walk))).collect();
        let subject = Subject { walks, ..Subject::new(id.parse().unwrap(), Origin::Live) };
        store.change(Actor::Command, |change| change.put(&subject, &fresh, "enrolled")).map(|()| subject)
    }

    /// Makes a change, and says whether "ada" is admitted before the fit, whether one is due, and the same after it.
    fn publish(writer: &Mutex<Writer>, fitter: &mut Fitter, change: impl FnOnce(&mut Store)) -> [bool; 3] {
        let admits = || lock(writer).roster().admits("ada", Timestamp::now());
        change(&mut lock(writer).store);
        lock(writer).reread().unwrap();
        let (before, fit) = (admits(), fitter.fit(writer).unwrap());
        [before, fit.map(|fit| lock(writer).adopt(fit)).is_some(), admits()]
    }

    #[test]
    fn someone_new_under_an_old_id_waits_for_their_fit_and_disabling_takes_none() {
        let folder = tempfile::tempdir().unwrap();
        let config = StoreConfig { state_dir: folder.path().into(), ..StoreConfig::default() };
        let writer = Mutex::new(Writer::new(Store::open(&config).unwrap(), Params::default()));
        let (fitter, by) = (&mut Fitter::default(), Actor::Command);
        assert_eq!(publish(&writer, fitter, |store| drop(enrol(store, "ada").unwrap())), [false, true, true]);
        assert_eq!(publish(&writer, fitter, |store| drop(store.set_enabled(by, "ada", false).unwrap())), [false; 3]);
        assert_eq!(
            publish(&writer, fitter, |store| drop(store.set_enabled(by, "ada", true).unwrap())),
            [true, false, true]
        );
        let replace = |store: &mut Store| {
            store.erase(by, "ada").unwrap();
            store.change(by, |change| change.readmit("ada")).unwrap();
            enrol(store, "ada").unwrap();
        };
        assert_eq!(publish(&writer, fitter, replace), [false, true, true]);
    }
}
