use std::sync::LazyLock;

use super::tests::{ADA, STRANGER, ada, door, events, run, walk};
use super::*;
use crate::gallery::Subject;
use crate::recognition::Reason;
use crate::simulate::{Person, Scene, Walker};

/// A door that is handed passages and claims at chosen times, in seconds.
struct Trial {
    core: Core,
    told: Vec<EventKind>,
}

fn at(time_s: i64) -> Timestamp {
    Timestamp::from_second(time_s).unwrap()
}

/// What the pipeline makes of a walk by Ada or the stranger.
fn passage(person: u64) -> Passage {
    static PASSAGES: LazyLock<[Passage; 2]> = LazyLock::new(|| {
        [ADA, STRANGER].map(|person| {
            let shared = |action| if let Action::Share(passage) = action { Some(passage) } else { None };
            Arc::unwrap_or_clone(run(&mut door(|_| {}), &walk(person, 0), 0).into_iter().find_map(shared).unwrap())
        })
    });
    PASSAGES[usize::from(person != ADA)].clone()
}

impl Trial {
    fn new(edit: impl FnOnce(&mut Config)) -> Self {
        let core = door(|config| {
            config.badge.required = true;
            edit(config);
        });
        Self { core, told: Vec::new() }
    }

    fn step(&mut self, act: impl FnOnce(&mut Core) -> Vec<Action>) {
        self.told.extend(events(act(&mut self.core)).into_iter().map(|event| event.kind));
    }

    fn wait(&mut self, time_s: i64) {
        self.step(|core| core.attend_desk(at(time_s)));
    }

    fn walk(&mut self, passage: Passage, time_s: i64) {
        self.step(|core| core.receive(passage, Some(at(time_s)), at(time_s)));
        self.wait(time_s);
    }

    /// Gives a way to read the outcome, and whether it admitted, once there is one.
    fn claim(&mut self, id: &str, time_s: i64) -> impl FnMut() -> (Result<(), Denial>, bool) + use<> {
        let mut answer = self.core.claim(id.parse().unwrap(), at(time_s));
        self.wait(time_s);
        move || answer.try_recv().map(|answer| (answer.outcome, answer.admit)).unwrap()
    }

    /// The events so far, each in a word or two.
    fn story(&self) -> Vec<String> {
        let tell = |kind: &EventKind| match kind {
            EventKind::Passage(passage) => {
                let who = passage.subject.clone().or(passage.reason.map(|reason| format!("{reason:?}"))).unwrap();
                format!("{who} {} {:?}", if passage.admit { "in" } else { "out" }, passage.alerts)
            }
            EventKind::Admit { expires, .. } => format!("admit until {}", expires.as_second()),
            EventKind::Alert { reason, .. } => format!("{reason:?}"),
            EventKind::Sensor(_) => "sensor".into(),
        };
        self.told.iter().map(tell).collect()
    }
}

const ADMITTED: (Result<(), Denial>, bool) = (Ok(()), true);
const REJECTED: (Result<(), Denial>, bool) = (Err(Denial::Walk(Reason::ClaimRejected)), false);

#[test]
fn a_stale_door_admits_by_neither_gait_nor_badge() {
    for required in [false, true] {
        let mut trial = Trial::new(|config| config.badge.required = required);
        trial.core.admit_until(Some(at(1)));
        let mut claim = trial.claim("ada", 0);
        trial.walk(passage(ADA), 1);
        assert_eq!(claim(), (Err(Denial::StaleGallery), false));
        assert_eq!(trial.story(), ["ada out [StaleGallery]"]);
    }
}

#[test]
fn a_claim_just_before_or_after_the_walk_admits_once() {
    let mut trial = Trial::new(|_| {});
    let mut before = trial.claim("ada", 0);
    trial.walk(passage(ADA), 9);
    assert_eq!([before(), trial.claim("ada", 10)()], [ADMITTED, (Err(Denial::Repeated), false)]);
    trial.walk(passage(ADA), 10);
    trial.wait(20);

    trial.walk(passage(ADA), 100);
    assert_eq!(trial.claim("ada", 105)(), ADMITTED);
    let mut spare = trial.claim("ada", 108);
    trial.wait(118);
    assert_eq!(spare(), (Err(Denial::NoWalk), false));
    assert_eq!(trial.story(), ["ada in []", "admit until 12", "ada out [NoClaim]", "ada in []", "admit until 108"]);
}

#[test]
fn a_claim_and_a_walk_too_far_apart_admit_no_one_even_if_the_clock_goes_back() {
    for (claim_s, walk_s) in [(0, 10), (0, -100)] {
        let mut trial = Trial::new(|_| {});
        let mut answer = trial.claim("ada", claim_s);
        trial.walk(passage(ADA), walk_s);
        trial.wait(walk_s + 10);
        assert_eq!((answer(), trial.story()), ((Err(Denial::NoWalk), false), vec!["ada out [NoClaim]".into()]));
    }
    for claim_s in [10, -100] {
        let mut trial = Trial::new(|_| {});
        trial.walk(passage(ADA), 0);
        let _pending = trial.claim("ada", claim_s);
        trial.wait(claim_s + 1);
        assert_eq!(trial.story(), ["ada out [NoClaim]"]);
    }
}

#[test]
fn a_walk_is_tried_against_one_claim_only() {
    let mut trial = Trial::new(|_| {});
    let (mut first, mut second) = (trial.claim("ada", 0), trial.claim("bob", 1));
    trial.walk(passage(ADA), 2);
    let _late = trial.claim("ada", 3);
    assert_eq!([first(), second()], [(Err(Denial::Superseded), false), (Err(Denial::NotAllowed), false)]);
    assert_eq!(trial.story(), ["ada out [WrongClaim]"]);
}

#[test]
fn failed_claims_count_as_retries_and_then_lock_the_badge_out() {
    let mut trial = Trial::new(|_| {});
    for time_s in 0..5 {
        // The first three are Ada with another's badge, whom identification did not reject.
        trial.walk(passage(if time_s < 3 { ADA } else { STRANGER }), time_s);
        assert!(trial.claim("bob", time_s)().0.is_err());
    }
    assert_eq!(trial.story()[3], "RepeatedRejections");
    for time_s in 10..15 {
        trial.walk(passage(STRANGER), time_s);
        assert_eq!(trial.claim("ada", time_s)(), REJECTED);
    }
    trial.walk(passage(ADA), 20);
    assert_eq!(trial.claim("ada", 20)(), (Err(Denial::LockedOut), false));
    trial.walk(Passage { decided_s: 700.0, ..passage(ADA) }, 700);
    assert_eq!(trial.claim("ada", 700)(), ADMITTED);
}

#[test]
fn company_before_or_after_the_verdict_spoils_the_claim() {
    let crowded = (Err(Denial::MultiplePeople), false);
    let mut trial = Trial::new(|_| {});
    let mut answer = trial.claim("ada", 0);
    trial.walk(Passage { admit: false, alerts: vec![Concern::MultiplePeople], ..passage(ADA) }, 1);
    assert_eq!(answer(), crowded);

    trial.walk(passage(ADA), 100);
    trial.step(|core| core.raise(passage(ADA).number, Concern::MultiplePeople, at(101)));
    assert_eq!(trial.claim("ada", 102)(), crowded);
    assert_eq!(trial.story(), ["ada out [MultiplePeople]", "ada out [NoClaim]", "MultiplePeople"]);
}

#[test]
fn someone_who_comes_up_while_the_walker_is_at_the_reader_spoils_the_claim() {
    let mut trial = Trial::new(|_| {});
    trial.walk(Passage { track: 99, ..passage(ADA) }, 0);
    let follower = Walker::new(&Person::new(STRANGER), 0, 0);
    for frame in Scene::new(1, [follower]).frames() {
        trial.step(|core| core.handle(Input::Frame(Arc::new(frame), at(1)), || at(1)));
        if trial.core.pipeline.people().any(|person| person.range_m() < 3.0) {
            break;
        }
    }
    assert_eq!(trial.claim("ada", 2)(), (Err(Denial::MultiplePeople), false));
    assert_eq!(trial.story(), ["ada out [MultiplePeople]"]);
}

#[test]
fn a_fault_or_a_change_while_the_walk_waits_admits_no_one() {
    let mut trial = Trial::new(|_| {});
    trial.walk(passage(ADA), 0);
    trial.core.set_roster(Roster::new(&[Subject { suspended: true, ..ada() }], None));
    assert_eq!(trial.claim("ada", 1)(), (Err(Denial::NotAllowed), false));

    trial.core.set_roster(Roster::new(&[ada()], None));
    trial.walk(passage(ADA), 100);
    trial.step(|core| core.handle(Input::Lost(Fault::NoFrames), || at(101)));
    let _pending = trial.claim("ada", 102);
    assert_eq!(trial.story(), ["ada out []", "ada out [NoClaim]", "sensor"]);
}

#[test]
fn a_claim_is_verified_but_signals_nothing_in_a_replay_or_where_gait_alone_admits() {
    let mut replay = Trial::new(|config| config.source.kind = SourceKind::Replay);
    replay.walk(passage(ADA), 0);
    assert_eq!((replay.claim("ada", 1)(), replay.story()), ((Ok(()), false), vec!["ada in []".into()]));

    let mut open = Trial::new(|config| config.badge.required = false);
    open.walk(passage(ADA), 0);
    assert_eq!(open.claim("ada", 1)(), (Ok(()), false));
    assert_eq!(open.story(), ["ada in []", "admit until 3"]);
}
