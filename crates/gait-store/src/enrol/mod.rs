//! Enrolment from a config: working out what its `[[subject]]` entries change, and then changing it.

mod draft;
mod fingerprint;
mod impact;
mod report;
mod screen;

use std::borrow::Borrow;
use std::collections::{HashMap, HashSet};
use std::ops::Deref;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use gait_core::Label;
use gait_core::recognition::Sample;
use gait_core::recognition::screening::Finding;
use gait_core::walker::Walk;
use gait_source::playback::walks_in;
pub use impact::Impact;
use rayon::prelude::*;
pub use report::{Cause, Note, Outcome, Report, Severity, SubjectReport};

use self::draft::{Draft, FoundRecordings, Intake};
use super::{Actor, Error, Origin, PackedWalk, Restriction, Result, Samples, Store, StoredWalk, Subject};
use crate::{Entry, StoreConfig};

/// Told how many recordings have been processed, and of how many. It may be called from any thread.
pub type OnProgress<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// What a store holds that bears on a config. Taking it is quick, so the store is free while recordings are processed.
#[derive(Default)]
pub struct Stock {
    subjects: HashMap<Label, Subject>,
    erased: Vec<Label>,
    damaged: Vec<Label>,
    /// A door that has yet to hear from its site cannot know which ids are taken or erased.
    awaits_site: bool,
}

impl Stock {
    /// Reads the store.
    pub fn take(store: &Store, config: &StoreConfig) -> Result<Self> {
        let mut subjects: HashMap<_, _> = store.subjects()?.into_iter().map(|s| (s.id.clone(), s)).collect();
        let mut erased = Vec::new();
        let mut damaged = Vec::new();
        for entry in config.subjects.iter().filter(|entry| !subjects.contains_key(&entry.id)) {
            if store.is_erased(&entry.id)? {
                erased.push(entry.id.clone());
            } else if store.is_damaged(&entry.id)? {
                damaged.push(entry.id.clone());
            }
        }
        let membership = store.membership()?;
        let mut awaits_site = membership.as_ref().map_or(config.is_at_site, |membership| membership.age.is_none());
        // Under a new name, the folder is a copy of another door's, whose people this config must not retire.
        if let Some(joined) = membership.filter(|joined| config.door.as_ref().is_some_and(|door| *door != joined.door))
        {
            awaits_site = true;
            for subject in subjects.values_mut().filter(|subject| matches!(subject.origin, Origin::Config { .. })) {
                subject.origin = Origin::Door { name: joined.door.to_string() };
            }
        }
        Ok(Self { subjects, erased, damaged, awaits_site })
    }

    /// The stored subjects, with those that the config lists again out of retirement.
    pub(super) fn in_play(&self, config: &StoreConfig) -> Vec<Subject> {
        let mut subjects = self.subjects.clone();
        for entry in &config.subjects {
            subjects.entry(entry.id.clone()).and_modify(|subject| subject.retired = None);
        }
        subjects.into_values().collect()
    }
}

/// The changes that a config calls for, with their recordings processed. `W` is what is kept of each new walk,
/// besides its sample.
pub struct Plan<W = PackedWalk> {
    drafts: Vec<Draft<W>>,
}

impl Plan {
    /// Processes the config's new and changed recordings, in parallel, and screens their walks.
    ///
    /// Screening needs the samples of the stored walks. Those that `samples` lacks are read as by [`Samples::update`].
    pub fn new<S: Deref<Target: Borrow<Store>>>(
        config: &StoreConfig,
        mut stock: Stock,
        mut samples: Samples,
        store: impl Fn() -> S,
        progress: OnProgress,
    ) -> Result<Self> {
        let listed: HashSet<_> = config.subjects.iter().map(|entry| &entry.id).collect();
        let is_dropped = |id: &Label, subject: &mut Subject| !listed.contains(id) && subject.origin.is_of(config);
        let mut dropped: Vec<_> = stock.subjects.extract_if(is_dropped).map(|(_, subject)| subject).collect();
        dropped.sort_by(|a, b| a.id.cmp(&b.id));

        let keep = |walk: &Walk, sample| (PackedWalk::new(walk), sample);
        let load = || {
            samples.update(store, &stock.in_play(config), config.recognition.method)?;
            Ok(samples)
        };
        let mut plan = Self::of_entries(config, &stock, progress, |subject| subject.origin.is_of(config), keep, load)?;
        plan.drafts.extend(dropped.into_iter().map(Draft::retired));
        Ok(plan)
    }

    /// Makes the changes, as one. Whatever was done to a subject since the stock was taken stands.
    pub fn commit(self, store: &mut Store, config: &StoreConfig) -> Result<Report> {
        let mut samples = Vec::new();
        let subjects = store.change(Actor::Config, |change| {
            let commit = |Draft { before, after, fresh, mut report }| {
                let Some(mut after) = after.filter(|after| Some(after) != before.as_ref()) else { return Ok(report) };
                let now = change.find(&after.id)?;
                after.suspended = now.as_ref().is_some_and(|now| now.suspended);
                let mut expected = before.map(|before| Subject { suspended: after.suspended, ..before });
                if let (Some(expected), Some(now)) = (&mut expected, &now) {
                    follow_learning(expected, &mut after, now);
                }
                if now != expected || change.is_erased(&after.id)? {
                    report = SubjectReport::new(&after.id, Outcome::Refused, now.as_ref());
                    report.note(Cause::ChangedMeanwhile, Cause::ChangedMeanwhile);
                } else {
                    let mut walks = HashMap::new();
                    for (uid, (walk, sample)) in fresh {
                        walks.insert(uid.clone(), walk);
                        samples.push((uid, sample));
                    }
                    change.put(&after, &walks, &report.outcome.to_string())?;
                }
                Ok::<_, Error>(report)
            };
            let subjects = self.drafts.into_iter().map(commit).collect::<Result<_>>()?;
            let mut restrictions = Vec::new();
            for entry in &config.subjects {
                if let Some(restriction) = Restriction::of(config, entry)
                    && change.find(&entry.id)?.is_none_or(|subject| subject.origin != Origin::of(config))
                {
                    restrictions.push((&*entry.id, restriction));
                }
            }
            change.set_restrictions(config, restrictions)?;
            change.follow_retention(config)?;
            Ok(subjects)
        })?;
        store.keep_samples(&samples, config.recognition.method);
        Ok(Report { subjects })
    }
}

/// Brings a draft up to date with the walks that a door has learnt or replaced since the stock was taken, so that
/// learning never makes a config fail. `expected` is the subject as they were then.
fn follow_learning(expected: &mut Subject, after: &mut Subject, now: &Subject) {
    if !expected.enrolled_walks().eq(now.enrolled_walks()) {
        return;
    }
    // A walk that was learnt meanwhile has been checked only against the walks that the operator had then.
    let keeps_enrolled = expected.enrolled_walks().all(|walk| after.walks.contains(walk));
    let stays = |walk: &&StoredWalk| keeps_enrolled || after.walks.contains(walk);
    after.walks = after.enrolled_walks().chain(now.learnt_walks().filter(stays)).cloned().collect();
    expected.walks.clone_from(&now.walks);
}

impl Plan<()> {
    /// The gallery as it would be with the config's entries laid over it, whoever owns them, and no one retired, in
    /// order of id. `samples` has those of the stored walks, and gains those of the new ones.
    pub(super) fn overlay(
        config: &StoreConfig,
        stock: Stock,
        samples: &mut Samples,
        progress: OnProgress,
    ) -> Result<(Vec<Subject>, Report)> {
        let mut stock = Stock { awaits_site: false, ..stock };
        for subject in stock.subjects.values_mut() {
            subject.restrictions.retain(|restriction| !restriction.is_of(config));
        }
        let load = || Ok(samples.clone());
        let plan = Self::of_entries(config, &stock, progress, |_| true, |_, sample| ((), sample), load)?;
        let mut report = Report::default();
        for draft in plan.drafts {
            stock.subjects.extend(draft.after.map(|subject| (subject.id.clone(), subject)));
            draft.fresh.into_iter().for_each(|(walk, ((), sample))| samples.insert(walk, sample));
            report.subjects.push(draft.report);
        }
        let mut subjects: Vec<_> = stock.subjects.into_values().collect();
        subjects.sort_by(|a, b| a.id.cmp(&b.id));
        Ok((subjects, report))
    }
}

impl<W: Send> Plan<W> {
    /// A draft for each entry. `load` gives the samples of the stored walks, and is called only if they are needed.
    fn of_entries(
        config: &StoreConfig,
        stock: &Stock,
        progress: OnProgress,
        may_change: impl Fn(&Subject) -> bool + Sync,
        keep: fn(&Walk, Sample) -> (W, Sample),
        load: impl FnOnce() -> Result<Samples>,
    ) -> Result<Self> {
        let mut entries = take_in(config, stock, progress, may_change, keep);
        let mut intakes: Vec<_> = entries.iter_mut().flatten().collect();
        let mut screened = None;
        if screen::is_needed(&intakes) {
            let samples = load()?;
            let taken: HashSet<_> = intakes.iter().map(|intake| intake.id()).collect();
            let is_other = |subject: &&Subject| subject.retired.is_none() && !taken.contains(&*subject.id);
            let others: Vec<_> = stock.subjects.values().filter(is_other).collect();
            screened = Some((screen::screen(&mut intakes, &others, &samples, config.recognition), samples));
        }
        let drafts = entries.into_par_iter().map(|entry| match entry {
            Err(report) => Draft::untouched(report, None),
            Ok(intake) => {
                let mut draft = Draft::new(intake, Origin::of(config));
                if let Some((screening, samples)) = &screened {
                    screen::drop_orphaned_learnt(&mut draft, screening, samples);
                }
                draft
            }
        });
        Ok(Self { drafts: drafts.collect() })
    }
}

/// Processes the unseen recordings of each entry, or else reports why the entry has no effect.
fn take_in<'a, W: Send>(
    config: &'a StoreConfig,
    stock: &Stock,
    progress: OnProgress,
    may_change: impl Fn(&Subject) -> bool + Sync,
    keep: fn(&Walk, Sample) -> (W, Sample),
) -> Vec<Result<Intake<'a, W>, SubjectReport>> {
    let list = |entry: &'a Entry| {
        let stored = stock.subjects.get(&entry.id);
        obstacle(entry, stored, stock, &may_change).map_or(Ok(()), Err)?;
        let listing = FoundRecordings::new(config, entry);
        Ok((listing.unseen(stored), listing, stored))
    };
    let listed: Vec<Result<_, SubjectReport>> = config.subjects.par_iter().map(list).collect();

    let (done, total) = (AtomicUsize::new(0), listed.iter().flatten().map(|(unseen, ..)| unseen.len()).sum());
    progress(0, total);
    let intakes = listed.into_par_iter().map(|listed| {
        let (unseen, listing, stored) = listed?;
        let processed = unseen.into_par_iter().map(|footage| {
            let walks = walks_in(&listing.path(&footage), &config.pipeline, config.recognition, keep);
            progress(done.fetch_add(1, Ordering::Relaxed) + 1, total);
            (footage, walks)
        });
        let processed = processed.collect();
        Ok(Intake { listing, stored: stored.cloned(), processed, finding: Finding::default() })
    });
    intakes.collect()
}

/// Why an entry has no effect, if it has none.
fn obstacle(
    entry: &Entry,
    stored: Option<&Subject>,
    stock: &Stock,
    may_change: impl Fn(&Subject) -> bool,
) -> Option<SubjectReport> {
    let (outcome, cause, text) = match stored {
        None if stock.erased.contains(&entry.id) => {
            let text = "was erased, so this entry is ignored; remove it and its recordings, or enrol them afresh \
                        with `gaitd enroll --readmit ID`";
            (Outcome::Erased, Cause::Erased, text.to_owned())
        }
        None if stock.damaged.contains(&entry.id) => {
            let text = "has a damaged record, and is not recognised; run `gaitd restore`, or else `gaitd repair`";
            (Outcome::Refused, Cause::Damaged, text.to_owned())
        }
        None if stock.awaits_site => {
            let text = "is enrolled once the daemon has caught up with the site, which may have them already";
            (Outcome::Refused, Cause::AwaitingSite, text.to_owned())
        }
        Some(stored) if !may_change(stored) && entry.only_restricts() => {
            let text = format!("belongs to {}, so this entry holds at this door only", stored.origin);
            (Outcome::Restricted, Cause::Restricted, text)
        }
        Some(stored) if !may_change(stored) => {
            let remedy = match stored.origin {
                Origin::Config { .. } => "change it there, or delete that file to hand its subjects to this one",
                Origin::Live | Origin::Door { .. } => "remove the entry, or give it another id",
            };
            let text = format!(
                "belongs to {}, so only `enabled = false` and `expires` count in this entry; {remedy}",
                stored.origin
            );
            (if entry.restricts() { Outcome::Restricted } else { Outcome::Refused }, Cause::Foreign, text)
        }
        _ => return None,
    };
    let mut report = SubjectReport::new(&entry.id, outcome, stored);
    report.note(cause, text);
    Some(report)
}

/// Bars subjects as a config will once it is stored. It lets no one in.
pub fn anticipate(subjects: &mut [Subject], config: &StoreConfig) {
    let entries: HashMap<_, _> = config.subjects.iter().map(|entry| (&entry.id, entry)).collect();
    for subject in subjects {
        match entries.get(&subject.id) {
            Some(entry) => subject.restrictions.extend(Restriction::of(config, entry)),
            None if subject.origin.is_of(config) => subject.follow(None),
            None => {}
        }
    }
}

impl Restriction {
    fn of(config: &StoreConfig, entry: &Entry) -> Option<Self> {
        let file = || config.path.to_string_lossy().into_owned();
        entry.restricts().then(|| Self { config: file(), enabled: entry.enabled, expires: entry.expires })
    }

    pub(super) fn is_of(&self, config: &StoreConfig) -> bool {
        answers_for(config, &self.config)
    }
}

impl Origin {
    fn of(config: &StoreConfig) -> Self {
        Self::Config { path: config.path.to_string_lossy().into_owned() }
    }

    pub(super) fn is_of(&self, config: &StoreConfig) -> bool {
        matches!(self, Self::Config { path } if answers_for(config, path))
    }
}

/// Whether this is the config at `path`. A config also inherits from one that is gone, so that after it has been moved or
/// restored elsewhere, taking someone out of it still retires them.
fn answers_for(config: &StoreConfig, path: &str) -> bool {
    path == config.path.to_string_lossy()
        || match Path::new(path).canonicalize() {
            Ok(file) => config.path.canonicalize().is_ok_and(|ours| ours == file),
            Err(error) => error.kind() == std::io::ErrorKind::NotFound,
        }
}

impl Store {
    /// Makes the store agree with the config's subjects, as one change.
    pub fn apply(&mut self, config: &StoreConfig, progress: OnProgress) -> Result<Report> {
        let plan = Plan::new(config, Stock::take(self, config)?, Samples::default(), || &*self, progress)?;
        plan.commit(self, config)
    }
}
