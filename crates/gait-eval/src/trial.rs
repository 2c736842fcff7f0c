//! Probes against galleries.

use std::collections::HashMap;

use gait_core::admission::{self, Case, Claim, Entrant, GalleryState, Identity, Policy, Ruling, Standing, check_claim};
use gait_core::pipeline::Tie;
use gait_core::recognition::{Decision, Enrolled, Params, Question, Recogniser};
use rayon::prelude::*;

use super::measure::{Measured, MeasuredProbe};
use super::{Protocol, rates};

/// The share of strangers that the hindsight threshold lets in.
const FPIR: f64 = 0.01;
const MOST_GALLERIES: usize = 20;

/// One probe against one gallery. People are indices into the protocol's.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Trial {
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
    /// Whom the verdict identified or, at a door that requires a badge, whose badge the walk passed for.
    pub named: Option<usize>,
    /// Whether the door opens.
    pub admitted: bool,
    /// Whether they rank first, above the score that only [`FPIR`] of this gallery's strangers pass.
    pub detected: bool,
}

/// Runs one method's trials.
pub(crate) struct Bench<'a> {
    pub protocol: &'a Protocol,
    pub measured: &'a Measured,
    pub params: Params,
    pub policy: Policy,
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
        });
        let recogniser = Recogniser::fit(self.params, enrolled.collect());
        let people: HashMap<&str, usize> = gallery.iter().map(|&person| (id(person), person)).collect();
        let question = Question { candidates: gallery.len(), ..Question::default() };
        let trial = |probe: usize| {
            let person = self.protocol.probes[probe].person;
            let measured = self.measured.probes[probe].as_ref().ok();
            let decision = measured.map(|measured| recogniser.decide(&measured.samples[self.sample], question));
            let named = measured.zip(decision.as_ref()).and_then(|(measured, decision)| {
                if self.policy.badge.required {
                    self.badge_passed(probe, gallery, &recogniser, measured, decision)
                } else {
                    decision.subject().map(|id| people[id])
                }
            });
            let candidates = decision.iter().flat_map(|decision| &decision.candidates);
            let (own, others): (Vec<_>, Vec<_>) =
                candidates.map(|one| (people[one.subject.as_str()], one.score)).partition(|&(who, _)| who == person);
            let own = own.first().map(|&(_, score)| score);
            Trial {
                probe,
                person,
                known: people.contains_key(id(person)),
                acquired: measured.is_some(),
                own,
                rank: own.map(|own| rates::rank(own, others.iter().map(|&(_, score)| score))),
                others,
                named,
                admitted: measured.is_some_and(|measured| self.admits(measured, named.is_some())),
                detected: false,
            }
        };
        let mut trials: Vec<Trial> = (0..self.protocol.probes.len()).into_par_iter().map(trial).collect();
        mark_detected(&mut trials);
        trials
    }

    /// Whose badge a probe passes for. It is tried with one other subject's, taken in turn, and then with its own.
    fn badge_passed(
        &self,
        probe: usize,
        gallery: &[usize],
        recogniser: &Recogniser,
        measured: &MeasuredProbe,
        decision: &Decision,
    ) -> Option<usize> {
        let person = self.protocol.probes[probe].person;
        let others: Vec<_> = gallery.iter().copied().filter(|&other| other != person).collect();
        let borrowed = probe.checked_rem(others.len()).map(|turn| others[turn]);
        borrowed.into_iter().chain([person]).find(|&holder| {
            let (sample, id) = (&measured.samples[self.sample], &self.protocol.people[holder].id);
            check_claim(recogniser, sample, decision, id, false) == Claim::Verified
        })
    }

    /// A set says only who the probe is, so anyone with them counts as a stranger.
    fn admits(&self, measured: &MeasuredProbe, is_named: bool) -> bool {
        let claim = if self.policy.badge.required { Claim::Verified } else { Claim::NotRequired };
        let stranger = Entrant { identity: Identity::Unknown, claim, progress: measured.progress };
        let identity = if is_named { Identity::Subject(Standing::Active) } else { Identity::Unknown };
        let case = Case {
            walker: Entrant { identity, ..stranger },
            company: Vec::from_iter(measured.is_accompanied.then_some((stranger, Tie::Companion))),
            company_rule: self.policy.company,
            is_interrupted: false,
            gallery: GalleryState::Current,
            is_late: false,
            waited_s: 0.0,
            is_last_chance: true,
        };
        admission::decide(&case) == Ruling::Admit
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
pub(crate) fn open_sizes(people: usize, has_strangers: bool) -> Vec<usize> {
    let largest = if has_strangers { people } else { people / 2 };
    let round = (0..6).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_usize.pow(power)));
    round.take_while(|&size| size < largest).chain((largest > 0).then_some(largest)).collect()
}

/// Galleries of one size that share no one.
pub(crate) fn galleries(people: &[usize], size: usize) -> Vec<&[usize]> {
    people.chunks_exact(size).take(MOST_GALLERIES).collect()
}
