//! The commands that take recordings in or give them out.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::json;

use crate::Bench;
use crate::data::{self, ENROLMENT_WALKS, Format, PEOPLE, Walks, at_both_sizes};
use crate::table::Report;
use crate::usage::{Usage, on_one_thread};

/// Enrols so many people into a new store in `folder`.
pub fn enrolling(bench: &Bench, people: usize, folder: &Path) -> Result<Command> {
    Ok(bench.gaitd("enroll --config", [data::list(folder.join("gaitd.toml"), &bench.data.people(people)?, false)?]))
}

/// Evaluates every method on so many people, with a report in `folder`.
pub fn evaluating(bench: &Bench, people: usize, folder: &Path) -> Result<Command> {
    let protocol = data::list(folder.join("protocol.toml"), &bench.data.people(people)?, true)?;
    Ok(bench.gaitd("evaluate --out", [folder, &protocol]))
}

pub fn enrol(bench: &Bench, report: &mut Report) -> Result<()> {
    let usages = at_both_sizes(|scale| {
        let (folder, people) = (bench.data.folder()?, scale * PEOPLE);
        Ok(on_one_thread(&mut enrolling(bench, people, folder.path())?)?.0.per(people * ENROLMENT_WALKS))
    })?;
    report.row(&format!("enrol {PEOPLE} people"), "walk", usages);
    enrol_and_identify(bench, report)
}

/// The one way in which a peer enrols: afresh, as part of a replay. It is too slow for the larger size.
fn enrol_and_identify(bench: &Bench, report: &mut Report) -> Result<()> {
    let as_png = |Walks { gallery, probe }| {
        Ok(Walks { gallery: bench.data.as_png(&gallery)?, probe: bench.data.as_png(&[probe])?.remove(0) })
    };
    let people = bench.data.people(PEOPLE)?.into_iter().map(as_png).collect::<Result<Vec<_>>>()?;
    let (folder, walks) = (bench.data.folder()?, PEOPLE * (ENROLMENT_WALKS + 1));
    let config = data::list(folder.path().join("gaitd.toml"), &people, false)?;
    let paths = || [&config].into_iter().chain(people.iter().map(|walks| &walks.probe));
    let ours = on_one_thread(&mut bench.gaitd("replay --json --config", paths()))?.0.per(walks);
    report.row(&format!("enrol and identify {PEOPLE} people, from PNG"), "walk", [ours, Usage::default()]);
    if let Some(mut peer) = bench.peer("replay --json --config", paths()) {
        // Whatever it has cached on earlier runs is not here.
        let theirs = on_one_thread(peer.env("TMPDIR", folder.path()))?.0.per(walks);
        report.beside_peer(ours.processor_s, theirs.processor_s);
    }
    Ok(())
}

pub fn evaluate(bench: &Bench, report: &mut Report) -> Result<()> {
    let usages = at_both_sizes(|scale| {
        let (folder, people) = (bench.data.folder()?, scale * PEOPLE);
        Ok(on_one_thread(&mut evaluating(bench, people, folder.path())?)?.0.per(people * (ENROLMENT_WALKS + 1)))
    })?;
    report.row(&format!("evaluate {PEOPLE} people, with a report"), "walk", usages);
    Ok(())
}

pub fn convert(bench: &Bench, report: &mut Report) -> Result<()> {
    let folder = bench.data.folder()?;
    let sources = at_both_sizes(|scale| bench.data.repeated(scale, Format::Mcap, folder.path()))?;
    for (name, format, output) in [("MCAP", "mcap", "a.mcap"), ("PNG", "png", "a"), ("fakenect", "fakenect", "a")] {
        let [usual, tenfold] = sources.each_ref().map(|(source, frames)| {
            let folder = bench.data.folder()?;
            let mut convert = bench.gaitd(&format!("convert --to {format}"), [source, &folder.path().join(output)]);
            anyhow::Ok(on_one_thread(&mut convert)?.0.per(*frames))
        });
        report.row(&format!("convert a walk from MCAP to {name}"), "frame", [usual?, tenfold?]);
    }
    Ok(())
}

/// The source is a dump at full speed, whose raw values take the same work as a Kinect's.
pub fn record(bench: &Bench, report: &mut Report) -> Result<()> {
    let folder = bench.data.folder()?;
    let sources = at_both_sizes(|scale| bench.data.repeated(scale, Format::Fakenect, folder.path()))?;
    for (work, words, output) in
        [("record a walk", "record", "a.mcap"), ("record its passage", "record --passages", "a")]
    {
        let [usual, tenfold] = sources.each_ref().map(|(source, frames)| {
            let folder = bench.data.folder()?;
            let [config, output] = ["gaitd.toml", output].map(|name| folder.path().join(name));
            let source = json!({ "source": { "kind": "replay", "recordings": [source], "paced": false } });
            fs::write(&config, toml::to_string(&source)?)?;
            let mut record = bench.gaitd(&format!("{words} --config"), [config, output]);
            anyhow::Ok(on_one_thread(&mut record)?.0.per(*frames))
        });
        report.row(work, "frame", [usual?, tenfold?]);
    }
    Ok(())
}
