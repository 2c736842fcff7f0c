//! From stored walks to a recogniser. Nothing fitted is ever stored, so an erasure leaves no model behind.

use std::borrow::Borrow;
use std::collections::{HashMap, HashSet};
use std::ops::Deref;
use std::sync::Arc;

use gait_core::recognition::{Enrolled, Method, Params, Recogniser, Sample};
use rayon::prelude::*;

use super::{Error, PackedWalk, Result, Store, Subject, Uid};

/// Walks read from the store at a time: enough to keep the cores busy, and few enough to hold.
const BATCH: usize = 64;

/// The samples of stored walks, held so that a change to the gallery costs only its new walks. A clone shares them.
#[derive(Clone, Default)]
pub struct Samples {
    method: Method,
    by_walk: HashMap<Uid, Arc<Sample>>,
}

impl Samples {
    /// Comes to hold the samples of these subjects' walks, and no others. One that cannot be used is logged and left
    /// out, so that it does not shut the door on everyone. Gives the number that were new.
    ///
    /// `store` is taken for a moment at a time, and never while walks are measured, so it may lock one that others use.
    pub fn update<S: Deref<Target: Borrow<Store>>>(
        &mut self,
        store: impl Fn() -> S,
        subjects: &[Subject],
        method: Method,
    ) -> Result<usize> {
        let walks = recognised(subjects).flat_map(|subject| subject.walks.iter().map(move |walk| (subject, &walk.uid)));
        let wanted: HashSet<&Uid> = walks.clone().map(|(_, walk)| walk).collect();
        let same_method = std::mem::replace(&mut self.method, method) == method;
        self.by_walk.retain(|walk, _| same_method && wanted.contains(walk));
        let known = self.by_walk.len();

        let mut lacking: Vec<_> = walks.filter(|(_, walk)| !self.by_walk.contains_key(walk)).collect();
        for batch in lacking.chunks(BATCH) {
            let kept = (*store()).borrow().samples(batch.iter().map(|&(_, walk)| walk), method)?;
            kept.into_iter().for_each(|(walk, sample)| self.insert(walk, sample));
        }
        lacking.retain(|(_, walk)| !self.by_walk.contains_key(walk));
        for batch in lacking.chunks(BATCH) {
            let packed = read((*store()).borrow(), batch)?;
            let measured =
                packed.into_par_iter().filter_map(|(walk, packed)| measure(walk, packed, method).transpose());
            let measured = measured.collect::<Result<Vec<_>>>()?;
            (*store()).borrow().keep_samples(&measured, method);
            measured.into_iter().for_each(|(walk, sample)| self.insert(walk, sample));
        }
        Ok(self.by_walk.len() - known)
    }

    /// The samples of one subject's walks.
    pub fn of(&self, subject: &Subject) -> Vec<Sample> {
        subject.walks.iter().filter_map(|walk| self.get(&walk.uid).cloned()).collect()
    }

    /// Whether it has the sample of every walk of the subjects that [`Self::update`] was last given.
    pub fn is_complete(&self, subjects: &[Subject]) -> bool {
        self.by_walk.len() == recognised(subjects).map(|subject| subject.walks.len()).sum::<usize>()
    }

    pub(crate) fn get(&self, walk: &Uid) -> Option<&Sample> {
        self.by_walk.get(walk).map(Arc::as_ref)
    }

    pub(crate) fn insert(&mut self, walk: Uid, sample: Sample) {
        self.by_walk.insert(walk, Arc::new(sample));
    }

    /// Fits the subjects that [`Self::update`] was last given.
    pub fn fit(&self, subjects: &[Subject], params: Params) -> Recogniser {
        let enrolled = |subject: &Subject| Enrolled { id: subject.id.to_string(), samples: self.of(subject) };
        Recogniser::fit(params, recognised(subjects).map(enrolled).collect())
    }
}

/// The subjects that a recogniser is fitted to.
pub fn recognised(subjects: &[Subject]) -> impl Iterator<Item = &Subject> + Clone {
    subjects.iter().filter(|subject| subject.retired.is_none())
}

/// Leaves out any walk that has been taken from its subject since they were read.
fn read<'a>(store: &Store, walks: &[(&Subject, &'a Uid)]) -> Result<Vec<(&'a Uid, Result<PackedWalk>)>> {
    let mut found = Vec::new();
    for &(subject, walk) in walks {
        let packed = store.walk(subject, walk);
        let is_listed = |subject: Subject| subject.walks.iter().any(|listed| listed.uid == *walk);
        if packed.is_ok() || store.find(&subject.id)?.is_some_and(is_listed) {
            found.push((walk, packed));
        }
    }
    Ok(found)
}

fn measure(walk: &Uid, packed: Result<PackedWalk>, method: Method) -> Result<Option<(Uid, Sample)>> {
    match packed.and_then(|packed| packed.unpack()).map(|walk| Sample::of(&walk, method)) {
        Ok(Ok(sample)) => return Ok(Some((walk.clone(), sample))),
        Ok(Err(reason)) => tracing::warn!("the stored walk {walk} is not used: {reason}"),
        Err(Error::Damaged(_)) => tracing::error!("the stored walk {walk} is damaged; run `gaitd check`"),
        Err(other) => return Err(other),
    }
    Ok(None)
}

impl Store {
    /// Measures the walks that have not been, so that the next start or replay is quick.
    pub fn measure(&self, method: Method) -> Result<()> {
        Samples::default().update(|| self, &self.subjects()?, method).map(drop)
    }

    /// A recogniser for the stored gallery.
    pub fn recogniser(&self, params: Params) -> Result<Recogniser> {
        let (subjects, mut samples) = (self.subjects()?, Samples::default());
        samples.update(|| self, &subjects, params.method)?;
        Ok(samples.fit(&subjects, params))
    }
}
