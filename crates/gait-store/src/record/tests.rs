use gait_core::recognition::learning::MOST_LEARNT;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::RecordingStamp;

fn ada() -> Enrolment {
    let mut subject = Subject::new("ada".parse().unwrap(), Origin::Live);
    subject.walks = vec![StoredWalk::new(None), StoredWalk::new(None)];
    Enrolment::new(&subject)
}

fn edited(enrolment: &Enrolment, edit: impl FnOnce(&mut Subject)) -> Enrolment {
    let (mut enrolment, mut subject) = (enrolment.clone(), enrolment.subject(None));
    edit(&mut subject);
    enrolment.revise(&subject);
    enrolment
}

/// Learns a walk, in place of the oldest if there is no room.
fn learn(subject: &mut Subject) {
    let oldest = subject.learnt_walks().next().cloned().filter(|_| subject.learnt_walks().count() == MOST_LEARNT);
    subject.walks.retain(|walk| Some(walk) != oldest.as_ref());
    subject.walks.push(StoredWalk { is_learnt: true, ..StoredWalk::new(None) });
}

/// One change by a door whose clock says anything at all.
fn changed(record: &Record, rng: &mut ChaCha8Rng) -> Record {
    let time = Timestamp::from_second(rng.random_range(0..4)).unwrap();
    let (flag, word) = (rng.random::<bool>(), ["a", "b", "c"][rng.random_range(0..3)]);
    let enrolment = match record {
        Record::Enrolment(enrolment) if !rng.random_ratio(1, 40) => enrolment,
        _ => {
            let (uid, time_ms) = (record.uid().clone(), time.as_millisecond());
            return Record::Tombstone(Tombstone { uid, tag: word.into(), time_ms, lifted: flag });
        }
    };
    let footage = RecordingStamp { path: word.into(), fingerprint: String::new() };
    let mut enrolment = edited(enrolment, |subject| match rng.random_range(0..12) {
        0 => subject.name = flag.then(|| word.parse().unwrap()),
        1 => subject.consent = flag.then(|| word.parse().unwrap()),
        2 => subject.expires = flag.then_some(time),
        3 => subject.enabled = flag,
        4 => subject.suspended = flag,
        5 => subject.retired = flag.then_some(time),
        6 => subject.origin = Origin::Config { path: word.into() },
        7 => subject.walks.push(StoredWalk { enrolled: time, ..StoredWalk::new(flag.then_some(footage)) }),
        8 => subject.walks.retain(|walk| walk.footage.is_none()),
        _ => learn(subject),
    });
    let droppable: Vec<_> = enrolment.walks().filter(|walk| walk.footage.is_none()).cloned().collect();
    match rng.random_range(0..20) {
        0 => enrolment.suspend(Uid(word.into())),
        1 => enrolment.after.extend([Uid(word.into())]),
        2 => enrolment.set_door(flag.then(|| word.parse().unwrap())),
        3..6 => enrolment.drop_walks(droppable.choose(rng).map(|walk| walk.uid.clone())),
        _ => {}
    }
    enrolment.into()
}

#[test]
fn merging_is_commutative_associative_and_idempotent() {
    let merge = |a: &Record, b: &Record| a.clone().merge(b.clone());
    for seed in 0..300 {
        let (mut rng, first) = (ChaCha8Rng::seed_from_u64(seed), Record::from(ada()));
        let mut doors = [first.clone(), first.clone(), first];
        for _ in 0..30 {
            let (door, other) = (rng.random_range(0..3), rng.random_range(0..3));
            let before = doors[door].clone();
            doors[door] =
                if rng.random_ratio(1, 4) { merge(&before, &doors[other]) } else { changed(&before, &mut rng) };
            if matches!(doors[door], Record::Enrolment(_)) {
                assert_eq!(merge(&before, &doors[door]), doors[door], "an old copy undid a change, seed {seed}");
            }
            if let Record::Enrolment(enrolment) = &doors[door] {
                assert!(enrolment.subject(None).learnt_walks().count() <= MOST_LEARNT, "seed {seed}");
            }
            let [a, b, c] = &doors;
            assert_eq!(merge(a, b), merge(b, a), "seed {seed}");
            assert_eq!(merge(&merge(a, b), c), merge(a, &merge(b, c)), "seed {seed}");
            assert_eq!(merge(a, a), *a, "seed {seed}");
        }
    }
}

#[test]
fn only_an_enable_that_has_seen_a_disable_undoes_it() {
    let bars: [fn(&mut Subject, bool); 3] = [
        |subject, barred| subject.suspended = barred,
        |subject, barred| subject.enabled = !barred,
        |subject, barred| subject.retired = barred.then_some(Timestamp::UNIX_EPOCH),
    ];
    for bar in bars {
        let (first, set) = (ada(), |enrolment: &Enrolment, barred| edited(enrolment, |subject| bar(subject, barred)));
        let disabled = set(&first, true);
        let busy = (0..5).fold(first, |enrolment, _| set(&set(&enrolment, true), false));
        let merged = busy.merge(disabled.clone());
        assert!(merged.is_barred());
        assert!(!set(&merged, false).merge(disabled).is_barred());
    }
}

#[test]
fn no_copy_brings_back_a_replaced_walk_and_learning_lifts_no_bar() {
    let full = (0..MOST_LEARNT).fold(ada(), |enrolment, _| edited(&enrolment, learn));
    let busy = edited(&full, learn);
    assert!(full.is_only_relearnt_in(&busy) && !full.is_only_relearnt_in(&full));
    let merged = edited(&full, |subject| subject.suspended = true).merge(busy.clone()).merge(full);
    assert!(merged.walks().eq(busy.walks()) && merged.is_barred());
}

#[test]
fn a_drop_holds_against_every_copy_and_voids_what_was_learnt_without_knowing_of_it() {
    let first = edited(&ada(), learn);
    let uids = |enrolment: &Enrolment| enrolment.walks().map(|walk| walk.uid.clone()).collect::<Vec<_>>();
    let mut careful = first.clone();
    careful.drop_walks([uids(&first)[0].clone()]);
    let busy = (0..20).fold(first.clone(), |enrolment, _| edited(&enrolment, learn));
    let merged = careful.merge(busy);
    assert_eq!(uids(&merged), uids(&first)[1..]);

    let later = edited(&merged, learn);
    assert_eq!(uids(&later.clone().merge(merged)).len(), 3);
    // A door that has yet to fetch the new walk stops using the dropped one at once.
    assert_eq!(uids(&later.with_walks_of(&first)), uids(&first)[1..]);
}

#[test]
fn concurrent_edits_of_different_things_all_stand_and_the_earlier_expiry_wins() {
    let (first, [sooner, later]) = (ada(), [1, 2].map(|second| Timestamp::from_second(second).ok()));
    let here = edited(&first, |subject| {
        (subject.name, subject.expires) = ("Ada".parse().ok(), later);
        subject.walks.push(StoredWalk::new(None));
    });
    let there = edited(&first, |subject| {
        (subject.consent, subject.expires) = ("form 1".parse().ok(), sooner);
        subject.walks.push(StoredWalk::new(None));
    });
    let Subject { name, consent, expires, walks, .. } = here.merge(there).subject(None);
    assert_eq!((name.as_deref(), consent.as_deref(), expires, walks.len()), (Some("Ada"), Some("form 1"), sooner, 4));
}
