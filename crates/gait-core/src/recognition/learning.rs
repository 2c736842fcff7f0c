//! Which of a subject's later walks to keep, so that they are known in more than what they enrolled in.
//!
//! A wrong admit opens the door once, but a wrongly learnt walk would open it from then on. So a walk needs more
//! evidence to be learnt than to be admitted, and must also match the operator's own walks, which learning never
//! changes. A chain of walks that are each a little less like the subject therefore leads nowhere.

use std::time::Duration;

use super::{Params, Recogniser, Sample};

/// The most learnt walks that a subject has.
pub const MOST_LEARNT: usize = 8;

/// Learning takes someone else for the subject this many times less often than admission does.
const STRICTNESS: f64 = 10.0;
/// The subject must be this much likelier than the next, in the logarithm, so that no look-alike is in the running.
const CLEAR_LEAD: f32 = 5.0;
/// The share of strangers whose walk would match the operator's walks alone well enough.
const ANCHOR_RATE: f64 = 0.01;
/// The least time between two learnt walks: longer than a working day, and shorter than from one morning to the next.
const NEXT_DAY: Duration = Duration::from_hours(18);
/// The same once the set is full, when there is less to gain from each refit.
const NEXT_WEEK: Duration = Duration::from_hours(7 * 24);
/// A walk this old gives way to any new one, since people change. It spans the clothes of all seasons.
const OUTDATED: Duration = Duration::from_hours(365 * 24);

/// What is known of one subject.
#[derive(Debug, Clone)]
pub struct Known<'a> {
    /// Their id.
    pub id: &'a str,
    /// The walks that an operator enrolled.
    pub enrolled: Vec<&'a Sample>,
    /// Their learnt walks, each with its age. One that cannot be read has no sample.
    pub learnt: Vec<(Option<&'a Sample>, Duration)>,
}

/// Where a newly learnt walk goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    /// Beside the others.
    Add,
    /// In place of the one at this index of [`Known::learnt`].
    Replace(usize),
}

/// Whether to learn the walk of a lone passage that named this subject. `has_badge` says that their badge came with it.
pub fn consider(gallery: &Recogniser, known: &Known, walk: &Sample, has_badge: bool) -> Option<Placement> {
    let ages: Vec<_> = known.learnt.iter().map(|&(_, age)| age).collect();
    if known.enrolled.is_empty() || !is_due(&ages) {
        return None;
    }
    if !Grounds::of(gallery, known, walk).suffice(&Needed::by(gallery, has_badge)) {
        return None;
    }
    if ages.len() < MOST_LEARNT {
        return Some(Placement::Add);
    }
    let learnt = known.learnt.iter().filter_map(|&(sample, _)| sample);
    let all: Vec<_> = known.enrolled.iter().copied().chain(learnt).chain([walk]).collect();
    // How well the other walks account for one, and so how little it adds.
    let redundancy = |one: &Sample| {
        let rest: Vec<_> = all.iter().copied().filter(|&other| !std::ptr::eq(other, one)).collect();
        gallery.compare(one, &rest)
    };
    let held: Vec<_> = known.learnt.iter().map(|&(sample, age)| (sample.map_or(f32::MAX, redundancy), age)).collect();
    least_useful(&held, redundancy(walk)).map(Placement::Replace)
}

fn is_due(ages: &[Duration]) -> bool {
    let interval = if ages.len() < MOST_LEARNT { NEXT_DAY } else { NEXT_WEEK };
    ages.iter().all(|&age| age >= interval)
}

/// Of walks with these redundancies and ages, the one that should give way to a new one, if any.
fn least_useful(held: &[(f32, Duration)], new_redundancy: f32) -> Option<usize> {
    let oldest = (0..held.len()).max_by_key(|&place| held[place].1).filter(|&place| held[place].1 >= OUTDATED);
    let most_redundant = (0..held.len()).max_by(|&a, &b| held[a].0.total_cmp(&held[b].0));
    oldest.or(most_redundant.filter(|&place| held[place].0 > new_redundancy))
}

/// The evidence that a walk is the subject's.
#[derive(Debug, Clone, Copy)]
struct Grounds {
    /// By all their walks.
    own: f32,
    /// By the operator's alone.
    anchor: f32,
    /// That it is the likeliest other subject's instead.
    rival: f32,
}

#[derive(Debug, Clone, Copy)]
struct Needed {
    own: f32,
    anchor: f32,
}

impl Grounds {
    fn of(gallery: &Recogniser, known: &Known, walk: &Sample) -> Self {
        let anchor = gallery.compare(walk, &known.enrolled);
        let mut grounds = Self { own: f32::NEG_INFINITY, anchor, rival: f32::NEG_INFINITY };
        for (id, evidence) in gallery.evidence(walk) {
            if id == known.id {
                grounds.own = evidence;
            } else {
                grounds.rival = grounds.rival.max(evidence);
            }
        }
        grounds
    }

    fn suffice(&self, needed: &Needed) -> bool {
        self.own > needed.own && self.own > self.rival + CLEAR_LEAD && self.anchor > needed.anchor
    }
}

impl Needed {
    fn by(gallery: &Recogniser, has_badge: bool) -> Self {
        let rate = learning_rate(gallery.params(), gallery.subjects().len(), has_badge);
        Self { own: gallery.evidence_needed(rate), anchor: gallery.evidence_needed(ANCHOR_RATE) }
    }
}

/// The share of comparisons between two people that may be learnt from. A lenient door learns as a default one does.
fn learning_rate(params: Params, subjects: usize, has_badge: bool) -> f64 {
    let default = Params::default();
    let by_gait = params.max_stranger_rate.min(default.max_stranger_rate) / subjects.max(1) as f64;
    let by_badge = params.max_false_accept_rate.min(default.max_false_accept_rate);
    // A small gallery would otherwise learn more readily from a walk alone than with its badge.
    let rate = if has_badge { by_badge } else { by_gait.min(by_badge) };
    rate / STRICTNESS
}

#[cfg(test)]
mod tests {
    use super::*;

    fn days(days: u64) -> Duration {
        Duration::from_hours(24 * days)
    }

    #[test]
    fn a_walk_must_be_sure_clear_of_a_look_alike_and_like_the_operators_walks() {
        let needed = Needed { own: 8.0, anchor: 3.0 };
        let sound = Grounds { own: 12.0, anchor: 6.0, rival: -4.0 };
        assert!(sound.suffice(&needed));
        assert!(!Grounds { own: 7.0, ..sound }.suffice(&needed));
        assert!(!Grounds { rival: 9.0, ..sound }.suffice(&needed));
        assert!(!Grounds { own: 40.0, anchor: 1.0, ..sound }.suffice(&needed));
        assert!(!Grounds { own: f32::NAN, ..sound }.suffice(&needed));
    }

    #[test]
    fn learning_is_stricter_than_admission_and_no_setting_loosens_it() {
        let default = Params::default();
        let lenient = Params { max_stranger_rate: 0.5, max_false_accept_rate: 0.5, ..default };
        let strict = Params { max_stranger_rate: 1e-5, max_false_accept_rate: 1e-5, ..default };
        for subjects in [1, 30, 10_000] {
            assert!(learning_rate(default, subjects, true) < default.max_false_accept_rate);
            assert!(learning_rate(default, subjects, false) < default.max_stranger_rate / subjects as f64);
            assert!(learning_rate(default, subjects, false) <= learning_rate(default, subjects, true));
            for has_badge in [false, true] {
                let rate = |params| learning_rate(params, subjects, has_badge);
                assert!(rate(lenient) == rate(default) && rate(strict) < rate(default));
            }
        }
    }

    #[test]
    fn one_walk_is_learnt_a_day_and_one_a_week_once_the_set_is_full() {
        assert!(is_due(&[]) && is_due(&[days(9), days(1)]));
        assert!(!is_due(&[days(9), Duration::from_hours(9)]));
        assert!(!is_due(&[days(6); MOST_LEARNT]) && is_due(&[days(7); MOST_LEARNT]));
    }

    #[test]
    fn an_outdated_walk_gives_way_first_and_then_the_one_that_adds_least() {
        let held = [(5.0, days(300)), (20.0, days(10)), (9.0, days(30))];
        assert_eq!(least_useful(&held, 12.0), Some(1));
        assert_eq!(least_useful(&held, 25.0), None);
        assert_eq!(least_useful(&[(20.0, days(10)), (5.0, days(400))], 25.0), Some(1));
    }
}
