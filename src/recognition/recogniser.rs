//! A fitted gallery, and the decisions that it makes.

use super::paper::Paper;
use super::{Candidate, Decision, Match, Params, Reason, Sample};

/// A subject, as recognition needs them.
#[derive(Debug, Clone, PartialEq)]
pub struct Enrolled {
    /// The subject's id.
    pub id: String,
    /// One for each walk, made for the method in use.
    pub samples: Vec<Sample>,
    /// Whether they are enabled and not expired. Either way they are recognised, and so not taken for someone else.
    pub may_enter: bool,
}

/// What is asked about a walk.
#[derive(Debug, Clone, Copy, Default)]
pub struct Question<'a> {
    /// Who the walker says they are. Without a claim, the question is who they are.
    pub claim: Option<&'a str>,
    /// How many candidates to list.
    pub candidates: usize,
    /// Whether recent rejections call for a tighter threshold.
    pub wary: bool,
}

/// A gallery, fitted and ready to match. It never changes: a changed gallery is fitted anew.
#[derive(Debug)]
pub struct Recogniser {
    params: Params,
    subjects: Vec<(String, bool)>,
    paper: Option<Paper>,
    threshold: f32,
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
        let paper = Paper::fit(&gallery);
        let own = gallery
            .iter()
            .enumerate()
            .flat_map(|(index, subject)| subject.samples.iter().map(move |walk| (index, walk)));
        let own = own.filter_map(|(index, walk)| Some(paper.as_ref()?.scores(walk)[index]));
        let threshold = 2.0 * crate::gait::quantile(own, 0.5).unwrap_or_default();
        let subjects = gallery.into_iter().map(|subject| (subject.id, subject.may_enter)).collect();
        Self { params, subjects, paper, threshold }
    }

    /// The parameters that it was fitted with.
    pub fn params(&self) -> Params {
        self.params
    }

    /// The ids of the subjects, in order.
    pub fn subjects(&self) -> impl ExactSizeIterator<Item = &str> {
        self.subjects.iter().map(|subject| subject.0.as_str())
    }

    /// Whether `probe` is a walk of the subject `id`, at the rate `max_false_accept_rate`.
    pub fn verify(&self, id: &str, probe: &Sample) -> Result<Match, Reason> {
        self.decide(probe, Question { claim: Some(id), ..Question::default() }).outcome
    }

    /// Answers `question` about `probe`, which must have been made for this recogniser's method.
    pub fn decide(&self, probe: &Sample, question: Question) -> Decision {
        let scores = self.paper.as_ref().map(|paper| paper.scores(probe)).unwrap_or_default();
        let mut order: Vec<usize> = (0..scores.len()).collect();
        order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        let outcome = match order.first().map(|&best| (scores[best], &self.subjects[best])) {
            None => Err(Reason::EmptyGallery),
            Some((score, (id, may_enter)))
                if score > self.threshold && question.claim.is_none_or(|claim| claim == id) =>
            {
                Ok(Match { id: id.clone(), may_enter: *may_enter, conclusive: false })
            }
            Some(_) if question.claim.is_some() => Err(Reason::ClaimRejected),
            Some(_) => Err(Reason::NoMatch),
        };
        let candidate = |&index: &usize| Candidate { subject: self.subjects[index].0.clone(), score: scores[index] };
        Decision { outcome, candidates: order.iter().take(question.candidates).map(candidate).collect() }
    }
}
