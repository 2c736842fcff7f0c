//! Times the passage log's reads, and the changes that grow with it, on a million made-up passages.

use std::time::Instant;

use anyhow::Result;
use gaitd::config::{Config, Label};
use gaitd::gallery::{
    Actor, LoggedCandidate, LoggedMeasures, LoggedPassage, Origin, PackedWalk, PassageQuery, Store, StoredWalk, Subject,
};
use gaitd::scene::Floor;
use gaitd::source::Intrinsics;
use gaitd::walker::{Walk, WalkKind};
use jiff::Timestamp;
use rand::{RngExt, SeedableRng};

const PASSAGES: i64 = 1_000_000;
const SUBJECTS: i64 = 1000;
const READS: usize = 1000;

fn id(n: i64) -> Label {
    format!("person-{}", n % SUBJECTS).parse().expect("it is one short line")
}

fn time(n: i64) -> Timestamp {
    Timestamp::from_second(2 * n).expect("it is within a month of the epoch")
}

fn event_id(n: i64) -> String {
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

fn fill(store: &mut Store) -> Result<()> {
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

fn timed<T>(what: &str, work: impl FnOnce() -> Result<T>) -> Result<()> {
    let started = Instant::now();
    work()?;
    println!("{what:32}{:9.3} s", started.elapsed().as_secs_f64());
    Ok(())
}

fn reads(what: &str, store: &Store, query: impl Fn(i64) -> PassageQuery) -> Result<()> {
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let mut times_ms = Vec::new();
    for _ in 0..READS {
        let (query, started) = (query(rng.random_range(0..PASSAGES)), Instant::now());
        std::hint::black_box(serde_json::to_vec(&store.passages(&query)?)?);
        times_ms.push(started.elapsed().as_secs_f64() * 1e3);
    }
    times_ms.sort_by(f64::total_cmp);
    println!("{what:32}{:9.2} ms median {:6.2} ms at 99%", times_ms[READS / 2], times_ms[READS * 99 / 100]);
    Ok(())
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut store = Store::open(&Config { state_dir: folder.path().into(), ..Config::default() })?;
    timed("fill", || fill(&mut store))?;
    println!("{:32}{:9} MB", "size", store.path().metadata()?.len() / 1_000_000);

    let (reader, page) = (store.reader()?, PassageQuery::default);
    reads("the latest 100", &reader, |_| page())?;
    reads("100 before a cursor", &reader, |n| PassageQuery { before: Some(event_id(n)), ..page() })?;
    reads("100 of one subject", &reader, |n| PassageQuery { subject: Some(id(n)), ..page() })?;
    reads("100 of a verdict, until a time", &reader, |n| PassageQuery {
        verdict: Some("unknown".into()),
        until: Some(time(n)),
        ..page()
    })?;
    timed("erase a subject", || Ok(store.erase(Actor::Command, &id(1))?))?;
    timed("rotate the key", || Ok(store.rotate_key(Actor::Command, None)?))
}
