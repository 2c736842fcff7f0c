//! Probes against galleries.

use std::collections::HashMap;

use rayon::prelude::*;

use super::measure::Measured;
use super::{Protocol, rates};
use crate::recognition::{Enrolled, Params, Question, Recogniser};

/// The share of strangers that the hindsight threshold lets in.
const FPIR: f64 = 0.01;
const MOST_GALLERIES: usize = 20;

/// One probe against one gallery. People are indices into the protocol's.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Trial {
    pub probe: usize,
    pub person: usize,
    /// Whether the gallery was meant to hold this person, even if their enrolment failed.
    pub known: bool,
    pub acquired: bool,
    /// The score against their own enrolment.
    pub own: Option<f32>,
    /// The scores against other people, best first.
    pub others: Vec<(usize, f32)>,
    pub rank: Option<usize>,
    /// Whom the verdict identified.
    pub named: Option<usize>,
    /// Whether they rank first, above the score that only [`FPIR`] of this gallery's strangers pass.
    pub detected: bool,
}

/// Runs one method's trials.
pub(super) struct Bench<'a> {
    pub protocol: &'a Protocol,
    pub measured: &'a Measured,
    pub params: Params,
    /// Which of each walk's samples is this method's.
    pub sample: usize,
}

impl Bench<'_> {
    /// Every probe against a gallery of these people.
    pub fn run(&self, gallery: &[usize]) -> Vec<Trial> {
        let id = |person: usize| self.protocol.people[person].id.as_str();
        let enrolled = gallery.iter().map(|&person| Enrolled {
            id: id(person).into(),
            samples: self.measured.enrolments[person].iter().map(|walk| walk[self.sample].clone()).collect(),
            may_enter: true,
        });
        let recogniser = Recogniser::fit(self.params, enrolled.collect());
        let people: HashMap<&str, usize> = gallery.iter().map(|&person| (id(person), person)).collect();
        let question = Question { candidates: gallery.len(), ..Question::default() };
        let trial = |probe: usize| {
            let person = self.protocol.probes[probe].person;
            let samples = self.measured.probes[probe].as_ref().ok();
            let decision = samples.map(|samples| recogniser.decide(&samples[self.sample], question));
            let candidates = decision.iter().flat_map(|decision| &decision.candidates);
            let (own, others): (Vec<_>, Vec<_>) =
                candidates.map(|one| (people[one.subject.as_str()], one.score)).partition(|&(who, _)| who == person);
            let own = own.first().map(|&(_, score)| score);
            Trial {
                probe,
                person,
                known: people.contains_key(id(person)),
                acquired: samples.is_some(),
                own,
                rank: own.map(|own| rates::rank(own, others.iter().map(|&(_, score)| score))),
                others,
                named: decision.and_then(|decision| decision.outcome.ok()).map(|found| people[found.id.as_str()]),
                detected: false,
            }
        };
        let mut trials: Vec<Trial> = (0..self.protocol.probes.len()).into_par_iter().map(trial).collect();
        mark_detected(&mut trials);
        trials
    }

    /// Every probe against each of these galleries, keeping only the best of the other people's scores.
    pub fn run_each(&self, galleries: &[&[usize]]) -> Vec<Trial> {
        let trials = galleries.par_iter().flat_map_iter(|gallery| self.run(gallery));
        trials.map(|trial| Trial { others: trial.others.first().into_iter().copied().collect(), ..trial }).collect()
    }
}

fn mark_detected(trials: &mut [Trial]) {
    let best = |trial: &Trial| trial.others.first().map_or(f32::NEG_INFINITY, |&(_, score)| score);
    let mut strangers: Vec<f32> = trials.iter().filter(|trial| !trial.known).map(best).collect();
    strangers.sort_by(|a, b| b.total_cmp(a));
    let Some(&bar) = strangers.get((FPIR * strangers.len() as f64) as usize) else { return };
    for trial in trials {
        trial.detected = trial.rank == Some(1) && trial.own > Some(bar);
    }
}

/// The sizes of gallery that leave some of the `people` as strangers. The last is the one that headline figures use.
pub(super) fn open_sizes(people: usize, has_strangers: bool) -> Vec<usize> {
    let largest = if has_strangers { people } else { people / 2 };
    let round = (0..6).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_usize.pow(power)));
    round.take_while(|&size| size < largest).chain((largest > 0).then_some(largest)).collect()
}

/// Galleries of one size that share no one.
pub(super) fn galleries(people: &[usize], size: usize) -> Vec<&[usize]> {
    people.chunks_exact(size).take(MOST_GALLERIES).collect()
}
