//! What holding the stranger rate costs in recognition, as the gallery grows.

use std::sync::Arc;

use anyhow::Result;
use gait_core::admission::Rehearsal;
use gait_core::admission::{Conditions, Event, Policy};
use gait_core::pipeline::{Pipeline, Settings};
use gait_core::recognition::{Method, Params, Recogniser};
use gait_sim::{Mount, Room, Scene, Top};
use gait_store::Samples;
use rayon::prelude::*;

use crate::table::Report;
use crate::{Bench, population};

/// Visits take turns among these.
const CONDITIONS: [&str; 4] = ["the same day", "another day", "another door", "in a coat"];
/// Strangers are numbered from here.
const FIRST_STRANGER: usize = 2_000_000;
/// Walks and days are numbered from here, beyond those that enrol.
const FIRST_VISIT: usize = 10;

/// A gallery, and whether its visitors present a badge. A stranger's is a subject's.
struct Door {
    recogniser: Arc<Recogniser>,
    by_badge: bool,
}

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let ((store, people), sizes) = (population::open(bench)?, &bench.options.subjects);
    let mut samples = Samples::default();
    samples.update(|| &store, &people[..sizes.iter().copied().max().unwrap_or_default()], Method::Fused)?;
    let fit = |&size: &usize| Arc::new(samples.fit(&people[..size], Params::default()));
    let mut doors: Vec<_> = sizes.iter().map(fit).map(|recogniser| Door { recogniser, by_badge: false }).collect();
    doors.extend(doors.last().map(|door| Door { recogniser: door.recogniser.clone(), by_badge: true }));

    // The subjects who visit are in every gallery.
    let (visits, common) = (bench.options.visits, sizes.iter().copied().min().unwrap_or_default());
    let subject = |visit: usize| visit / CONDITIONS.len() % common;
    let walk_up = |person, visit| admitted(&doors, &scene(person, visit), &population::id(subject(visit)));
    let own: Vec<_> = (0..visits / 2).into_par_iter().map(|visit| walk_up(subject(visit), visit)).collect();
    let others: Vec<_> = (0..visits).into_par_iter().map(|visit| walk_up(FIRST_STRANGER + visit, visit)).collect();

    let row = |(at, door): (usize, &Door)| {
        let is_right = |visit: usize| own[visit][at].as_ref().map(|id| *id == *population::id(subject(visit)));
        let in_turn = |first| (first..own.len()).step_by(CONDITIONS.len());
        let identified = (0..CONDITIONS.len()).map(|first| percent(in_turn(first).map(|v| is_right(v) == Some(true))));
        let wrong = percent((0..own.len()).map(|visit| is_right(visit) == Some(false)));
        let let_in = percent(others.iter().map(|admitted| admitted[at].is_some()));
        let name = format!("{}{}", door.recogniser.subjects().len(), if door.by_badge { ", with a badge" } else { "" });
        [name, let_in, wrong].into_iter().chain(identified).collect()
    };
    let headings = [&["subjects", "strangers let in, %", "wrong name, %"][..], &CONDITIONS].concat();
    report.table(&headings, &doors.iter().enumerate().map(row).collect::<Vec<_>>());
    Ok(())
}

fn scene(person: usize, visit: usize) -> Scene {
    let number = (FIRST_VISIT + visit) as u64;
    let condition = visit % CONDITIONS.len();
    let mut scene = population::scene(person, if condition == 0 { 0 } else { number }, number);
    match condition {
        2 => {
            (scene.mount, scene.room) = (Mount::random(number), Some(Room::random(number)));
            scene.sensor.device = Some(number);
        }
        3 => scene.walkers[0].outfit.top = Top::Coat,
        _ => {}
    }
    scene
}

/// Whom each door admits, early looks and second chances included.
fn admitted(doors: &[Door], scene: &Scene, badge: &str) -> Vec<Option<String>> {
    let watch = |door: &Door| {
        let policy = Policy::default();
        let rehearsal = if door.by_badge { Rehearsal::with_badge(policy, badge, 1) } else { Rehearsal::new(policy) };
        (Pipeline::new(Settings::default(), door.recogniser.clone()), rehearsal, Vec::new())
    };
    let (mut watching, mut frames): (Vec<_>, _) = (doors.iter().map(watch).collect(), scene.frames());
    let mut is_playing = true;
    while is_playing {
        let frame = frames.advance();
        is_playing = frame.is_some();
        for (pipeline, rehearsal, events) in &mut watching {
            let found = if let Some(frame) = frame { pipeline.push(frame) } else { pipeline.finish() };
            events.extend(rehearsal.update(pipeline, &found, &Conditions::IDEAL));
        }
    }
    let admitted = |(.., events): (_, _, Vec<Event>)| {
        events.into_iter().filter_map(Event::into_passage).find(|passage| passage.admit)?.subject
    };
    watching.into_iter().map(admitted).collect()
}

fn percent(outcomes: impl ExactSizeIterator<Item = bool>) -> String {
    let count = outcomes.len();
    format!("{:.1}", 100.0 * outcomes.filter(|&outcome| outcome).count() as f64 / count as f64)
}
