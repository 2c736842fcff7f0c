//! A fitted gallery, and the decisions that it makes.

use std::sync::LazyLock;

use rayon::prelude::*;

use super::evidence::{Evidence, best};
use super::paper::Paper;
use super::prior::Prior;
use super::sittings;
use super::threshold::Thresholds;
use super::{Accuracy, Candidate, Decision, Enrolled, Health, Match, Method, Params, Reason, Sample, SubjectHealth};
use crate::walker::WalkKind;

/// The best subject must be this much likelier than the next, in the logarithm.
const CLEAR_LEAD: f32 = 2.0;
/// Each look at an unfinished walk is another chance for a stranger, so it needs this much more evidence.
const CONCLUSIVE: f32 = 4.0;
/// A walk that misses the threshold by less than the first, or passes it by less than the second, is in doubt. So a
/// close call is settled by the longer walk alone, and a stranger seldom has two chances.
const NEAR_MISS: f32 = 3.0;
const NEAR_PASS: f32 = 1.0;
/// After repeated rejections, the error rates are this many times lower.
const WARINESS: f64 = 10.0;
/// Two walks with more evidence than this between them are taken for one person's, whether enrolled or not.
const SAME_WALKER: f32 = 2.0;
/// A subject whose own walk clears the threshold by less is weakly enrolled.
const HEADROOM: f32 = 3.0;

/// What is asked about a walk.
#[derive(Debug, Clone, Copy, Default)]
pub struct Question<'a> {
    /// Who the walker says they are. Without a claim, the question is who they are.
    pub claim: Option<&'a str>,
    /// How many candidates to list.
    pub candidates: usize,
    /// Whether this walker has been refused so often of late that the threshold is tighter for them.
    pub wary: bool,
}

#[derive(Debug)]
struct FittedSubject {
    id: String,
    walks: usize,
    /// One of their walks, to find look-alikes with.
    example: Sample,
}

/// The gallery's walks of one kind. A walk is never compared with those of the other.
#[derive(Debug)]
struct Matcher {
    evidence: Evidence,
    thresholds: Thresholds,
}

/// For a kind of walk that no one has enrolled with. It compares walks by the prior alone.
static UNFITTED: LazyLock<Matcher> =
    LazyLock::new(|| Matcher { evidence: Evidence::fit(Prior::shipped(), &[]), thresholds: Thresholds::default() });

impl Matcher {
    /// `None` if no one has a walk of this kind.
    fn fit(gallery: &[Enrolled], kind: WalkKind, params: Params) -> Option<Self> {
        let gallery: Vec<_> = gallery.par_iter().map(|subject| sittings_of(&subject.samples, kind)).collect();
        gallery.iter().any(|sittings| !sittings.is_empty()).then(|| {
            let (evidence, thresholds) = rayon::join(
                || Evidence::fit(Prior::shipped(), &gallery),
                || Thresholds::of(&gallery, kind, params.max_stranger_rate),
            );
            Self { evidence, thresholds }
        })
    }
}

fn sittings_of<'a>(walks: impl IntoIterator<Item = &'a Sample>, kind: WalkKind) -> sittings::Sittings<'a> {
    sittings::group(walks.into_iter().filter(|walk| walk.kind() == kind).map(|walk| &walk.features))
}

/// A gallery, fitted and ready to match. It never changes: a changed gallery is fitted and calibrated anew.
#[derive(Debug)]
pub struct Recogniser {
    params: Params,
    subjects: Vec<FittedSubject>,
    /// For each [`WalkKind`].
    matchers: [Option<Matcher>; 2],
    /// The kind that most subjects enrolled with, which the gallery's accuracy is given for.
    kind: WalkKind,
    /// Ranks the subjects, for the paper's methods. They cannot reject a stranger, so the evidence still does that.
    paper: Option<Paper>,
}

impl Default for Recogniser {
    fn default() -> Self {
        Self::fit(Params::default(), Vec::new())
    }
}

impl Recogniser {
    /// Fits `gallery`, which may be empty. The order of its subjects does not matter.
    pub fn fit(params: Params, mut gallery: Vec<Enrolled>) -> Self {
        gallery.retain(|subject| !subject.samples.is_empty());
        gallery.sort_by(|a, b| a.id.cmp(&b.id));
        let matchers = [WalkKind::Approach, WalkKind::InPlace].map(|kind| Matcher::fit(&gallery, kind, params));
        let in_place = gallery.iter().filter(|subject| subject.samples[0].kind() == WalkKind::InPlace).count();
        let kind = if 2 * in_place > gallery.len() { WalkKind::InPlace } else { WalkKind::Approach };
        let paper = if params.method == Method::Fused { None } else { Paper::fit(&gallery) };
        let subject = |mut subject: Enrolled| FittedSubject {
            walks: subject.samples.len(),
            example: subject.samples.swap_remove(0),
            id: subject.id,
        };
        Self { params, subjects: gallery.into_iter().map(subject).collect(), matchers, kind, paper }
    }

    /// The parameters that it was fitted with.
    pub fn params(&self) -> Params {
        self.params
    }

    /// The ids of the subjects, in order.
    pub fn subjects(&self) -> impl ExactSizeIterator<Item = &str> {
        self.subjects.iter().map(|subject| subject.id.as_str())
    }

    /// Whether `probe` is a walk of the subject `id`, at the rate `max_false_accept_rate`.
    pub fn verify(&self, id: &str, probe: &Sample) -> Result<Match, Reason> {
        self.decide(probe, Question { claim: Some(id), ..Question::default() }).outcome
    }

    /// Answers `question` about `probe`, which must have been made for this recogniser's method.
    pub fn decide(&self, probe: &Sample, question: Question) -> Decision {
        let evidence = self.scores(probe);
        let ranking = self.paper.as_ref().map(|paper| paper.scores(probe));
        let scores = ranking.as_ref().unwrap_or(&evidence);
        let order = best(scores, question.candidates.max(1));
        let threshold = self.threshold(probe.kind(), question);
        let outcome = match (order.first(), question.claim) {
            (None, _) => Err(Reason::EmptyGallery),
            (Some(&best), None) => self.judge(best, &evidence, threshold, CLEAR_LEAD),
            // A badge settles a close call between two subjects, but not one that another subject clearly wins.
            (_, Some(id)) => self
                .place_of(id)
                .and_then(|claimed| self.judge(claimed, &evidence, threshold, -CLEAR_LEAD).ok())
                .ok_or(Reason::ClaimRejected),
        };
        let candidate = |&index: &usize| Candidate { subject: self.subjects[index].id.clone(), score: scores[index] };
        let is_above = |margin: f32| evidence.iter().any(|&evidence| evidence > threshold + margin);
        let in_doubt = is_above(-NEAR_MISS) && (outcome.is_err() || !is_above(NEAR_PASS));
        Decision { outcome, in_doubt, candidates: order.iter().take(question.candidates).map(candidate).collect() }
    }

    /// Whether two walks are probably by one person.
    pub fn is_same_walker(&self, one: &Sample, other: &Sample) -> bool {
        self.compare(one, &[other]) > SAME_WALKER
    }

    /// The log of how much likelier `probe` is from whoever made `walks` than from a stranger. Neither need be enrolled.
    pub fn compare(&self, probe: &Sample, walks: &[&Sample]) -> f32 {
        self.matcher(probe.kind()).evidence.compare(&probe.features, &sittings_of(walks.iter().copied(), probe.kind()))
    }

    /// The same for each subject, in order of id.
    pub fn evidence(&self, probe: &Sample) -> impl Iterator<Item = (&str, f32)> {
        self.subjects().zip(self.scores(probe))
    }

    /// The evidence that no more than this share of comparisons between two different people pass.
    pub fn evidence_needed(&self, rate: f64) -> f32 {
        self.matcher(self.kind).thresholds.threshold(rate)
    }

    /// What the gallery's own walks say about its error rates.
    pub fn accuracy(&self) -> Accuracy {
        let (threshold, thresholds) =
            (self.threshold(self.kind, Question::default()), &self.matcher(self.kind).thresholds);
        let own = || thresholds.own.iter().flatten();
        let (missed, held_out) = (own().filter(|&&score| score <= threshold).count(), own().count());
        Accuracy {
            threshold,
            comparisons: thresholds.comparisons(),
            stranger_rate: thresholds.stranger_rate.map(|(rate, _)| rate),
            stranger_rate_interval: thresholds.stranger_rate.map(|(_, interval)| interval),
            miss_rate: (held_out > 0).then(|| missed as f32 / held_out as f32),
        }
    }

    /// How well one subject is enrolled, if they are.
    pub fn health_of(&self, id: &str) -> Option<SubjectHealth> {
        self.examine(&[self.place_of(id)?]).pop()
    }

    /// The accuracy, and how well everyone is enrolled. That compares each subject with each other.
    pub fn health(&self) -> Health {
        let batches = (0..self.subjects.len()).into_par_iter().chunks(16);
        Health { accuracy: self.accuracy(), subjects: batches.flat_map_iter(|batch| self.examine(&batch)).collect() }
    }

    fn examine(&self, subjects: &[usize]) -> Vec<SubjectHealth> {
        let (threshold, matcher) = (self.threshold(self.kind, Question::default()), self.matcher(self.kind));
        let examples: Vec<_> = subjects.iter().map(|&subject| &self.subjects[subject].example.features).collect();
        let examine = |(&subject, evidence): (&usize, Vec<f32>)| {
            let (FittedSubject { id, walks, .. }, own_score) =
                (&self.subjects[subject], matcher.thresholds.own[subject]);
            let rival = rival(&evidence, subject).filter(|rival| rival.1 > threshold);
            SubjectHealth {
                id: id.clone(),
                walks: *walks,
                own_score,
                weak: own_score.is_none_or(|score| score < threshold + HEADROOM),
                look_alike: rival.map(|rival| self.subjects[rival.0].id.clone()),
            }
        };
        subjects.iter().zip(matcher.evidence.scores_of(&examples)).map(examine).collect()
    }

    fn place_of(&self, id: &str) -> Option<usize> {
        self.subjects.binary_search_by(|subject| subject.id.as_str().cmp(id)).ok()
    }

    fn matcher(&self, kind: WalkKind) -> &Matcher {
        self.matchers[kind as usize].as_ref().unwrap_or_else(|| &UNFITTED)
    }

    /// The evidence for each subject. It is zero if no one has a walk of the probe's kind.
    fn scores(&self, probe: &Sample) -> Vec<f32> {
        match &self.matchers[probe.kind() as usize] {
            Some(matcher) => matcher.evidence.scores(&probe.features),
            None => vec![0.0; self.subjects.len()],
        }
    }

    fn threshold(&self, kind: WalkKind, question: Question) -> f32 {
        // A stranger has a chance against every subject, and a false claim against one.
        let rate = match question.claim {
            None => self.params.max_stranger_rate / self.subjects.len().max(1) as f64,
            Some(_) => self.params.max_false_accept_rate,
        };
        self.matcher(kind).thresholds.threshold(if question.wary { rate / WARINESS } else { rate })
    }

    /// Names `subject` if their evidence passes `threshold` and leads everyone else's by `lead`.
    fn judge(&self, subject: usize, evidence: &[f32], threshold: f32, lead: f32) -> Result<Match, Reason> {
        let (own, rival) = (evidence[subject], rival(evidence, subject).map_or(f32::MIN, |rival| rival.1));
        if own > threshold && own > rival + lead {
            Ok(Match { id: self.subjects[subject].id.clone(), conclusive: own > threshold.max(rival) + CONCLUSIVE })
        } else if own.max(rival) > threshold {
            Err(Reason::CloseCandidates)
        } else {
            Err(Reason::NoMatch)
        }
    }
}

/// The best of the others, and their evidence.
fn rival(evidence: &[f32], subject: usize) -> Option<(usize, f32)> {
    evidence.iter().copied().enumerate().filter(|other| other.0 != subject).max_by(|a, b| a.1.total_cmp(&b.1))
}
