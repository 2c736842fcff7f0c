use std::sync::LazyLock;

use gait_core::admission::{Passage, Withheld};
use gait_core::recognition::{Enrolled, Params, Reason, Verdict};
use gait_sim::{Person, Scene, Walker};
use gait_store::{Origin, Subject};

use super::*;
use crate::config::{Config, SourceKind};
use crate::daemon::engine::door_settings;

const ADA: u64 = 1;
const STRANGER: u64 = 2;

fn walk(person: u64, walk: u64) -> Scene {
    Scene::new(1, [Walker::new(&Person::new(person), 0, walk)])
}

fn run(core: &mut Core, scene: &Scene, lag_s: i64) -> Vec<Action> {
    let now = || Timestamp::UNIX_EPOCH + SignedDuration::from_secs(lag_s);
    scene
        .frames()
        .flat_map(|frame| core.handle(Input::Frame(Arc::new(frame), Timestamp::UNIX_EPOCH), now, Uuid::now_v7))
        .collect()
}

fn events(actions: Vec<Action>) -> Vec<DoorEvent> {
    actions
        .into_iter()
        .filter_map(|action| if let Action::Publish(event) = action { Some(Arc::unwrap_or_clone(event)) } else { None })
        .collect()
}

/// A door at which Ada is enrolled.
fn door(edit: impl FnOnce(&mut Config)) -> Core {
    static RECOGNISER: LazyLock<Arc<Recogniser>> = LazyLock::new(|| {
        let empty = Arc::new(Recogniser::fit(Params::default(), Vec::new()));
        let mut core = Core::new(door_settings(&Config::default()), empty, Timestamp::UNIX_EPOCH);
        let actions = (0..4).flat_map(|number| run(&mut core, &walk(ADA, number), 0));
        let shared = actions.filter_map(|action| if let Action::Share(event) = action { Some(event) } else { None });
        let samples = shared.filter_map(|event| Arc::unwrap_or_clone(event).into_identification()?.sample);
        let ada = Enrolled { id: "ada".into(), samples: samples.collect() };
        Arc::new(Recogniser::fit(Params::default(), vec![ada]))
    });
    let mut config = Config::default();
    edit(&mut config);
    let mut core = Core::new(door_settings(&config), RECOGNISER.clone(), Timestamp::UNIX_EPOCH);
    core.set_roster(Roster::new(&[ada()]));
    core
}

fn ada() -> Subject {
    Subject::new("ada".parse().unwrap(), Origin::Config { path: String::new() })
}

#[test]
fn the_roster_overrules_a_recogniser_that_is_out_of_date() {
    let passage = |roster: Roster| {
        let mut core = door(|config| config.log.stranger_details = true);
        core.set_roster(roster);
        only_passage(run(&mut core, &walk(ADA, 0), 1))
    };
    let expired = passage(Roster::new(&[Subject { expires: Timestamp::from_second(1).ok(), ..ada() }]));
    assert_eq!((expired.subject.as_deref(), expired.withheld), (Some("ada"), Some(Withheld::Expired)));
    let mut in_doubt = Roster::new(&[ada()]);
    in_doubt.is_in_doubt = true;
    assert_eq!(passage(in_doubt).withheld, Some(Withheld::StoreFault));
    let removed = passage(Roster::default());
    assert_eq!((removed.verdict, removed.subject, removed.candidates), (Verdict::Unknown, None, Vec::new()));
}

#[track_caller]
fn only_passage(actions: Vec<Action>) -> Passage {
    assert!(!actions.iter().any(|action| matches!(action, Action::Admit { .. })), "expected no admit");
    match &events(actions)[..] {
        [DoorEvent { kind: EventKind::Passage(passage), .. }] => Passage::clone(passage),
        other => panic!("expected one passage, found {other:?}"),
    }
}

#[test]
fn a_live_match_is_followed_by_an_admit_that_expires() {
    let mut actions = run(&mut door(|_| {}), &walk(ADA, 0), 1);
    actions.retain(|action| !matches!(action, Action::Share(_)));
    let [Action::Publish(published), Action::Admit { id, passage, subject, expires }, Action::Show(Light::Green)] =
        &actions[..]
    else {
        panic!("{actions:?}")
    };
    assert_eq!((passage, subject.as_str(), *expires), (published, "ada", Timestamp::UNIX_EPOCH + ADMIT_FOR));
    assert!(*id > passage.id);
}

#[test]
fn a_change_of_roster_or_lease_calls_once_for_a_recheck_of_admits() {
    let mut core = door(|_| {});
    let time = Timestamp::UNIX_EPOCH;
    assert_eq!([core.take_recheck(), core.take_recheck(), core.would_admit("ada", time)], [true, false, true]);
    core.admit_until(None);
    assert_eq!([core.take_recheck(), core.would_admit("ada", time)], [true, false]);
    core.admit_until(Some(Timestamp::MAX));
    core.set_roster(Roster::default());
    assert_eq!([core.take_recheck(), core.would_admit("ada", time)], [true, false]);
}

#[test]
fn a_late_verdict_admits_no_one() {
    let passage = only_passage(run(&mut door(|_| {}), &walk(ADA, 0), 3));
    assert_eq!((passage.verdict, passage.withheld), (Verdict::Identified, Some(Withheld::TooLate)));
}

#[test]
fn a_replay_never_signals_the_door() {
    let mut core = door(|config| config.source.kind = SourceKind::Replay);
    assert!(only_passage(run(&mut core, &walk(ADA, 0), 0)).admit);
}

#[test]
fn a_strangers_details_are_left_out_unless_asked_for() {
    for wanted in [false, true] {
        let mut core = door(|config| config.log.stranger_details = wanted);
        let passage = only_passage(run(&mut core, &walk(STRANGER, 0), 0));
        assert_eq!(passage.verdict, Verdict::Unknown);
        assert_eq!((passage.measures != Default::default(), !passage.candidates.is_empty()), (wanted, wanted));
    }
}

#[test]
fn an_outage_cuts_the_walk_and_is_reported_once() {
    let mut core = door(|_| {});
    let mut actions = run(&mut core, &Scene { seconds: Some(1.2), ..walk(ADA, 0) }, 0);
    for _ in 0..3 {
        actions.extend(core.handle(Input::Lost(Fault::NoFrames), Timestamp::now, Uuid::now_v7));
    }
    actions.extend(run(&mut core, &Scene { seconds: Some(0.1), ..Scene::new(1, []) }, 0));
    let kinds: Vec<_> = events(actions).into_iter().map(|event| event.kind).collect();
    let [EventKind::Passage(cut), EventKind::Sensor(SensorChange::Lost { .. }), EventKind::Sensor(SensorChange::Back)] =
        &kinds[..]
    else {
        panic!("{kinds:?}")
    };
    assert_eq!((cut.reason, cut.admit, core.status().sensor_losses), (Some(Reason::Interrupted), false, 1));
}

#[test]
fn a_gap_in_the_stream_cuts_the_walk() {
    let mut core = door(|_| {});
    let mut actions = run(&mut core, &Scene { seconds: Some(1.2), ..walk(ADA, 0) }, 0);
    let later = walk(ADA, 0).frames().find(|frame| frame.time_s > 1.8).unwrap();
    actions.extend(core.handle(Input::Frame(Arc::new(later), Timestamp::now()), Timestamp::now, Uuid::now_v7));
    assert_eq!(only_passage(actions).reason, Some(Reason::Interrupted));
}
