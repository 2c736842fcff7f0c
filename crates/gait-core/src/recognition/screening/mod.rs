//! Whether walks that are offered for an enrolment are that person's. Every way into the gallery asks here.
//!
//! The offered walks are first grouped by walker, so that a stranger's walks cannot vouch for each other. The person is
//! then whoever made the walks that are trusted already or, with none, the largest group. Other groups join them if
//! they are plausibly the same person's. Scores are log-likelihood ratios, in nats.

mod agreement;
mod listed;

use self::agreement::{Bars, Weigh};
pub use self::listed::{Finding, Listed, Screening};
use super::{Enrolled, Recogniser, Sample};

/// Two walks of one sitting score far above this, and at most one stranger in two hundred does.
const SAME_WALKER: f32 = 3.3;
/// A walk from another day, in other clothes, seldom scores less. It is lenient, since an operator saw who walked.
const WATCHED: f32 = -2.0;
/// A walk is compared with no more of someone's walks than this, which bounds the cost of a long list.
const MOST_COMPARED: usize = 24;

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

/// Another subject's id, and the evidence that a walk is theirs.
type Rival<'a> = (&'a str, f32);

/// Screens walks that were taken at one sitting while an operator watched. `gallery` must not hold them. Gives
/// the doubt about each, if any.
pub fn screen_sitting(gallery: &Recogniser, offer: &Offer) -> Vec<Option<Doubt>> {
    // By the prior alone, what the room and the sensor add to every walk makes strangers look alike.
    if gallery.subjects().len() == 0 && !offer.offered.is_empty() {
        let samples = offer.typical_walks().into_iter().cloned().collect();
        let alone = Recogniser::fit(gallery.params(), vec![Enrolled { id: offer.id.to_owned(), samples }]);
        return screen_sitting(&alone, offer);
    }
    let scale = OfferEvidence { gallery, offer };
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

/// The other subject whom the door would take an offered walk for.
fn taken_for<'a>(gallery: &'a Recogniser, offer: &Offer, walk: usize) -> Option<&'a str> {
    let probe = offer.offered[walk];
    let (rival, evidence) = likeliest_other(gallery, offer.id, probe)?;
    let is_named = evidence > needed_against_all(gallery, gallery.params().max_stranger_rate);
    (is_named && evidence > compare(gallery, probe, &offer.trusted)).then_some(rival)
}

fn likeliest_other<'a>(gallery: &'a Recogniser, id: &str, probe: &Sample) -> Option<Rival<'a>> {
    gallery.evidence(probe).filter(|&(other, _)| other != id).max_by(|a, b| a.1.total_cmp(&b.1))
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
    /// The trusted walks or else one offered walk, from which a model cannot learn that two people are one.
    fn typical_walks(&self) -> Vec<&'a Sample> {
        if self.trusted.is_empty() { self.offered.iter().take(1).copied().collect() } else { self.trusted.clone() }
    }
}

/// Weighs one person's offered walks.
struct OfferEvidence<'a> {
    gallery: &'a Recogniser,
    offer: &'a Offer<'a>,
}

impl Weigh for OfferEvidence<'_> {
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
