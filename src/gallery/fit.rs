//! From stored walks to a recogniser. Nothing fitted is ever stored, so an erasure leaves no model behind.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use rayon::prelude::*;

use super::enrol::{Plan, Progress, Report, Stock};
use super::{Error, Result, Standing, Store, Subject, Uid};
use crate::config::Config;
use crate::recognition::{Enrolled, Method, Params, Recogniser, Sample};

/// Walks read from the store at a time: enough to keep the cores busy, and few enough to hold.
const BATCH: usize = 64;

/// The samples of stored walks, kept so that a change to the gallery costs only its new walks.
#[derive(Default)]
pub struct Samples {
    method: Method,
    by_walk: HashMap<Uid, Sample>,
}

impl Samples {
    /// Comes to hold the samples of these subjects' walks, and no others. One that cannot be used is logged and left
    /// out, so that it does not shut the door on everyone. Gives the number that were new.
    pub fn update(&mut self, store: &Store, subjects: &[Subject], method: Method) -> Result<usize> {
        let recognised = subjects.iter().filter(|subject| subject.retired.is_none());
        let walks = recognised.flat_map(|subject| subject.walks.iter().map(move |walk| (subject, &walk.uid)));
        let wanted: HashSet<&Uid> = walks.clone().map(|(_, walk)| walk).collect();
        let same_method = std::mem::replace(&mut self.method, method) == method;
        self.by_walk.retain(|walk, _| same_method && wanted.contains(walk));

        let lacking: Vec<_> = walks.filter(|(_, walk)| !self.by_walk.contains_key(walk)).collect();
        let known = self.by_walk.len();
        for batch in lacking.chunks(BATCH) {
            let packed: Vec<_> = batch.iter().map(|(subject, walk)| store.walk(subject, walk)).collect();
            let samples: Vec<_> =
                packed.into_par_iter().map(|packed| Ok(Sample::of(&packed?.unpack()?, method))).collect();
            for ((_, walk), sample) in batch.iter().zip(samples) {
                match sample {
                    Ok(Ok(sample)) => drop(self.by_walk.insert((*walk).clone(), sample)),
                    Ok(Err(reason)) => tracing::warn!("the stored walk {walk} is not used: {reason}"),
                    Err(Error::Damaged(_)) => tracing::error!("the stored walk {walk} is damaged; run `gaitd check`"),
                    Err(other) => return Err(other),
                }
            }
        }
        Ok(self.by_walk.len() - known)
    }

    /// The samples of one subject's walks.
    pub fn of(&self, subject: &Subject) -> Vec<Sample> {
        subject.walks.iter().filter_map(|walk| self.by_walk.get(&walk.uid).cloned()).collect()
    }

    /// Fits the subjects that [`Self::update`] was last given.
    pub fn fit(&self, subjects: &[Subject], params: Params) -> Recogniser {
        fit(subjects, params, |walk| self.by_walk.get(walk).cloned())
    }
}

fn fit(subjects: &[Subject], params: Params, mut sample: impl FnMut(&Uid) -> Option<Sample>) -> Recogniser {
    let now = Timestamp::now();
    let enrolled = subjects.iter().filter(|subject| subject.retired.is_none()).map(|subject| Enrolled {
        id: subject.id.to_string(),
        samples: subject.walks.iter().filter_map(|walk| sample(&walk.uid)).collect(),
        may_enter: subject.standing(now) == Standing::Active,
    });
    Recogniser::fit(params, enrolled.collect())
}

/// A recogniser for the stored gallery plus the config's subjects. It writes and creates nothing.
pub fn preview(config: &Config, progress: Progress) -> Result<(Recogniser, Report)> {
    let mut stored = Samples::default();
    let stock = match Store::read_only(config)? {
        Some(store) => {
            let stock = Stock::take(&store, config)?;
            stored.update(&store, &stock.in_play(config), config.recognition.method)?;
            stock
        }
        None => Stock::default(),
    };
    let (subjects, mut fresh, report) = Plan::overlay(config, stock, progress);
    let recogniser =
        fit(&subjects, config.recognition, |walk| fresh.remove(walk).or_else(|| stored.by_walk.remove(walk)));
    Ok((recogniser, report))
}

impl Store {
    /// Makes the store agree with the config's subjects, as one change.
    pub fn apply(&mut self, config: &Config, progress: Progress) -> Result<Report> {
        Plan::new(config, Stock::take(self, config)?, progress).commit(self)
    }

    /// A recogniser for the stored gallery.
    pub fn recogniser(&self, params: Params) -> Result<Recogniser> {
        let (subjects, mut samples) = (self.subjects()?, Samples::default());
        samples.update(self, &subjects, params.method)?;
        Ok(fit(&subjects, params, |walk| samples.by_walk.remove(walk)))
    }
}
