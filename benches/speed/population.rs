//! As many simulated people as a large site has, rendered and enrolled as a door would.

use std::sync::Arc;

use anyhow::{Result, ensure};
use gait_core::Label;
use gait_core::pipeline::{Event, Pipeline, Settings};
use gait_core::recognition::Enrolled;
use gait_sim::{Person, Room, Scene, Sensor, Walker};
use gait_store::StoreConfig;
use gait_store::{Actor, Change, Origin, PackedWalk, Store, StoredWalk, Subject};
use rayon::prelude::*;

use crate::Bench;

/// The seed of the first person, beyond those whom the prior was learnt from.
const FIRST: u64 = 2_000_000;
/// People enrolled in one change.
pub const BATCH: usize = 50;

pub fn id(person: usize) -> Label {
    format!("person-{person:05}").parse().expect("it is one short line")
}

pub fn walker(person: usize, day: u64, walk: u64) -> Walker {
    Walker::new(&Person::new(FIRST + person as u64), day, walk)
}

/// A walk at the door where everyone enrols, on day 0.
pub fn scene(person: usize, day: u64, walk: u64) -> Scene {
    let scene = Scene::new(10 * (FIRST + person as u64) + walk, [walker(person, day, walk)]);
    Scene { room: Some(Room::random(1)), sensor: Sensor { device: Some(1), ..scene.sensor }, ..scene }
}

/// A store with enough people for the largest gallery, and those people in order.
pub fn open(bench: &Bench) -> Result<(Store, Vec<Subject>)> {
    let mut store = Store::open(&StoreConfig { state_dir: bench.data.kept("population"), ..StoreConfig::default() })?;
    let wanted = bench.options.subjects.iter().copied().max().unwrap_or_default();
    for first in (store.subjects()?.len()..wanted).step_by(BATCH) {
        let people: Vec<_> =
            (first..first + BATCH).into_par_iter().map(|person| (person, enrolment_walks(person))).collect();
        ensure!(people.iter().all(|(_, walks)| walks.len() == Enrolled::RECOMMENDED_WALKS), "too few usable walks");
        store.change(Actor::Command, |change| people.into_iter().try_for_each(|(n, walks)| enrol(change, n, walks)))?;
    }
    let subjects = store.subjects()?;
    Ok((store, subjects))
}

pub fn enrol(change: &Change, person: usize, packed: Vec<PackedWalk>) -> gait_store::Result<()> {
    let walks: Vec<_> = packed.iter().map(|_| StoredWalk::new(None)).collect();
    let fresh = walks.iter().map(|walk| walk.uid.clone()).zip(packed).collect();
    change.put(&Subject { walks, ..Subject::new(id(person), Origin::Live) }, &fresh, "enrolled")
}

/// As at a door, a walk that cannot be measured is walked again.
fn enrolment_walks(person: usize) -> Vec<PackedWalk> {
    let usable = |walk| {
        let mut pipeline = Pipeline::new(Settings::default(), Arc::default());
        let mut frames = scene(person, 0, walk).frames();
        let mut events = std::iter::from_fn(|| Some(pipeline.push(frames.advance()?))).flatten();
        let passage = events.find_map(Event::into_identification)?;
        passage.sample.is_some().then(|| PackedWalk::new(&passage.walk))
    };
    (0..8).filter_map(usable).take(Enrolled::RECOMMENDED_WALKS).collect()
}
