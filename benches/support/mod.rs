//! A million made-up passages, and timing reads of them.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use anyhow::Result;
use gaitd::config::Label;
use gaitd::gallery::{
    Actor, LoggedCandidate, LoggedMeasures, LoggedPassage, Origin, PackedWalk, Store, StoredWalk, Subject,
};
use gaitd::scene::Floor;
use gaitd::source::Intrinsics;
use gaitd::walker::{Walk, WalkKind};
use jiff::{SignedDuration, Timestamp};
use rand::{RngExt, SeedableRng};

pub const PASSAGES: i64 = 1_000_000;
const SUBJECTS: i64 = 1000;
const READS: usize = 1000;

pub fn id(n: i64) -> Label {
    format!("person-{}", n % SUBJECTS).parse().expect("it is one short line")
}

pub fn time(n: i64) -> Timestamp {
    // The log ends now, so that a daemon prunes none of it.
    static END: LazyLock<Timestamp> = LazyLock::new(Timestamp::now);
    *END - SignedDuration::from_secs(2 * (PASSAGES - n))
}

pub fn event_id(n: i64) -> String {
    format!("{n:036}")
}

fn passage(n: i64) -> LoggedPassage {
    let known = n % 7 != 0;
    let candidates = (n..n + 3).map(|n| LoggedCandidate { subject: id(n), score: 1.5 });
    LoggedPassage {
        id: event_id(n),
        time: time(n),
        door: "front".into(),
        live: true,
        verdict: if known { "identified" } else { "unknown" }.into(),
        reason: (!known).then(|| "no_match".into()),
        subject: known.then(|| id(n)),
        admit: known,
        alerts: Vec::new(),
        candidates: candidates.filter(|_| known).collect(),
        measures: LoggedMeasures { cycles: Some(2), cycle_s: Some(1.07), speed_m_s: Some(1.31), height_m: Some(1.74) },
    }
}

pub fn fill(store: &mut Store) -> Result<()> {
    let floor = Floor { height_m: 1.0, pitch_deg: 0.0, roll_deg: 0.0 };
    let walk = Walk { kind: WalkKind::Approach, intrinsics: Intrinsics::kinect(640, 480), floor, surfaces: Vec::new() };
    store.change(Actor::Command, |change| {
        (0..SUBJECTS).try_for_each(|n| {
            let walks: Vec<_> = (0..4).map(|_| StoredWalk::new(None)).collect();
            let fresh = walks.iter().map(|stored| (stored.uid.clone(), PackedWalk::new(&walk))).collect();
            change.put(&Subject { walks, ..Subject::new(id(n), Origin::Live) }, &fresh, "enrolled")
        })
    })?;
    Ok(store.log((0..PASSAGES).map(passage))?)
}

pub fn timed<T>(what: &str, work: impl FnOnce() -> Result<T>) -> Result<()> {
    let started = Instant::now();
    work()?;
    println!("{what:32}{:9.3} s", started.elapsed().as_secs_f64());
    Ok(())
}

/// Times `read` around passages chosen at random, with a `pause` between reads.
pub fn time_reads(what: &str, pause: Duration, mut read: impl FnMut(i64) -> Result<Vec<u8>>) -> Result<()> {
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let mut times_ms = Vec::new();
    for _ in 0..READS {
        let (n, started) = (rng.random_range(0..PASSAGES), Instant::now());
        std::hint::black_box(read(n)?);
        times_ms.push(started.elapsed().as_secs_f64() * 1e3);
        std::thread::sleep(pause);
    }
    times_ms.sort_by(f64::total_cmp);
    println!("{what:32}{:9.2} ms median {:6.2} ms at 99%", times_ms[READS / 2], times_ms[READS * 99 / 100]);
    Ok(())
}
