//! Replay: the pipeline's stages, and each format of recording.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::data::{self, Format, PEOPLE, at_both_sizes};
use crate::table::Report;
use crate::usage::{Usage, best_of_three, measure, on_one_thread};
use crate::{Bench, floor};

pub const FORMATS: [(&str, Format); 5] = [
    ("PNG", Format::Png),
    ("PGM", Format::Pgm),
    ("MCAP", Format::Mcap),
    ("fakenect", Format::Fakenect),
    ("NumPy", Format::Npy),
];
const STAGES: [(&str, &str); 6] = [
    ("scene", "scene_ms"),
    ("walker", "walker_ms"),
    ("gait", "gait_ms"),
    ("recognition", "recognition_ms"),
    ("**all computing**", "compute_ms"),
    ("decoding PNG", "decode_ms"),
];

/// `gaitd replay` against thirty enrolled people.
pub fn command(bench: &Bench, options: &str, recordings: &[PathBuf]) -> Result<Command> {
    let config = bench.data.shared("gaitd.toml");
    if !config.exists() {
        data::list(config.clone(), &bench.data.people(10 * PEOPLE)?, false)?;
        measure(&bench.gaitd("enroll --config", [&config]))?;
    }
    Ok(bench.gaitd(&format!("replay {options} --config"), [&config].into_iter().chain(recordings)))
}

/// The last line of some output, which gives the frames and the milliseconds for each.
fn timings(output: &str) -> Result<(usize, Value)> {
    let timings: Value = serde_json::from_str(output.lines().last().unwrap_or_default())?;
    Ok((timings["frames"].as_u64().context("no frames were counted")? as usize, timings))
}

fn seconds(timings: &Value, key: &str) -> Option<f64> {
    Some(timings[key].as_f64()? / 1e3)
}

pub fn stages(bench: &Bench, report: &mut Report) -> Result<()> {
    let probes = bench.data.as_png(&bench.data.probes()?)?;
    let runs = at_both_sizes(|scale| {
        let mut replay = command(bench, "--json --timings", &probes[..(probes.len() * scale).div_ceil(10)])?;
        let (usage, output) = best_of_three(&mut replay)?;
        ensure!(output.contains("\"passage\""), "no one walks in the recordings");
        timings(&output).map(|(frames, timings)| (usage.per(frames), frames, timings))
    })?;
    let [_, (whole, frames, ours)] = &runs;
    let peer = bench.peer("time", &probes).map(|mut peer| {
        let (usage, output) = on_one_thread(&mut peer)?;
        let (counted, timings) = timings(&output)?;
        ensure!(counted == *frames, "the peer read {counted} frames, and gaitd {frames}");
        Ok((usage.per(counted), timings))
    });
    let peer = peer.transpose()?;
    for (stage, key) in STAGES {
        let usage = |timings| Usage { processor_s: seconds(timings, key).unwrap_or(0.0), ..Usage::default() };
        report.row(stage, "frame", runs.each_ref().map(|(_, _, timings)| usage(timings)));
        if let Some(peer_s) = peer.as_ref().and_then(|(_, timings)| seconds(timings, key)) {
            report.beside_peer(usage(ours).processor_s, peer_s);
        }
    }
    let work = format!("**replay** {} PNG walks, with start-up", probes.len().div_ceil(10));
    report.row(&work, "frame", runs.each_ref().map(|run| run.0));
    peer.inspect(|(usage, _)| report.beside_peer(whole.processor_s, usage.processor_s));
    floor::compare(seconds(ours, "compute_ms").context("no time for computing")?, whole.processor_s, report);
    Ok(())
}

pub fn formats(bench: &Bench, report: &mut Report) -> Result<()> {
    for (name, format) in FORMATS {
        let folder = bench.data.folder()?;
        let usages = at_both_sizes(|scale| {
            let (recording, frames) = bench.data.repeated(scale, format, folder.path())?;
            Ok(best_of_three(&mut command(bench, "--json", &[recording])?)?.0.per(frames))
        })?;
        report.row(&format!("replay a walk as {name}"), "frame", usages);
    }
    Ok(())
}
