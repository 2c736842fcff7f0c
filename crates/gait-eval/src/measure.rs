//! Every recording through the pipeline, once for all methods.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use gait_core::pipeline::{Event, Identification, Pipeline, Progress, Settings, Visitor};
use gait_core::recognition::Enrolled;
use gait_core::recognition::{Method, Reason, Sample};
use gait_core::walker::Walk;
use gait_source::Recording;
use gait_source::playback::play;
use gait_source::playback::{Unusable, walks_in};
use rayon::prelude::*;
use serde::Serialize;

use super::Protocol;
use crate::DoorSetup;
use crate::picture::Snapshots;

/// A recording that gave no walk to compare.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Unmeasured {
    /// Its path.
    pub recording: String,
    /// Whether the file was at fault, rather than the walk.
    pub unreadable: bool,
    /// Why, as a sentence.
    pub reason: String,
}

/// One sample for each method.
type MethodSamples = Vec<Sample>;

/// A probe's walk, and what else about it bears on admission.
pub(crate) struct MeasuredProbe {
    pub samples: MethodSamples,
    pub progress: Progress,
    pub is_accompanied: bool,
}

pub(crate) struct Measured {
    /// Each person's walks. Those with too few to be enrolled have none.
    pub enrolments: Vec<Vec<MethodSamples>>,
    pub probes: Vec<Result<MeasuredProbe, Unmeasured>>,
    pub failed_enrolments: Vec<Unmeasured>,
}

pub(crate) fn measure(protocol: &Protocol, door: &DoorSetup, methods: &[Method], step: &(dyn Fn() + Sync)) -> Measured {
    let samples = |walk: &Walk| {
        let samples = methods.iter().map(|&method| Sample::of(walk, method)).collect::<Result<MethodSamples, Reason>>();
        samples.map_err(|reason| Unusable::NoWalk(reason.to_string()))
    };
    let enrol = |path: &PathBuf| {
        step();
        let walks =
            enrolment_walks(path, door).and_then(|walks| walks.iter().map(samples).collect::<Result<Vec<_>, _>>());
        walks.map_err(|why| failure(path, why))
    };
    // Each recording is a task of its own, so that no core is left with a run of them at the end.
    let people = protocol.people.par_iter().with_max_len(1);
    let read: Vec<Vec<_>> = people.map(|person| person.gallery.par_iter().map(enrol).collect()).collect();
    let failed_enrolments = read.iter().flatten().filter_map(|walks| walks.as_ref().err().cloned()).collect();
    let enrolments = read.into_iter().map(|recordings| {
        let walks: Vec<MethodSamples> = recordings.into_iter().flatten().flatten().collect();
        if walks.len() < Enrolled::MIN_WALKS { Vec::new() } else { walks }
    });
    let probes = protocol.probes.par_iter().with_max_len(1).map(|probe| {
        step();
        let measured = probe_walk(&probe.path, door, None).and_then(|(walked, progress)| {
            let samples = match walked.decision.reason() {
                Some(reason) if walked.sample.is_none() => Err(Unusable::NoWalk(reason.to_string())),
                _ => samples(&walked.walk),
            };
            Ok(MeasuredProbe { samples: samples?, progress, is_accompanied: walked.accompanied })
        });
        measured.map_err(|why| failure(&probe.path, why))
    });
    Measured { enrolments: enrolments.collect(), probes: probes.collect(), failed_enrolments }
}

pub(crate) fn enrolment_walks(path: &Path, door: &DoorSetup) -> Result<Vec<Walk>, Unusable> {
    walks_in(path, &door.pipeline, door.recognition, |walk, _| walk.clone())
}

/// A probe's first acquired walk, or else its last, and how far the walker got. `snapshots` are taken until then.
pub(crate) fn probe_walk(
    path: &Path,
    door: &DoorSetup,
    mut snapshots: Option<&mut Snapshots>,
) -> Result<(Box<Identification>, Progress), Unusable> {
    let mut pipeline = Pipeline::new(Settings { whole_walks: true, ..door.pipeline.clone() }, Arc::default());
    let (mut chosen, mut progress) = (None, Progress::Gone);
    let is_open = |chosen: &Option<Box<Identification>>| chosen.as_ref().is_none_or(|walked| walked.sample.is_none());
    let played = Recording::open(path).and_then(|mut recording| {
        play(&mut recording, &mut pipeline, |pipeline, frame, events| {
            if let (Some(snapshots), Some(frame), true) = (&mut snapshots, frame, is_open(&chosen)) {
                snapshots.watch(pipeline, frame);
            }
            for event in events {
                if let (Event::Judged(walked), true) = (event, is_open(&chosen)) {
                    chosen = Some(walked);
                    progress = Progress::Gone;
                }
            }
            if progress != Progress::Arrived {
                let visitor = chosen.as_ref().and_then(|walked| pipeline.crowd().get(walked.visit));
                progress = visitor.map_or(progress, Visitor::progress);
            }
            Ok(())
        })
    });
    played.map_err(Unusable::Unreadable)?;
    chosen.map(|walked| (walked, progress)).ok_or_else(|| Unusable::NoWalk(pipeline.summary().to_string()))
}

fn failure(path: &Path, why: Unusable) -> Unmeasured {
    let (unreadable, reason) = match why {
        Unusable::NoWalk(reason) => (false, reason),
        Unusable::Unreadable(error) => (true, error.to_string()),
    };
    Unmeasured { recording: path.display().to_string(), unreadable, reason }
}
