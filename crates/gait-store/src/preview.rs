//! A gallery in memory: the stored one with a config laid over it, as a replay uses it.

use std::collections::HashMap;
use std::sync::Arc;

use gait_core::admission::LonePassage;
use gait_core::recognition::{Recogniser, Sample};
use jiff::{SignedDuration, Timestamp};

use crate::clock::shifted;
use crate::{OnProgress, Plan, Report, Result, Roster, Samples, Standing, Stock, Store, StoreConfig, Subject};

/// Whom a door would recognise and admit.
#[derive(Default)]
pub struct Preview {
    /// Who is recognised.
    pub recogniser: Arc<Recogniser>,
    /// Who may enter.
    pub roster: Roster,
    /// The time by which that door would judge an expiry.
    pub now: Timestamp,
    /// In order of id.
    subjects: Vec<Subject>,
    samples: Samples,
    /// How many visits of each subject have been [learnt from](Self::learn).
    visits: HashMap<String, i64>,
}

/// The stored gallery plus the config's subjects. It writes and creates nothing.
pub fn preview(config: &StoreConfig, progress: OnProgress) -> Result<(Preview, Report)> {
    let mut samples = Samples::default();
    let mut now = Timestamp::now();
    let stock = match Store::read_only(config)? {
        Some(store) => {
            now = store.time()?.for_admission();
            let stock = Stock::take(&store, config)?;
            samples.update(|| &store, &stock.in_play(config), config.recognition.method)?;
            stock
        }
        None => Stock::default(),
    };
    let (subjects, report) = Plan::overlay(config, stock, &mut samples, progress)?;
    let recogniser = Arc::new(samples.fit(&subjects, config.recognition));
    let roster = Roster::new(&subjects);
    Ok((Preview { recogniser, roster, now, subjects, samples, visits: HashMap::new() }, report))
}

impl Preview {
    /// The samples of one subject's walks. An id that is no one's has none.
    pub fn samples_of(&self, id: &str) -> Vec<Sample> {
        self.place_of(id).map(|place| self.samples.of(&self.subjects[place])).unwrap_or_default()
    }

    /// Learns from the passages of one recording as a daemon would, taking it to be a day after each subject's last.
    pub fn learn(&mut self, mut passages: Vec<LonePassage>) {
        passages.retain(|passage| self.roster.standing(&passage.subject, self.now) == Standing::Active);
        passages.sort_by(|a, b| a.subject.cmp(&b.subject));
        let mut has_learnt = false;
        for visit in passages.chunk_by(|a, b| a.subject == b.subject) {
            let day = self.visits.entry(visit[0].subject.clone()).or_default();
            *day += 1;
            let time = shifted(self.now, SignedDuration::from_hours(24 * *day));
            for passage in visit {
                has_learnt |= self.learn_one(passage, time).is_some();
            }
        }
        if has_learnt {
            self.recogniser = Arc::new(self.samples.fit(&self.subjects, self.recogniser.params()));
        }
    }

    fn learn_one(&mut self, passage: &LonePassage, time: Timestamp) -> Option<()> {
        let place = self.place_of(&passage.subject)?;
        let (after, uid) = self.subjects[place].having_learnt(passage, &self.samples, &self.recogniser, time)?;
        self.subjects[place] = after;
        self.samples.insert(uid, passage.sample.clone());
        Some(())
    }

    fn place_of(&self, id: &str) -> Option<usize> {
        self.subjects.binary_search_by(|subject| (*subject.id).cmp(id)).ok()
    }
}
