//! Live enrolment: judging walks as they come, and storing them only when told to.

use std::collections::HashMap;
use std::time::Duration;

use gait_core::Label;
use gait_core::pipeline::{Event, Identification, Unfit};
use gait_core::recognition::screening::{Doubt, Offer, screen_sitting};
use gait_core::recognition::{Enrolled, Method, Params, Recogniser, Sample};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Actor, Edit, Error, Origin, PackedWalk, Result, Samples, Store, StoredWalk, Subject, Uid};

const MAX_WALKS: usize = 20;
/// Past this many walks that are of no use, something is wrong that more walking will not mend.
const MAX_ATTEMPTS: usize = 60;
/// After this many walks that match one subject, and none that is accepted, it is that subject who is being enrolled.
const MAX_MATCHES: usize = 4;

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
    /// Why it is not used. Null is accepted, though a later walk or alert can still change that.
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
    /// The enrolment being added to, if any, and its walks.
    earlier: Option<Uid>,
    trusted: Vec<Sample>,
    /// The fewest walks that can be saved.
    least: usize,
    /// Every lone walk so far, since each new one may change which of them are the person's.
    offered: Vec<Offered>,
    attempts: Vec<Attempt>,
    ended: Option<LiveStage>,
}

struct Offered {
    /// Its place among the attempts.
    attempt: usize,
    packed: PackedWalk,
    sample: Sample,
}

impl LiveEnrolment {
    /// How long after the last walk a follower may still come to light, and take it back.
    pub const SETTLING: Duration = Duration::from_secs(2);

    /// Begins, unless the request could never be saved.
    pub fn start(store: &Store, params: Params, request: LiveRequest) -> Result<Self> {
        let mut earlier = None;
        let mut trusted = Vec::new();
        let mut least = Enrolled::MIN_WALKS;
        if let Some(mut subject) = store.find(&request.id)? {
            if subject.retired.is_some() {
                return Err(Error::Refused(format!("\"{}\" is retired; erase them, or use another id", subject.id)));
            }
            request.details.clone().apply(&mut subject)?;
            let mut samples = Samples::default();
            samples.update(|| store, std::slice::from_ref(&subject), params.method)?;
            trusted = samples.of(&subject);
            least = least.saturating_sub(subject.enrolled_walks().count()).max(1);
            earlier = Some(subject.uid);
        } else if store.is_erased(&request.id)? && !request.readmit {
            return Err(Error::erased(&request.id));
        }
        if !(least..=MAX_WALKS).contains(&request.walks) {
            return Err(Error::Refused(format!("ask for {least} to {MAX_WALKS} walks")));
        }
        let method = params.method;
        Ok(Self { request, method, earlier, trusted, least, offered: Vec::new(), attempts: Vec::new(), ended: None })
    }

    /// Takes in what the pipeline has found. `gallery` is everyone enrolled now.
    pub fn take(&mut self, event: &Event, gallery: &Recogniser) {
        match event {
            Event::Judged(walked) => self.offer(walked, gallery),
            Event::Accompanied(number) => self.withdraw(*number, gallery),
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
        let sample = passage.enrollable();
        self.attempts.push(Attempt { passage: passage.number, refusal: sample.err().map(|unfit| unfit.to_string()) });
        if let Ok(sample) = sample {
            let attempt = self.attempts.len() - 1;
            self.offered.push(Offered { attempt, packed: PackedWalk::new(&passage.walk), sample: sample.clone() });
            self.screen(gallery);
        }
        if self.attempts.len() >= MAX_ATTEMPTS && self.stage() == LiveStage::Walking {
            self.stop("too many walks were of no use; run `gaitd doctor` to check the mounting");
        }
    }

    /// Ends it, and forgets the walks.
    pub fn stop(&mut self, reason: impl Into<String>) {
        self.offered.clear();
        self.ended.get_or_insert(LiveStage::Stopped { reason: reason.into() });
    }

    /// Stores the walks accepted so far.
    pub fn save(&mut self, store: &mut Store, actor: Actor) -> Result<Subject> {
        let LiveRequest { id, details, readmit, .. } = &self.request;
        match &self.ended {
            Some(LiveStage::Stopped { reason }) => return Err(Error::Refused(format!("nothing was saved: {reason}"))),
            Some(_) => return Err(Error::Refused("this enrolment has been saved already".into())),
            None if self.accepted().count() < self.least => {
                return Err(Error::Refused(format!("it takes at least {} accepted walks; walk again", self.least)));
            }
            None => {}
        }
        let subject = store.change(actor, |change| {
            let stored = change.find(id)?;
            if stored.as_ref().map(|subject| &subject.uid) != self.earlier.as_ref() {
                return Err(Error::Refused(format!("\"{id}\" was enrolled or erased meanwhile; start again")));
            }
            if *readmit {
                change.readmit(id)?;
            }
            let action = if stored.is_some() { "walks added" } else { "enrolled" };
            let mut subject = stored.unwrap_or_else(|| Subject::new(id.clone(), Origin::Live));
            details.clone().apply(&mut subject)?;
            let mut fresh = HashMap::new();
            let enrolled = Timestamp::now();
            for Offered { packed, .. } in self.accepted() {
                let walk = StoredWalk { enrolled, ..StoredWalk::new(None) };
                fresh.insert(walk.uid.clone(), packed.clone());
                subject.walks.push(walk);
            }
            change.put(&subject, &fresh, action).map(|()| subject)
        })?;
        self.offered.clear();
        self.ended = Some(LiveStage::Saved);
        Ok(subject)
    }

    /// What to show.
    pub fn progress(&self) -> LiveProgress {
        LiveProgress {
            id: self.request.id.clone(),
            stage: self.stage(),
            accepted: self.attempts.iter().filter(|attempt| attempt.refusal.is_none()).count(),
            least: self.least,
            wanted: self.request.walks,
            attempts: self.attempts.clone(),
        }
    }

    /// How far it has got.
    pub fn stage(&self) -> LiveStage {
        let ready = self.accepted().count() >= self.request.walks;
        self.ended.clone().unwrap_or(if ready { LiveStage::Ready } else { LiveStage::Walking })
    }

    /// Whether it has been saved or stopped.
    pub fn is_over(&self) -> bool {
        self.ended.is_some()
    }

    fn accepted(&self) -> impl Iterator<Item = &Offered> {
        self.offered.iter().filter(|walk| self.attempts[walk.attempt].refusal.is_none())
    }

    /// Judges all the lone walks afresh.
    fn screen(&mut self, gallery: &Recogniser) {
        let offered = self.offered.iter().map(|walk| &walk.sample).collect();
        let offer = Offer { id: &self.request.id, trusted: self.trusted.iter().collect(), offered };
        let doubts = screen_sitting(gallery, &offer);
        for (walk, doubt) in self.offered.iter().zip(&doubts) {
            self.attempts[walk.attempt].refusal = doubt.as_ref().map(Doubt::to_string);
        }
        if let Some(latest @ Some(Doubt::Colleague(other))) = doubts.last()
            && self.accepted().next().is_none()
            && doubts.iter().filter(|&doubt| doubt == latest).count() >= MAX_MATCHES
        {
            self.stop(format!("the walker matches \"{other}\", who is enrolled already; add walks to that id instead"));
        }
    }

    /// Takes back a walk that turns out to have had company.
    fn withdraw(&mut self, passage: u64, gallery: &Recogniser) {
        if let Some(place) = self.offered.iter().rposition(|walk| self.attempts[walk.attempt].passage == passage) {
            let walk = self.offered.remove(place);
            self.attempts[walk.attempt].refusal = Some(Unfit::NotAlone.to_string());
            self.screen(gallery);
        }
    }
}
