//! What the size of the gallery costs a running door.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use gait_core::recognition::{Method, Params, Question, Sample};
use gait_store::{Actor, Store, Subject};
use gaitd::config::Config;

use crate::daemon::Daemon;
use crate::data::{Format, write};
use crate::table::{Report, figure};
use crate::{Bench, population};

const HEADINGS: [&str; 11] = [
    "subjects",
    "measure a walk, ms",
    "match it, ms",
    "enrol someone, s",
    "erase them, s",
    "list everyone, s",
    "start to ready, s",
    "peak MB",
    "full refit, s",
    "longest wait of a frame, ms",
    "store, MB",
];
/// The newcomer walks up again and again, at the sensor's pace.
const DOOR: &str =
    "source = { kind = 'replay', recordings = ['visit.mcap'], repeat = true }\nhttp.listen = '127.0.0.1:0'";
const ENTRY: &str = "[[subject]]\nid = 'newcomer'\nrecordings = ['walk-*']";
const NEWCOMER: usize = 1_000_000;

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let (population, people) = population::open(bench)?;
    let row = |&size: &usize| {
        let figures = measure(bench, &population, &people[..size])?.map(figure);
        Ok([size.to_string()].into_iter().chain(figures).collect())
    };
    report.table(&HEADINGS, &bench.options.subjects.iter().map(row).collect::<Result<Vec<_>>>()?);
    Ok(())
}

fn measure(bench: &Bench, population: &Store, people: &[Subject]) -> Result<[f64; 10]> {
    let folder = bench.data.folder()?;
    let [door, entry] = ["door.toml", "entry.toml"].map(|name| folder.path().join(name));
    fs::write(&door, DOOR)?;
    fs::write(&entry, ENTRY)?;
    for (walk, name) in (0..).zip(["visit", "walk-1", "walk-2", "walk-3", "walk-4"]) {
        write(Format::Mcap, &folder.path().join(name), population::scene(NEWCOMER, 0, walk).frames())?;
    }
    let (refit_s, wait_s) = refit(bench, &door, population, people)?;

    let (start_s, daemon) = timed(|| Daemon::start(bench, &door))?;
    let (enrol_s, _) = timed(|| succeed(bench, "enroll --config", &entry))?;
    let deadline = Instant::now() + Duration::from_secs(20);
    while !succeed(bench, "passages --json --config", &door)?.contains(r#""subject":"newcomer""#) {
        ensure!(Instant::now() < deadline, "the newcomer was not recognised");
        std::thread::sleep(Duration::from_millis(200));
    }
    let (list_s, _) = timed(|| daemon.call("GET /api/v1/subjects"))?;
    let (erase_s, _) = timed(|| succeed(bench, "subject erase newcomer --yes --config", &door))?;
    let peak_mb = daemon.peak_mb()?;
    drop(daemon);

    let store = Store::open(&Config::load(&door)?.for_store())?;
    let (measure_s, match_s) = match_walks(&store)?;
    let store_mb = store.path().metadata()?.len() as f64 / 1e6;
    Ok([measure_s * 1e3, match_s * 1e3, enrol_s, erase_s, list_s, start_s, peak_mb, refit_s, wait_s * 1e3, store_mb])
}

/// Fills the store behind a running door's back, so that a reload must measure every walk and fit them all. Gives how
/// long that takes, and the longest that a status request waited meanwhile, which queues with the frames.
fn refit(bench: &Bench, door: &Path, population: &Store, people: &[Subject]) -> Result<(f64, f64)> {
    let (daemon, mut store) = (Daemon::start(bench, door)?, Store::open(&Config::load(door)?.for_store())?);
    for batch in (0..people.len()).collect::<Vec<_>>().chunks(population::BATCH) {
        store.change(Actor::Command, |change| {
            batch.iter().try_for_each(|&person| {
                let walks = people[person].walks.iter().map(|walk| population.walk(&people[person], &walk.uid));
                population::enrol(change, person, walks.collect::<Result<_, _>>()?)
            })
        })?;
    }
    std::thread::scope(|scope| {
        let (reload, mut wait_s) = (scope.spawn(|| timed(|| succeed(bench, "reload --config", door))), 0f64);
        while !reload.is_finished() {
            wait_s = wait_s.max(timed(|| daemon.call("GET /api/v1/status"))?.0);
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok((reload.join().ok().context("the reload panicked")??.0, wait_s))
    })
}

/// The mean times to measure a walk's surfaces, and to decide whose they are.
fn match_walks(store: &Store) -> Result<(f64, f64)> {
    let (recogniser, subjects) = (store.recogniser(Params::default())?, store.subjects()?);
    let (probes, mut total_s) = (&subjects[..subjects.len().min(100)], (0.0, 0.0));
    for subject in probes {
        let walk = store.walk(subject, &subject.walks[0].uid)?.unpack()?;
        let (measure_s, sample) = timed(|| Sample::of(&walk, Method::Fused).ok().context("a walk is unusable"))?;
        let question = Question { candidates: 3, ..Question::default() };
        let (match_s, _) = timed(|| Ok(std::hint::black_box(recogniser.decide(&sample, question))))?;
        total_s = (total_s.0 + measure_s, total_s.1 + match_s);
    }
    Ok((total_s.0 / probes.len() as f64, total_s.1 / probes.len() as f64))
}

fn succeed(bench: &Bench, words: &str, config: &Path) -> Result<String> {
    let output = bench.gaitd(words, [config]).output()?;
    ensure!(output.status.success(), "{words}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(f64, T)> {
    let started = Instant::now();
    work().map(|outcome| (started.elapsed().as_secs_f64(), outcome))
}
