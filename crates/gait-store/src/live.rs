//! Live enrolment: judging walks as they come, and storing them only when told to.

use std::collections::HashMap;
use std::time::Duration;

use gait_core::Label;
use gait_core::pipeline::{Event, Identification, Unfit};
use gait_core::recognition::{Enrolled, Method, Params, Question, Reason, Recogniser, Sample};
use serde::{Deserialize, Serialize};

use super::{Actor, Edit, Error, Origin, PackedWalk, Result, Samples, Store, StoredWalk, Subject, Uid};

const MAX_WALKS: usize = 20;
/// Past this many walks that are of no use, something is wrong that more walking will not mend.
const MAX_ATTEMPTS: usize = 60;
/// How often another person's walk may pass for one more of the same session. It is lenient, since there is
/// little to compare with yet and an operator is watching.
const SAME_SESSION_RATE: f64 = 0.05;
/// The same, against the walks of someone enrolled earlier.
const SAME_SUBJECT_RATE: f64 = 0.01;

/// Whom to enrol, or to add walks to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = EnrolmentRequest))]
pub struct LiveRequest {
    /// Their id.
    pub id: Label,
    /// Their name, consent and expiry.
    #[serde(default)]
    pub details: Edit,
    /// How many walks to take.
    #[serde(default = "recommended_walks")]
    #[cfg_attr(feature = "openapi", schema(minimum = 1, maximum = 20, default = recommended_walks))]
    pub walks: usize,
    /// Whether to go on even though this id was erased.
    #[serde(default)]
    #[cfg_attr(feature = "openapi", schema(default = false))]
    pub readmit: bool,
}

fn recommended_walks() -> usize {
    Enrolled::RECOMMENDED_WALKS
}

/// How far a live enrolment has got.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "stage", rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum LiveStage {
    /// More walks are wanted.
    Walking,
    /// All the walks are in, and wait to be saved.
    Ready,
    /// They are stored.
    Saved,
    /// Over, with nothing stored.
    Stopped {
        /// Why.
        reason: String,
    },
}

/// The verdict on one walk.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Attempt {
    /// The passage's number.
    pub passage: u64,
    /// Why it is not used. Null is accepted, though a later walk or alert can still undo that.
    pub refusal: Option<String>,
}

/// What to show of a live enrolment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = Enrolment))]
pub struct LiveProgress {
    /// Who is being enrolled.
    pub id: Label,
    /// How far it has got.
    #[serde(flatten)]
    pub stage: LiveStage,
    /// The walks accepted so far.
    pub accepted: usize,
    /// The fewest that can be saved.
    pub least: usize,
    /// The number asked for.
    pub wanted: usize,
    /// Every walk so far.
    pub attempts: Vec<Attempt>,
}

/// A live enrolment under way. Its walks are only in memory until [`Self::save`].
pub struct LiveEnrolment {
    request: LiveRequest,
    method: Method,
    /// The enrolment being added to, and its walks.
    earlier: Option<(Uid, Vec<Sample>)>,
    accepted: Vec<(u64, PackedWalk, Sample)>,
    attempts: Vec<Attempt>,
    ended: Option<LiveStage>,
}

impl LiveEnrolment {
    /// How long after the last walk a follower may still come to light, and take it back.
    pub const SETTLING: Duration = Duration::from_secs(2);

    /// Begins, unless the request could never be saved.
    pub fn start(store: &Store, params: Params, request: LiveRequest) -> Result<Self> {
        let mut earlier = None;
        if let Some(mut subject) = store.find(&request.id)? {
            if subject.retired.is_some() {
                return Err(Error::Refused(format!("\"{}\" is retired; erase them, or use another id", subject.id)));
            }
            request.details.clone().apply(&mut subject)?;
            let mut samples = Samples::default();
            samples.update(|| store, std::slice::from_ref(&subject), params.method)?;
            earlier = Some((subject.uid.clone(), samples.of(&subject)));
        } else if store.is_erased(&request.id)? && !request.readmit {
            return Err(Error::erased(&request.id));
        }
        let enrolment =
            Self { request, method: params.method, earlier, accepted: Vec::new(), attempts: Vec::new(), ended: None };
        let least = enrolment.least();
        if !(least..=MAX_WALKS).contains(&enrolment.request.walks) {
            return Err(Error::Refused(format!("ask for {least} to {MAX_WALKS} walks")));
        }
        Ok(enrolment)
    }

    /// Takes in what the pipeline has found. `gallery` is everyone enrolled now.
    pub fn take(&mut self, event: &Event, gallery: &Recogniser) {
        match event {
            Event::Judged(walked) => self.offer(walked, gallery),
            Event::Accompanied(number) => self.withdraw(*number, &Unfit::NotAlone.to_string()),
            Event::Interrupted | Event::Ended => {}
        }
    }

    fn offer(&mut self, passage: &Identification, gallery: &Recogniser) {
        if gallery.params().method != self.method {
            self.stop("the recognition method was changed");
        }
        if self.stage() != LiveStage::Walking {
            return;
        }
        let refusal = self.judge(passage, gallery).err();
        self.attempts.push(Attempt { passage: passage.number, refusal });
        if self.attempts.len() >= MAX_ATTEMPTS && self.stage() == LiveStage::Walking {
            self.stop("too many walks were of no use; run `gaitd doctor` to check the mounting");
        }
    }

    /// Ends it, and forgets the walks.
    pub fn stop(&mut self, reason: impl Into<String>) {
        self.accepted.clear();
        self.ended.get_or_insert(LiveStage::Stopped { reason: reason.into() });
    }

    /// Stores the walks accepted so far.
    pub fn save(&mut self, store: &mut Store, actor: Actor) -> Result<Subject> {
        let LiveRequest { id, details, readmit, .. } = &self.request;
        match &self.ended {
            Some(LiveStage::Stopped { reason }) => return Err(Error::Refused(format!("nothing was saved: {reason}"))),
            Some(_) => return Err(Error::Refused("this enrolment has been saved already".into())),
            None if self.accepted.len() < self.least() => {
                return Err(Error::Refused(format!("it takes at least {} accepted walks; walk again", self.least())));
            }
            None => {}
        }
        let subject = store.change(actor, |change| {
            let stored = change.find(id)?;
            if stored.as_ref().map(|subject| &subject.uid) != self.earlier.as_ref().map(|(uid, _)| uid) {
                return Err(Error::Refused(format!("\"{id}\" was enrolled or erased meanwhile; start again")));
            }
            if *readmit {
                change.readmit(id)?;
            }
            let action = if stored.is_some() { "walks added" } else { "enrolled" };
            let mut subject = stored.unwrap_or_else(|| Subject::new(id.clone(), Origin::Live));
            details.clone().apply(&mut subject)?;
            let mut fresh = HashMap::new();
            for (_, packed, _) in &self.accepted {
                let walk = StoredWalk::new(None);
                fresh.insert(walk.uid.clone(), packed.clone());
                subject.walks.push(walk);
            }
            change.put(&subject, &fresh, action).map(|()| subject)
        })?;
        self.accepted.clear();
        self.ended = Some(LiveStage::Saved);
        Ok(subject)
    }

    /// What to show.
    pub fn progress(&self) -> LiveProgress {
        LiveProgress {
            id: self.request.id.clone(),
            stage: self.stage(),
            accepted: self.attempts.iter().filter(|attempt| attempt.refusal.is_none()).count(),
            least: self.least(),
            wanted: self.request.walks,
            attempts: self.attempts.clone(),
        }
    }

    /// How far it has got.
    pub fn stage(&self) -> LiveStage {
        let ready = self.accepted.len() >= self.request.walks;
        self.ended.clone().unwrap_or(if ready { LiveStage::Ready } else { LiveStage::Walking })
    }

    /// Whether it has been saved or stopped.
    pub fn is_over(&self) -> bool {
        self.ended.is_some()
    }

    fn least(&self) -> usize {
        if self.earlier.is_some() { 1 } else { Enrolled::MIN_WALKS }
    }

    fn judge(&mut self, passage: &Identification, gallery: &Recogniser) -> Result<(), String> {
        let sample = passage.enrollable().map_err(|unfit| unfit.to_string())?;
        if let Some(other) = self.double_of(sample, gallery) {
            let reason = format!("this walk matches \"{other}\", who is enrolled already");
            self.stop(&reason);
            return Err(reason);
        }
        let agrees = |walks: Vec<Sample>, max_false_accept_rate| {
            let walker = Enrolled { id: String::new(), samples: walks };
            let params = Params { max_false_accept_rate, ..gallery.params() };
            Recogniser::fit(params, vec![walker]).verify("", sample).is_ok()
        };
        if self.earlier.as_ref().is_some_and(|(_, walks)| !agrees(walks.clone(), SAME_SUBJECT_RATE)) {
            return Err(format!("it disagrees with the walks that \"{}\" enrolled with", self.request.id));
        }
        let so_far: Vec<_> = self.accepted.iter().map(|(.., sample)| sample.clone()).collect();
        if !so_far.is_empty() && !agrees(so_far, SAME_SESSION_RATE) {
            // Of two walks that disagree, either may be a passer-by's.
            if let ([(first, ..)], None) = (&self.accepted[..], &self.earlier) {
                self.withdraw(*first, "it disagrees with the next walk");
            }
            return Err("it disagrees with the walks before it; the same person must walk, in their usual way".into());
        }
        self.accepted.push((passage.number, PackedWalk::new(&passage.walk), sample.clone()));
        Ok(())
    }

    /// Someone else in the gallery for whom the walker would be taken.
    fn double_of(&self, sample: &Sample, gallery: &Recogniser) -> Option<String> {
        let decision = gallery.decide(sample, Question { candidates: 2, ..Question::default() });
        let matches = match decision.outcome {
            Ok(found) => vec![found.id],
            Err(Reason::CloseCandidates) => {
                decision.candidates.into_iter().map(|candidate| candidate.subject).collect()
            }
            Err(_) => Vec::new(),
        };
        matches.into_iter().find(|id| **id != *self.request.id)
    }

    fn withdraw(&mut self, passage: u64, why: &str) {
        if let Some(place) = self.accepted.iter().rposition(|(number, ..)| *number == passage) {
            self.accepted.remove(place);
            let attempt = self.attempts.iter_mut().rfind(|attempt| attempt.passage == passage);
            attempt.into_iter().for_each(|attempt| attempt.refusal = Some(why.to_owned()));
        }
    }
}
