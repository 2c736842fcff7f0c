//! Claims: a badge says who a walker is, and the walk must agree.
//!
//! At most one claim and one walk wait at a time, and each is used once. Where a badge is required, a walk's passage
//! is held back until its claim comes, so that one record says who it was and whether they got in.

use std::collections::VecDeque;
use std::mem;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use tokio::sync::oneshot;
use uuid::Uuid;

use super::{ADMIT_FOR, Action, Core};
use crate::config::{Badge, Label};
use crate::pipeline::{Concern, Passage};
use crate::recognition::{Method, Question, Reason, Verdict};
use crate::walker::Motion;

/// This many walks that fail a subject's claim within [`LOCKOUT`] stop its claims, since each is a guess.
const MAX_FAILURES: usize = 5;
const LOCKOUT: SignedDuration = SignedDuration::from_mins(10);
/// Readers often report one swipe twice.
const SAME_SWIPE: SignedDuration = SignedDuration::from_secs(2);
/// Someone approaching within this of the lane's near end could come in with whoever is at the reader.
const FOLLOWING_M: f32 = 1.0;

/// Why a claim is not verified.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "each message says it")]
pub enum Denial {
    #[error("no one walked the lane in time")]
    NoWalk,
    #[error("another claim came before the walk did")]
    Superseded,
    #[error("the same claim was verified a moment ago")]
    Repeated,
    #[error("the walker was not alone")]
    MultiplePeople,
    #[error("no one with this id may enter: they are not enrolled, or are disabled or expired")]
    NotAllowed,
    #[error("too many walks have failed this claim; try again in ten minutes")]
    LockedOut,
    #[error("this door has not caught up with its site for too long, and admits no one")]
    StaleGallery,
    #[error(transparent)]
    #[serde(untagged)]
    Walk(Reason),
}

/// What came of a claim.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Answer {
    /// Whether a lone walker matched the subject, who may enter.
    pub outcome: Result<(), Denial>,
    /// Whether the claim signalled the door.
    pub admit: bool,
    /// The id of the passage that it was judged against.
    pub passage: Option<Uuid>,
}

impl From<Denial> for Answer {
    fn from(denial: Denial) -> Self {
        Self { outcome: Err(denial), admit: false, passage: None }
    }
}

struct Claim {
    subject: Label,
    made: Timestamp,
    reply: oneshot::Sender<Answer>,
}

impl Claim {
    fn answer(self, answer: impl Into<Answer>) {
        // A reader need not wait for its answer.
        let _ = self.reply.send(answer.into());
    }
}

/// A walk that has its verdict, and as yet no claim.
struct Walked {
    passage: Passage,
    /// When its last frame arrived. A walk that the end of a recording decided has none.
    arrived: Option<Timestamp>,
    /// When it was judged. `None` once the lane has been out of sight, since anyone may have come meanwhile.
    judged: Option<Timestamp>,
    method: Method,
    /// Its event's id, unless it is being held back.
    reported: Option<Uuid>,
    /// Alerts that must follow that event.
    alerts: Vec<Concern>,
}

/// Where claims and walks meet.
#[derive(Default)]
pub(super) struct Desk {
    pub rules: Badge,
    claim: Option<Claim>,
    walked: Option<Walked>,
    failures: VecDeque<(Label, Timestamp)>,
    verified: Option<(Label, Timestamp)>,
}

/// Whether `now` is in the `span` that began at `start`. Setting the clock back ends a span rather than stretching it.
fn within(start: Timestamp, span: SignedDuration, now: Timestamp) -> bool {
    (SignedDuration::ZERO..span).contains(&now.duration_since(start))
}

fn seconds(seconds: u32) -> SignedDuration {
    SignedDuration::from_secs(seconds.into())
}

impl Desk {
    /// The frames have stopped or skipped.
    pub fn lose_sight(&mut self) {
        self.walked.iter_mut().for_each(|walked| walked.judged = None);
    }

    fn is_waiting(&self, walked: &Walked, now: Timestamp) -> bool {
        walked.judged.is_some_and(|judged| within(judged, seconds(self.rules.after_s), now))
    }

    fn refusal(&mut self, subject: &Label, now: Timestamp) -> Option<Denial> {
        self.failures.retain(|&(_, failed)| now.duration_since(failed) < LOCKOUT);
        if self.failures.iter().filter(|(id, _)| id == subject).count() >= MAX_FAILURES {
            return Some(Denial::LockedOut);
        }
        self.verified.take_if(|(_, verified)| !within(*verified, SAME_SWIPE, now));
        self.verified.as_ref().filter(|(id, _)| id == subject).map(|_| Denial::Repeated)
    }
}

impl Core {
    /// Claims that whoever has just walked, or is about to, is `subject`. It is judged with the frames that follow.
    pub fn claim(&mut self, subject: Label, now: Timestamp) -> oneshot::Receiver<Answer> {
        let (reply, answer) = oneshot::channel();
        let claim = Claim { subject, made: now, reply };
        if let Some(denial) = self.desk.refusal(&claim.subject, now) {
            claim.answer(denial);
        } else if self.desk.rules.before_s == 0 && self.desk.walked.is_none() {
            claim.answer(Denial::NoWalk);
        } else if let Some(earlier) = self.desk.claim.replace(claim) {
            earlier.answer(Denial::Superseded);
        }
        answer
    }

    /// Takes in a passage, and reports it unless a badge could yet admit its walker.
    pub(super) fn receive(&mut self, passage: Passage, arrived: Option<Timestamp>, now: Timestamp) -> Vec<Action> {
        let mut actions = self.dismiss_walk(now);
        let method = self.recogniser.params().method;
        let mut walked = Walked { passage, arrived, judged: Some(now), method, reported: None, alerts: Vec::new() };
        let is_prompt = arrived.is_none_or(|arrived| now < arrived + ADMIT_FOR);
        if !self.desk.rules.required {
            walked.reported = Some(self.report(&mut walked.passage, arrived, now, &mut actions));
        } else if !is_prompt || walked.passage.sample.is_none() || !walked.passage.alerts.is_empty() {
            actions.extend(self.release(&mut walked, now));
        }
        self.desk.walked = Some(walked).filter(|_| is_prompt);
        self.expire_claim(now);
        if let Some(claim) = self.desk.claim.take() {
            actions.extend(self.judge(claim, arrived, now));
        }
        actions
    }

    /// Takes in an alert, which waits for its passage if that is being held back.
    pub(super) fn raise(&mut self, number: u64, concern: Concern, now: Timestamp) -> Vec<Action> {
        let mut actions = Vec::new();
        let Some(mut walked) = self.desk.walked.take_if(|walked| walked.passage.number == number) else {
            return self.alert(number, concern, now).into_iter().collect();
        };
        walked.alerts.push(concern);
        if concern == Concern::MultiplePeople || walked.reported.is_some() {
            actions = self.release(&mut walked, now);
        }
        walked.passage.alerts.extend(Some(concern).filter(|&concern| concern == Concern::MultiplePeople));
        self.desk.walked = Some(walked);
        actions
    }

    /// Judges a claim that followed its walk, and ends the waits that have run out.
    pub(super) fn attend_desk(&mut self, now: Timestamp) -> Vec<Action> {
        let method = self.recogniser.params().method;
        match &self.desk.walked {
            Some(walked) if !self.desk.is_waiting(walked, now) || walked.method != method => self.dismiss_walk(now),
            Some(_) => match self.desk.claim.take() {
                Some(claim) => {
                    let made = claim.made;
                    self.judge(claim, Some(made), now)
                }
                None => Vec::new(),
            },
            None => {
                self.expire_claim(now);
                Vec::new()
            }
        }
    }

    /// Reports the waiting walk, since its recording may be the last. A claim can still be verified against it.
    pub(super) fn stop_holding(&mut self, now: Timestamp) -> Vec<Action> {
        let Some(mut walked) = self.desk.walked.take() else { return Vec::new() };
        let actions = self.release(&mut walked, now);
        self.desk.walked = Some(walked);
        actions
    }

    /// Lets go of the waiting walk, which no claim can then use.
    fn dismiss_walk(&mut self, now: Timestamp) -> Vec<Action> {
        self.desk.walked.take().map(|mut walked| self.release(&mut walked, now)).unwrap_or_default()
    }

    fn expire_claim(&mut self, now: Timestamp) {
        let span = seconds(self.desk.rules.before_s);
        if let Some(claim) = self.desk.claim.take_if(|claim| !within(claim.made, span, now)) {
            claim.answer(Denial::NoWalk);
        }
    }

    /// Reports a walk that is being held back as admitting no one, and then its alerts.
    fn release(&mut self, walked: &mut Walked, now: Timestamp) -> Vec<Action> {
        if walked.reported.is_none() && mem::take(&mut walked.passage.admit) {
            walked.passage.alerts.push(Concern::NoClaim);
        }
        self.publish(walked, now)
    }

    fn publish(&mut self, walked: &mut Walked, now: Timestamp) -> Vec<Action> {
        let mut actions = Vec::new();
        if walked.reported.is_none() {
            walked.reported = Some(self.report(&mut walked.passage, walked.arrived, now, &mut actions));
        }
        actions.extend(walked.alerts.drain(..).filter_map(|concern| self.alert(walked.passage.number, concern, now)));
        actions
    }

    /// Uses up a claim and the waiting walk. `completed` is when the later of the two arrived.
    fn judge(&mut self, claim: Claim, completed: Option<Timestamp>, now: Timestamp) -> Vec<Action> {
        let Some(mut walked) = self.desk.walked.take() else {
            claim.answer(Denial::NoWalk);
            return Vec::new();
        };
        let is_held = walked.reported.is_none();
        let outcome = self.verify(&claim.subject, &mut walked, now);
        (walked.passage.admit, walked.arrived) = (outcome.is_ok(), completed);
        let actions = self.publish(&mut walked, now);
        self.desk.verified = outcome.is_ok().then(|| (claim.subject.clone(), now));
        let admit = is_held && self.status.live && walked.passage.admit;
        claim.answer(Answer { outcome, admit, passage: walked.reported });
        actions
    }

    /// Compares the walk with the subject's, and writes what that shows into its passage.
    fn verify(&mut self, subject: &Label, walked: &mut Walked, now: Timestamp) -> Result<(), Denial> {
        let passage = &mut walked.passage;
        let Some(sample) = &passage.sample else {
            return Err(Denial::Walk(passage.reason.unwrap_or(Reason::Interrupted)));
        };
        let question = Question { claim: Some(subject), candidates: 0, wary: self.pipeline.is_wary(passage.decided_s) };
        let is_other = passage.subject.as_deref().is_some_and(|id| id != &**subject);
        let is_allowed = self.roster.admits(subject, now.max(self.expired_through));
        if is_other || self.recogniser.decide(sample, question).outcome.is_err() {
            // The pipeline has counted the walks that it rejected itself.
            if passage.reason.is_none() && self.pipeline.count_rejection(passage.decided_s) {
                walked.alerts.push(Concern::RepeatedRejections);
            }
            if is_other {
                passage.alerts.push(Concern::WrongClaim);
            } else {
                let reason = Reason::ClaimRejected;
                (passage.verdict, passage.reason, passage.subject) = (reason.verdict(), Some(reason), None);
            }
            self.desk.failures.extend(is_allowed.then(|| (subject.clone(), now)));
            return Err(if is_allowed { Denial::Walk(Reason::ClaimRejected) } else { Denial::NotAllowed });
        }
        (passage.verdict, passage.reason, passage.subject) = (Verdict::Identified, None, Some(subject.to_string()));
        if !passage.alerts.contains(&Concern::MultiplePeople) && self.is_followed(passage.track) {
            passage.alerts.push(Concern::MultiplePeople);
        }
        if passage.alerts.contains(&Concern::MultiplePeople) {
            return Err(Denial::MultiplePeople);
        }
        if self.bar_if_stale(passage, now) {
            return Err(Denial::StaleGallery);
        }
        if is_allowed { Ok(()) } else { Err(Denial::NotAllowed) }
    }

    /// The pipeline sees company only while the walker is in view, and at the reader they may no longer be.
    fn is_followed(&self, walker: u64) -> bool {
        let reach_m = self.pipeline.settings().lane.near_m + FOLLOWING_M;
        let mut others = self.pipeline.people().filter(|other| other.id != walker && other.range_m() < reach_m);
        others.any(|other| other.advance_m() > FOLLOWING_M && other.motion() != Motion::Leaving)
    }
}
