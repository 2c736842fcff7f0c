//! Following each walker from their verdict to a ruling.

use super::claims::{self, Swipe};
use super::retries::Retries;
use super::walker::{Applicant, Badge};
use super::{
    Answer, Awaiting, BadgeRules, Case, Claim, CompanyRule, Concern, Conditions, Denial, Entrant, Identity, Passage,
    Ruling, Withheld, decide,
};
use crate::pipeline::{self, Pipeline, Progress, Visitor};

/// Readers often report one swipe twice. After a failure the time is shorter, since the badge's holder may be next.
const SAME_SWIPE_S: f64 = 2.0;
const SAME_FAILED_SWIPE_S: f64 = 1.0;
/// After an admit, company is an alert for this long, which is about as long as a door stays open,
pub(super) const OPEN_S: f64 = 6.0;
/// or until the walker has been out of view for this long.
const GONE_IN_S: f64 = 2.0;
/// Someone who is not cleared and stays at the door for this long is an alert.
const LONG_WAIT_S: f64 = 20.0;

/// What a site has chosen for its door.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[allow(missing_docs, reason = "each type says it")]
pub struct Policy {
    pub company: CompanyRule,
    pub badge: BadgeRules,
}

/// Something that the door has decided or noticed.
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs, reason = "each type says it")]
pub enum Event {
    Passage(NumberedPassage),
    Alert(Alert),
    Claim(Answer),
}

impl Event {
    /// The passage, if it is one.
    pub fn into_passage(self) -> Option<Passage> {
        if let Self::Passage(report) = self { Some(*report.passage) } else { None }
    }
}

/// A passage, and which walk it is of.
#[derive(Debug, Clone, PartialEq)]
pub struct NumberedPassage {
    /// The walk's [number](crate::pipeline::Identification::number).
    pub number: u64,
    /// The id of the walker's track.
    pub track: u64,
    /// The record.
    pub passage: Box<Passage>,
}

/// A concern that is not part of a passage's record.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Alert {
    /// What it is.
    pub reason: Concern,
    /// The number of the passage that it follows, if it concerns one.
    pub passage: Option<u64>,
    /// The time of the frame in which it arose.
    pub time_s: f64,
}

/// The state of one door: who waits for a ruling, which badges have been read, and who has been refused.
#[derive(Debug, Default)]
pub struct Controller {
    /// It may be changed between frames.
    pub policy: Policy,
    walkers: Vec<Applicant>,
    /// The claims made since the last frame.
    swipes: Vec<Swipe>,
    /// A claim that has come before its walk.
    early: Option<Swipe>,
    /// The last badge that was tried, and until when it would be the same swipe.
    last_swipe: Option<(String, f64)>,
    tickets: u64,
    retries: Retries,
    /// Whether someone's long wait has been raised, and is not over.
    is_blocked: bool,
}

/// What one update works with.
struct Moment<'a> {
    pipeline: &'a Pipeline,
    conditions: &'a Conditions<'a>,
    now_s: f64,
    is_last_chance: bool,
}

impl Controller {
    /// A door that no one has come to yet.
    pub fn new(policy: Policy) -> Self {
        Self { policy, ..Self::default() }
    }

    /// Claims that whoever is at the door, or is the next to arrive, is `subject`. A later update gives the [`Answer`]
    /// with the ticket that this returns.
    pub fn claim(&mut self, subject: &str, is_locked_out: bool) -> u64 {
        self.tickets += 1;
        self.swipes.push(Swipe { ticket: self.tickets, subject: subject.to_owned(), is_locked_out, made_s: 0.0 });
        self.tickets
    }

    /// Whether a claim waits for a walker.
    pub fn has_claim(&self) -> bool {
        self.early.is_some() || !self.swipes.is_empty()
    }

    /// Whether someone who is not cleared has been at the door for a long time, and still is.
    pub fn is_blocked(&self) -> bool {
        self.is_blocked
    }

    /// Takes in what `pipeline` has just `found`, and rules on whoever it can.
    pub fn update(&mut self, pipeline: &Pipeline, found: &[pipeline::Event], conditions: &Conditions) -> Vec<Event> {
        let is_last_chance = found.contains(&pipeline::Event::Ended);
        let moment = Moment { pipeline, conditions, now_s: pipeline.crowd().now_s(), is_last_chance };
        let mut events = Vec::new();
        self.retries.forget(moment.now_s);
        found.iter().for_each(|event| self.take(event, &moment));
        self.walkers.iter_mut().for_each(|walker| walker.follow_gallery(pipeline.recogniser()));
        self.close_turns(&moment);
        self.match_claims(&moment, &mut events);
        for index in 0..self.walkers.len() {
            self.rule(index, &moment, &mut events);
            self.answer(index, &moment, &mut events);
            self.raise_alerts(index, &moment, &mut events);
        }
        self.walkers.retain(|walker| pipeline.crowd().get(walker.visit).is_some());
        self.watch_for_long_wait(&moment, &mut events);
        if is_last_chance {
            self.retries = Retries::default();
        }
        events
    }

    /// The sensor is down, so no walk will come and time stands still. Answers the claims, and forgets every walk.
    /// The pipeline's interruption must have been taken in first.
    pub fn lose_sensor(&mut self, conditions: &Conditions) -> Vec<Event> {
        self.walkers.clear();
        self.retries = Retries::default();
        self.last_swipe = None;
        self.early.take().map(|swipe| unmatched(swipe, Denial::NoWalk, conditions)).into_iter().collect()
    }

    fn take(&mut self, event: &pipeline::Event, moment: &Moment) {
        let recogniser = moment.pipeline.recogniser();
        match event {
            pipeline::Event::Judged(identification) => {
                let mut walker = Applicant::new(identification, recogniser, moment.now_s);
                if walker.sample.as_ref().is_some_and(|sample| self.retries.keeps_trying(sample, recogniser)) {
                    walker.tighten(recogniser);
                }
                self.walkers.push(walker);
            }
            pipeline::Event::Interrupted => self.walkers.iter_mut().for_each(|walker| walker.is_interrupted = true),
            pipeline::Event::Accompanied(_) | pipeline::Event::Ended => {}
        }
    }

    /// Ends the turn at the reader of those whose time is up, or who have left it.
    fn close_turns(&mut self, moment: &Moment) {
        let crowd = moment.pipeline.crowd();
        for walker in self.walkers.iter_mut().filter(|walker| matches!(walker.badge, Badge::Awaited)) {
            let is_over = crowd.get(walker.visit).is_none_or(|visitor| match visitor.arrived_s {
                Some(arrived_s) => {
                    let is_overdue = moment.now_s - arrived_s.max(walker.judged_s) > self.policy.badge.after_s.into();
                    is_overdue || claims::has_left_reader(visitor, crowd)
                }
                None => !visitor.is_tracked,
            });
            if is_over || walker.is_interrupted {
                walker.badge = Badge::Missed;
            }
        }
    }

    fn match_claims(&mut self, moment: &Moment, events: &mut Vec<Event>) {
        let mut refuse = |swipe, denial| events.push(unmatched(swipe, denial, moment.conditions));
        self.early = self.early.take().and_then(|swipe| self.present(swipe, moment));
        for swipe in std::mem::take(&mut self.swipes) {
            let is_repeat = |(subject, until_s): &(String, f64)| *subject == swipe.subject && moment.now_s < *until_s;
            if self.last_swipe.as_ref().is_some_and(is_repeat) {
                refuse(swipe, Denial::Repeated);
                continue;
            }
            match self.present(Swipe { made_s: moment.now_s, ..swipe }, moment) {
                Some(swipe) if swipe.is_locked_out => refuse(swipe, Denial::LockedOut),
                Some(swipe) => self.early.replace(swipe).into_iter().for_each(|old| refuse(old, Denial::Superseded)),
                None => {}
            }
        }
        let before_s = f64::from(self.policy.badge.before_s);
        if let Some(swipe) = self.early.take_if(|swipe| moment.now_s - swipe.made_s >= before_s) {
            refuse(swipe, Denial::NoWalk);
        }
    }

    /// Gives a claim to the walker at the reader, or gives it back if there is none. That is the first of those who wait,
    /// and never just whoever it fits: the badge may be in other hands than its holder's, who is next in the queue.
    fn present(&mut self, swipe: Swipe, moment: &Moment) -> Option<Swipe> {
        let (crowd, recogniser) = (moment.pipeline.crowd(), moment.pipeline.recogniser());
        let mut queue: Vec<(usize, &Visitor)> = Vec::new();
        for (index, walker) in self.walkers.iter().enumerate().filter(|(_, one)| matches!(one.badge, Badge::Awaited)) {
            queue.extend(crowd.get(walker.visit).filter(|visitor| visitor.arrived_s.is_some()).map(|one| (index, one)));
        }
        let arrived_s = |visitor: &Visitor| visitor.arrived_s.unwrap_or_default();
        queue.sort_by(|(_, one), (_, other)| arrived_s(one).total_cmp(&arrived_s(other)));
        let Some(&(first_index, first)) = queue.first() else { return Some(swipe) };
        let tried = |index: usize| (index, self.walkers[index].try_claim(&swipe, recogniser));
        let mut abreast = queue.iter().filter(|(_, other)| claims::came_abreast(first, other));
        let fitting = abreast.find_map(|&(index, _)| Some(tried(index)).filter(|(_, claim)| *claim == Claim::Verified));
        let (index, claim) = fitting.unwrap_or_else(|| tried(first_index));
        let same_swipe_s = if claim == Claim::Verified { SAME_SWIPE_S } else { SAME_FAILED_SWIPE_S };
        self.last_swipe = Some((swipe.subject.clone(), moment.now_s + same_swipe_s));
        self.walkers[index].badge = Badge::Presented { swipe, claim, is_answered: false };
        None
    }

    fn rule(&mut self, index: usize, moment: &Moment, events: &mut Vec<Event>) {
        let walker = &self.walkers[index];
        if walker.ruling.is_some() {
            return;
        }
        let case = self.case(walker, self.policy.badge.required, moment);
        let ruling = decide(&case);
        if !matches!(ruling, Ruling::Wait(_)) {
            let passage = Box::new(walker.passage(&case, ruling, moment.pipeline.frame_s(), moment.conditions));
            events.push(Event::Passage(NumberedPassage { number: walker.number, track: walker.visit.track, passage }));
            self.walkers[index].ruling = Some((ruling, moment.now_s));
        }
    }

    /// Answers a walker's claim as a door that requires one would rule, whether or not this one does.
    fn answer(&mut self, index: usize, moment: &Moment, events: &mut Vec<Event>) {
        let walker = &self.walkers[index];
        let Badge::Presented { swipe, is_answered: false, .. } = &walker.badge else { return };
        let made = walker.ruling.map(|(ruling, _)| ruling);
        let ruling = match made {
            Some(Ruling::Withhold(why)) if why != Withheld::NoClaim => Ruling::Withhold(why),
            _ => decide(&self.case(walker, true, moment)),
        };
        let outcome = match (walker.denial(moment.conditions), ruling) {
            (Some(denial), _) => Err(denial),
            (None, Ruling::Admit) => Ok(()),
            (None, Ruling::Withhold(why)) => Err(why.into()),
            (None, Ruling::Unidentified) => Err(Denial::NotAllowed),
            // A reader may not send the next badge until it has the answer to this one.
            (None, Ruling::Wait(Awaiting::Badge)) => Err(Denial::AwaitingCompany),
            (None, Ruling::Wait(Awaiting::Walker | Awaiting::Recognition)) => return,
        };
        let admit = self.policy.badge.required && made == Some(Ruling::Admit);
        let claimed = Some(swipe.subject.clone()).filter(|id| moment.conditions.knows(id));
        events.push(Event::Claim(Answer { ticket: swipe.ticket, claimed, outcome, admit, walk: Some(walker.number) }));
        if let Badge::Presented { is_answered, .. } = &mut self.walkers[index].badge {
            *is_answered = true;
        }
    }

    /// Raises what can follow a ruling: company at a door that has opened, and one refusal too many.
    fn raise_alerts(&mut self, index: usize, moment: &Moment, events: &mut Vec<Event>) {
        let (walker, pipeline) = (&self.walkers[index], moment.pipeline);
        let (Some((ruling, ruled_s)), Some(visitor)) = (walker.ruling, pipeline.crowd().get(walker.visit)) else {
            return;
        };
        let is_open = moment.now_s - ruled_s < OPEN_S && moment.now_s - visitor.seen_s.max(ruled_s) < GONE_IN_S;
        let is_followed = ruling == Ruling::Admit
            && is_open
            && !walker.has_company_alert
            && !walker.is_interrupted
            && self.case(walker, self.policy.badge.required, moment).has_uncleared_company();

        let walker = &mut self.walkers[index];
        let passage = Some(walker.number);
        let mut raise = |reason| events.push(Event::Alert(Alert { reason, passage, time_s: pipeline.frame_s() }));
        if is_followed {
            walker.has_company_alert = true;
            raise(Concern::MultiplePeople);
        }
        if !walker.is_counted_as_refused && walker.was_rejected() && visitor.progress() == Progress::Arrived {
            walker.is_counted_as_refused = true;
            // Someone who is being enrolled is meant to be unknown.
            let sample = walker.sample.as_ref().filter(|_| !pipeline.settings().whole_walks);
            if sample.is_some_and(|sample| self.retries.refuse(sample, pipeline.recogniser(), moment.now_s)) {
                raise(Concern::RepeatedRejections);
            }
        }
    }

    fn watch_for_long_wait(&mut self, moment: &Moment, events: &mut Vec<Event>) {
        let crowd = moment.pipeline.crowd();
        let blocker = crowd.visitors().iter().find(|visitor| {
            crowd.waited_s(visitor) >= Some(LONG_WAIT_S)
                && !self.person(visitor, self.policy.badge.required, moment).may_enter()
        });
        if let (Some(blocker), false) = (blocker, self.is_blocked) {
            let walker = self.walkers.iter().find(|walker| walker.visit == blocker.id && walker.ruling.is_some());
            let passage = walker.map(|walker| walker.number);
            events.push(Event::Alert(Alert { reason: Concern::LongWait, passage, time_s: moment.pipeline.frame_s() }));
        }
        self.is_blocked = blocker.is_some();
    }

    /// Gathers all that bears on `walker`. Their own badge counts if `badge_counts`, and the others' if it is required.
    fn case(&self, walker: &Applicant, badge_counts: bool, moment: &Moment) -> Case {
        let Moment { pipeline, conditions, now_s, is_last_chance } = *moment;
        let visitor = pipeline.crowd().get(walker.visit);
        let company = visitor.map(|visitor| pipeline.crowd().company_of(visitor, pipeline.settings()));
        let person = |(other, tie)| (self.person(other, self.policy.badge.required, moment), tie);
        let mut ready_s = visitor.and_then(|visitor| visitor.arrived_s).unwrap_or(now_s).max(walker.judged_s);
        if let Badge::Presented { swipe, .. } = &walker.badge {
            ready_s = ready_s.max(swipe.made_s);
        }
        Case {
            walker: walker.person(visitor.map_or(Progress::Gone, Visitor::progress), badge_counts, conditions),
            company: company.into_iter().flatten().map(person).collect(),
            company_rule: self.policy.company,
            is_interrupted: walker.is_interrupted,
            gallery: conditions.gallery,
            is_late: conditions.is_late,
            waited_s: now_s - ready_s,
            is_last_chance,
        }
    }

    fn person(&self, visitor: &Visitor, badge_counts: bool, moment: &Moment) -> Entrant {
        let progress = visitor.progress();
        if let Some(walker) = self.walkers.iter().find(|walker| walker.visit == visitor.id) {
            return walker.person(progress, badge_counts, moment.conditions);
        }
        let is_walking = moment.pipeline.crowd().is_still_walking(visitor, moment.pipeline.settings());
        let identity = if is_walking { Identity::Pending } else { Identity::Unknown };
        Entrant { identity, claim: if badge_counts { Claim::Missing } else { Claim::NotRequired }, progress }
    }
}

/// The answer to a claim that met no walk.
fn unmatched(swipe: Swipe, denial: Denial, conditions: &Conditions) -> Event {
    let claimed = Some(swipe.subject).filter(|id| conditions.knows(id));
    Event::Claim(Answer { ticket: swipe.ticket, claimed, outcome: Err(denial), admit: false, walk: None })
}
