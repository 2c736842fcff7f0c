//! Screening the entries of a config, whose walks may be from any days.
//!
//! No walk is judged by a model that was fitted on it as that person's. Such a model learns the very difference that is
//! in question as one that people show between walks, and then finds a quarter of strangers' walks in order.

use std::collections::HashMap;

use rayon::prelude::*;

use super::agreement::{self, Bars};
use super::{Doubt, Offer, OfferEvidence, Rival, SAME_WALKER, compare, likeliest_other, needed_against_all};
use crate::recognition::{Enrolled, Params, Recogniser, Sample};

/// No one is watching when a config is applied, so a listed walk gets little benefit of the doubt. About one stranger in
/// a hundred scores more, and about as few of a person's own other days score less.
const LISTED: f32 = -1.0;
/// The share of newcomers who may be refused as someone enrolled already, though they are not.
const FALSE_DOUBLE_RATE: f64 = 1e-3;
/// The same for being taken for another newcomer. It is lower, since both are refused.
const FALSE_PAIR_RATE: f64 = 1e-4;
/// A newcomer is reported as a look-alike once the odds favour one person by this much, in the logarithm, even allowing
/// for the number of subjects. The door's threshold may be far higher, since two ids for one person raise it.
const LOOK_ALIKE: f32 = 2.0;
/// So many people show what is usual at a site, for judging whether walks agree.
const MOST_TYPICAL: usize = 200;

/// Someone whom the door will recognise once a config is applied.
#[derive(Debug, Clone)]
pub struct Listed<'a> {
    /// Their walks. None are offered if nothing changes for them.
    pub offer: Offer<'a>,
    /// Whether the door does not recognise them by their trusted walks now.
    pub is_new: bool,
}

/// What is found about one of them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Finding {
    /// For each offered walk, why it is left out, if it is.
    pub doubts: Vec<Option<Doubt>>,
    /// Another id under which the same person is enrolled or listed.
    pub double: Option<String>,
    /// Another subject whom they walk like, though they may well be two people.
    pub look_alike: Option<String>,
}

/// Judges whether walks are by one person, by what is usual at a site.
pub struct Screening {
    typical: Recogniser,
}

impl Screening {
    /// Fits the trusted walks of some of `people`, or one walk of those who have none.
    pub fn new(params: Params, people: &[Listed]) -> Self {
        let typical = people.iter().take(MOST_TYPICAL).map(|Listed { offer, .. }| (offer.id, offer.typical_walks()));
        Self { typical: fit(params, typical) }
    }

    /// A finding for each of `people`. It fits them once, and takes one pass over them for each walk in question.
    pub fn findings(&self, people: &[Listed]) -> Vec<Finding> {
        let mut findings: Vec<_> = people.par_iter().map(|person| self.check_agreement(&person.offer)).collect();
        let settled = people.iter().filter(|person| !person.is_new);
        let settled = fit(self.typical.params(), settled.map(|Listed { offer, .. }| (offer.id, offer.trusted.clone())));
        let new = people.iter().zip(&findings).filter(|(person, _)| person.is_new);
        let new = fit(self.typical.params(), new.map(|(person, found)| (person.offer.id, sound(&person.offer, found))));
        findings.par_iter_mut().zip(people).for_each(|(finding, person)| {
            self.check_against(&settled, FALSE_DOUBLE_RATE, person, finding);
            self.check_against(&new, FALSE_PAIR_RATE, person, finding);
        });

        // Of two new ids for one person, either may be the wrong one.
        let doubles = people.iter().zip(&findings);
        let doubles: HashMap<_, _> =
            doubles.filter_map(|(one, found)| Some((found.double.clone()?, one.offer.id))).collect();
        for (person, finding) in people.iter().zip(&mut findings) {
            if person.is_new && finding.double.is_none() {
                finding.double = doubles.get(person.offer.id).map(|id| (*id).to_owned());
            }
            finding.look_alike.take_if(|_| finding.double.is_some());
        }
        findings
    }

    /// Whether a walk that was accepted earlier is still likelier than not by whoever made `walks`.
    pub fn still_agrees(&self, walk: &Sample, walks: &[&Sample]) -> bool {
        compare(&self.typical, walk, walks) > 0.0
    }

    fn check_agreement(&self, offer: &Offer) -> Finding {
        let scale = OfferEvidence { gallery: &self.typical, offer };
        let mut doubts = vec![None; offer.offered.len()];
        let groups = agreement::group_by_walker(&scale, doubts.len(), SAME_WALKER);
        for (walk, doubt) in agreement::outsiders(&scale, groups, Bars { first: LISTED, later: LISTED }) {
            doubts[walk] = Some(doubt);
        }
        Finding { doubts, ..Finding::default() }
    }

    /// Looks among `others` for the whole of a newcomer, and then for each offered walk.
    fn check_against(&self, others: &Recogniser, false_double_rate: f64, person: &Listed, finding: &mut Finding) {
        if finding.double.is_some() {
            return;
        }
        let Listed { offer, is_new } = person;
        let rivals: Vec<_> = offer.offered.iter().map(|walk| likeliest_other(others, offer.id, walk)).collect();
        let named_above = needed_against_all(others, others.params().max_stranger_rate);
        if *is_new {
            let trusted = offer.trusted.iter().map(|walk| likeliest_other(others, offer.id, walk));
            let accepted = rivals.iter().zip(&finding.doubts).filter(|(_, doubt)| doubt.is_none());
            let rivals: Vec<_> = trusted.chain(accepted.map(|(rival, _)| *rival)).collect();
            finding.double = matched_by_most(&rivals, needed_against_all(others, false_double_rate));
            if finding.double.is_some() {
                return;
            }
            let alike_above = named_above.min((others.subjects().len() as f32).ln() + LOOK_ALIKE);
            finding.look_alike = finding.look_alike.take().or(matched_by_most(&rivals, alike_above));
        }

        let own = sound(offer, finding);
        for ((&walk, rival), doubt) in offer.offered.iter().zip(rivals).zip(&mut finding.doubts) {
            let Some((rival, evidence)) = rival.filter(|&(_, evidence)| evidence > named_above) else { continue };
            let rest: Vec<_> = own.iter().copied().filter(|&other| !std::ptr::eq(other, walk)).collect();
            if evidence > compare(&self.typical, walk, &rest) {
                *doubt = Some(Doubt::Colleague(rival.to_owned()));
            }
        }
    }
}

fn fit<'a>(params: Params, people: impl Iterator<Item = (&'a str, Vec<&'a Sample>)>) -> Recogniser {
    let enrolled = |(id, walks): (&str, Vec<&Sample>)| Enrolled {
        id: id.to_owned(),
        samples: walks.into_iter().cloned().collect(),
    };
    Recogniser::fit(params, people.map(enrolled).collect())
}

/// The trusted walks, and the offered ones that are in no doubt.
fn sound<'a>(offer: &Offer<'a>, finding: &Finding) -> Vec<&'a Sample> {
    let accepted = offer.offered.iter().zip(&finding.doubts).filter(|(_, doubt)| doubt.is_none());
    offer.trusted.iter().chain(accepted.map(|(walk, _)| walk)).copied().collect()
}

/// The subject who is the rival of most of someone's walks, with more than the evidence `needed`.
fn matched_by_most(rivals: &[Option<Rival>], needed: f32) -> Option<String> {
    let matched: Vec<_> =
        rivals.iter().flatten().filter(|&&(_, evidence)| evidence > needed).map(|&(id, _)| id).collect();
    let is_most = |id: &&&str| 2 * matched.iter().filter(|other| other == id).count() > rivals.len();
    matched.iter().find(is_most).map(|id| (*id).to_owned())
}
