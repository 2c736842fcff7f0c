//! The probes that went worst, with pictures.

use std::collections::HashSet;

use rayon::prelude::*;

use super::measure::{enrolment_walks, probe_walk};
use super::trial::Trial;
use super::{Evaluation, MethodResults};
use crate::DoorSetup;
use crate::picture::{self, Canvas, Snapshots};

/// No kind of failure may crowd out the others.
const MOST_OF_A_KIND: usize = 3;
const MOST_CASES: usize = 9;

/// What went wrong, the gravest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mishap {
    StrangerIn,
    WrongName,
    Outranked,
    NotAcquired,
    Rejected,
    /// Nothing did, but it came nearest.
    Narrow,
}

pub(crate) struct WorstCase<'a> {
    pub mishap: Mishap,
    pub trial: &'a Trial,
    pub walker: Canvas,
    /// Energy volumes with their captions: the probe's, their own enrolment's and the rival's.
    pub volumes: Vec<(String, Canvas)>,
}

impl Trial {
    /// The other person who was named, or else who scored best.
    pub fn rival(&self) -> Option<usize> {
        self.named.filter(|&named| named != self.person).or(self.others.first().map(|&(person, _)| person))
    }

    /// How far the right person is ahead of the best other.
    fn margin(&self) -> f32 {
        self.own.unwrap_or(0.0) - self.others.first().map_or(0.0, |&(_, score)| score)
    }
}

fn choose(MethodResults { closed, open, .. }: &MethodResults) -> Vec<(Mishap, &Trial)> {
    type Test = fn(&Trial) -> bool;
    let kinds: [(Mishap, &[Trial], Test); 6] = [
        (Mishap::StrangerIn, open, |trial| !trial.known && trial.named.is_some()),
        (Mishap::WrongName, open, |trial| trial.known && trial.named.is_some_and(|named| named != trial.person)),
        (Mishap::Outranked, closed, |trial| trial.rank > Some(1)),
        (Mishap::NotAcquired, closed, |trial| !trial.acquired),
        (Mishap::Rejected, open, |trial| trial.own.is_some() && trial.named.is_none()),
        (Mishap::Narrow, closed, |trial| trial.rank == Some(1)),
    ];
    let (mut cases, mut shown) = (Vec::new(), HashSet::new());
    for (mishap, trials, test) in kinds {
        let mut found: Vec<&Trial> = trials.iter().filter(|trial| test(trial)).collect();
        found.sort_by(|a, b| a.margin().total_cmp(&b.margin()));
        let room = if mishap == Mishap::Narrow { MOST_OF_A_KIND.saturating_sub(cases.len()) } else { MOST_OF_A_KIND };
        cases.extend(
            found.into_iter().filter(|trial| shown.insert(trial.probe)).take(room).map(|trial| (mishap, trial)),
        );
    }
    cases.truncate(MOST_CASES);
    cases
}

impl Evaluation {
    /// The walks were let go once measured, so these few are read again.
    pub(crate) fn worst_cases<'a>(&self, results: &'a MethodResults, door: &DoorSetup) -> Vec<WorstCase<'a>> {
        let enrolment = |person: usize| {
            let person = &self.protocol.people[person];
            let walks = person.gallery.iter().find_map(|path| enrolment_walks(path, door).ok())?;
            Some((format!("{} enrolled", person.id), picture::gev_thumbnail(walks.first()?)?))
        };
        let case = |(mishap, trial): (Mishap, &'a Trial)| {
            let mut snapshots = Snapshots::default();
            let walked = probe_walk(&self.protocol.probes[trial.probe].path, door, Some(&mut snapshots)).ok();
            let passage = walked.map(|(walked, _)| walked);
            let walker = passage
                .as_ref()
                .map_or_else(|| snapshots.overview(), |one| snapshots.walker(one.visit.track, one.start_s))
                .thumbnail();
            let probe = passage.and_then(|passage| Some(("this walk".into(), picture::gev_thumbnail(&passage.walk)?)));
            let compared = [trial.own.map(|_| trial.person), trial.rival()].into_iter().flatten().filter_map(enrolment);
            WorstCase { mishap, trial, walker, volumes: probe.into_iter().chain(compared).collect() }
        };
        choose(results).into_par_iter().map(case).collect()
    }
}
