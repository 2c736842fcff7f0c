//! Whether walks that are offered for an enrolment are that person's. Every way into the gallery asks here.
//!
//! The offered walks are first grouped by walker, so that a stranger's walks cannot vouch for each other. The person is
//! then whoever made the walks that are trusted already or, with none, the largest group. Other groups join them if
//! they are plausibly the same person's. Scores are log-likelihood ratios, in nats.

mod agreement;

use std::collections::HashMap;

use rayon::prelude::*;

use self::agreement::{Bars, Weigh};
use super::{Recogniser, Sample};

/// Two walks of one sitting score far above this, and about one stranger in two hundred does.
const SAME_WALKER: f32 = 3.3;
/// A walk from another day, in other clothes, seldom scores less. It is lenient, since an operator saw who walked.
const WATCHED: f32 = -3.0;
/// No one is watching when a config is applied, so a listed walk must be likelier the person's than a stranger's.
const LISTED: f32 = 0.0;
/// The share of newcomers who may be refused as someone enrolled already, though they are not.
const FALSE_DOUBLE_RATE: f64 = 1e-4;
/// A walk is compared with no more of someone's walks than this, which bounds the cost of a long list.
const MOST_COMPARED: usize = 24;
/// Of the subjects whom a listed walk resembles, this many are looked at closely.
const MOST_RIVALS: usize = 3;

/// Why a walk is not taken for the person's.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum Doubt {
    #[error("it disagrees with the other walks, and seems to be someone else's")]
    Stranger,
    #[error("it disagrees with another walk, and either may be someone else's")]
    Undecided,
    #[error("it matches \"{0}\", who is enrolled already")]
    Colleague(String),
}

/// Someone for whom walks are offered.
#[derive(Debug, Clone, Default)]
pub struct Offer<'a> {
    /// Their id, which need not be in the gallery.
    pub id: &'a str,
    /// Their walks that are beyond question. There may be none.
    pub trusted: Vec<&'a Sample>,
    /// The walks in question.
    pub offered: Vec<&'a Sample>,
}

/// What is found about one entry of a config.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Finding {
    /// For each offered walk, why it is left out, if it is.
    pub doubts: Vec<Option<Doubt>>,
    /// Another id under which the same person is enrolled or listed.
    pub double: Option<String>,
    /// Another subject whom the door could take them for, though they may well be two people.
    pub look_alike: Option<String>,
}

/// Screens walks that were taken at one sitting while an operator watched. Gives the doubt about each, if any.
pub fn screen_sitting(gallery: &Recogniser, offer: &Offer) -> Vec<Option<Doubt>> {
    let scale = Scale { gallery, offer };
    let mut doubts = vec![None; offer.offered.len()];
    let mut groups = agreement::group_by_walker(&scale, doubts.len(), SAME_WALKER);
    groups.retain(|group| {
        let colleagues: Vec<_> = group.iter().filter_map(|&walk| taken_for(gallery, offer, walk)).collect();
        let is_colleague = 2 * colleagues.len() >= group.len();
        if is_colleague {
            group.iter().for_each(|&walk| doubts[walk] = Some(Doubt::Colleague(colleagues[0].to_owned())));
        }
        !is_colleague
    });
    let first = if offer.trusted.is_empty() { SAME_WALKER } else { WATCHED };
    for (walk, doubt) in agreement::outsiders(&scale, groups, Bars { first, later: SAME_WALKER }) {
        doubts[walk] = Some(doubt);
    }
    doubts
}

/// Screens the entries of a config, whose walks may be from any days. `gallery` is fitted on everyone's walks, trusted
/// and offered. `people` lists them all likewise, and says of each whether their id is new to the door.
///
/// It takes one pass over the gallery for each offered walk, and for each walk of someone who comes back.
pub fn screen_listed(gallery: &Recogniser, people: &[(Offer, bool)]) -> Vec<Finding> {
    let mut findings: Vec<_> = people.par_iter().map(|(offer, _)| screen_alone(gallery, offer)).collect();
    // The gallery holds the walks that are now in doubt too, so it only points to rivals. These are their sound walks.
    let sound: HashMap<_, _> =
        people.iter().zip(&findings).map(|((offer, _), finding)| (offer.id, offer.sound(&finding.doubts))).collect();
    let rivals = Rivals { gallery, sound };
    findings.par_iter_mut().zip(people).for_each(|(finding, (offer, is_new))| {
        let matches: Vec<_> = offer.offered.iter().map(|walk| rivals.best(offer.id, walk)).collect();
        if *is_new {
            rivals.find_double(offer, &matches, finding);
        }
        if finding.double.is_none() {
            rivals.find_colleagues(offer, &matches, finding);
        }
    });

    // Of two new ids for one person, either may be the wrong one.
    let pairs = people.iter().zip(&findings);
    let doubled: HashMap<_, _> =
        pairs.filter_map(|((offer, _), found)| Some((found.double.clone()?, offer.id))).collect();
    for ((offer, _), finding) in people.iter().zip(&mut findings).filter(|((_, is_new), _)| *is_new) {
        if finding.double.is_none() {
            finding.double = doubled.get(offer.id).map(|id| (*id).to_owned());
        }
    }
    findings
}

/// Whether a walk that was accepted earlier is still likelier than not by whoever made `walks`.
pub fn still_agrees(gallery: &Recogniser, walk: &Sample, walks: &[&Sample]) -> bool {
    compare(gallery, walk, walks) > LISTED
}

fn screen_alone(gallery: &Recogniser, offer: &Offer) -> Finding {
    let scale = Scale { gallery, offer };
    let mut doubts = vec![None; offer.offered.len()];
    let groups = agreement::group_by_walker(&scale, doubts.len(), SAME_WALKER);
    for (walk, doubt) in agreement::outsiders(&scale, groups, Bars { first: LISTED, later: LISTED }) {
        doubts[walk] = Some(doubt);
    }
    Finding { doubts, ..Finding::default() }
}

/// The other subject whom the door would take an offered walk for.
fn taken_for<'a>(gallery: &'a Recogniser, offer: &Offer, walk: usize) -> Option<&'a str> {
    let probe = offer.offered[walk];
    let (rival, evidence) = resembled(gallery, offer.id, probe).into_iter().next()?;
    (offer.trusted.is_empty() || evidence > compare(gallery, probe, &offer.trusted)).then_some(rival)
}

/// The subjects besides `id` for whom the evidence is enough to name them, best first.
fn resembled<'a>(gallery: &'a Recogniser, id: &str, probe: &Sample) -> Vec<Rival<'a>> {
    let needed = needed_against_all(gallery, gallery.params().max_stranger_rate);
    let mut found: Vec<_> = gallery.evidence(probe).filter(|&(other, score)| score > needed && other != id).collect();
    found.sort_by(|a, b| b.1.total_cmp(&a.1));
    found.truncate(MOST_RIVALS);
    found
}

/// The evidence that this share of strangers reach for any one of the subjects.
fn needed_against_all(gallery: &Recogniser, rate: f64) -> f32 {
    gallery.evidence_needed(rate / gallery.subjects().len().max(1) as f64)
}

/// No walks are no evidence for anyone.
fn compare(gallery: &Recogniser, probe: &Sample, walks: &[&Sample]) -> f32 {
    if walks.is_empty() { f32::NEG_INFINITY } else { gallery.compare(probe, &walks[..walks.len().min(MOST_COMPARED)]) }
}

impl<'a> Offer<'a> {
    /// The trusted walks, and the offered ones that are in no doubt.
    fn sound(&self, doubts: &[Option<Doubt>]) -> Vec<&'a Sample> {
        let accepted = self.offered.iter().zip(doubts).filter(|(_, doubt)| doubt.is_none()).map(|(walk, _)| walk);
        self.trusted.iter().chain(accepted).copied().collect()
    }
}

/// Weighs one person's offered walks.
struct Scale<'a> {
    gallery: &'a Recogniser,
    offer: &'a Offer<'a>,
}

impl Weigh for Scale<'_> {
    fn has_trusted(&self) -> bool {
        !self.offer.trusted.is_empty()
    }

    fn against(&self, walk: usize, others: &[usize], with_trusted: bool) -> f32 {
        let Offer { trusted, offered, .. } = self.offer;
        let trusted = trusted.iter().copied().filter(|_| with_trusted);
        let walks: Vec<_> = others.iter().map(|&other| offered[other]).chain(trusted).collect();
        compare(self.gallery, offered[walk], &walks)
    }
}

/// Another subject's id, and the evidence that a walk is theirs.
type Rival<'a> = (&'a str, f32);

/// Everyone's sound walks, to look for one person's among another's.
struct Rivals<'a> {
    gallery: &'a Recogniser,
    sound: HashMap<&'a str, Vec<&'a Sample>>,
}

impl Rivals<'_> {
    /// The other subject whose sound walks `probe` matches best, if that is enough to name them.
    fn best(&self, id: &str, probe: &Sample) -> Option<Rival<'_>> {
        let needed = needed_against_all(self.gallery, self.gallery.params().max_stranger_rate);
        let closely = |(rival, _)| Some((rival, compare(self.gallery, probe, self.sound.get(rival)?)));
        let rivals = resembled(self.gallery, id, probe).into_iter().filter_map(closely);
        rivals.filter(|&(_, evidence)| evidence > needed).max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// Looks for someone whom most of a newcomer's sound walks match. `matches` has the best for each offered walk.
    fn find_double(&self, offer: &Offer, matches: &[Option<Rival>], finding: &mut Finding) {
        let own = &self.sound[offer.id];
        let accepted = matches.iter().zip(&finding.doubts).filter(|(_, doubt)| doubt.is_none()).map(|(best, _)| *best);
        let trusted = offer.trusted.iter().map(|walk| self.best(offer.id, walk));
        let matches: Vec<_> = trusted.chain(accepted).flatten().collect();
        let most_match = |needed: f32| {
            let count = |id: &str| matches.iter().filter(|&&(rival, score)| rival == id && score > needed).count();
            matches.iter().map(|&(rival, _)| rival).find(|rival| 2 * count(rival) > own.len()).map(str::to_owned)
        };
        finding.double = most_match(needed_against_all(self.gallery, FALSE_DOUBLE_RATE));
        finding.look_alike = most_match(f32::NEG_INFINITY).filter(|_| finding.double.is_none());
    }

    /// Doubts each offered walk that is more like another subject than like the person's other walks.
    fn find_colleagues(&self, offer: &Offer, matches: &[Option<Rival>], finding: &mut Finding) {
        for ((&walk, best), doubt) in offer.offered.iter().zip(matches).zip(&mut finding.doubts) {
            let Some((rival, evidence)) = *best else { continue };
            let others: Vec<_> = self.sound[offer.id].iter().copied().filter(|&own| !std::ptr::eq(own, walk)).collect();
            if evidence > compare(self.gallery, walk, &others) {
                *doubt = Some(Doubt::Colleague(rival.to_owned()));
            }
        }
    }
}
