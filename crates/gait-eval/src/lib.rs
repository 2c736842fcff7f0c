//! How well recognition works on labelled recordings. See `docs/evaluation.md`.

mod charts;
mod figures;
mod limit;
mod measure;
pub mod picture;
mod protocol;
pub mod rates;
mod report;
mod score_files;
mod trial;
mod worst;

use std::collections::{BTreeMap, BTreeSet};

pub use figures::{Figures, Metric};
use gait_core::admission::Policy;
use gait_core::pipeline::Settings;
use gait_core::recognition::{Method, Params};
pub use limit::Limit;
pub use measure::Unmeasured;
pub use protocol::{Probe, Protocol, ProtocolError, SetPerson};
use serde::Serialize;
use trial::{Bench, Trial};

/// The door that is evaluated.
#[derive(Debug, Clone, Default)]
#[allow(missing_docs, reason = "each type says it")]
pub struct DoorSetup {
    pub pipeline: Settings,
    pub recognition: Params,
    pub policy: Policy,
}

/// All that was measured.
#[derive(Debug, Serialize)]
pub struct Evaluation {
    /// How many people the set has.
    pub people: usize,
    /// How many of them have a gallery.
    pub gallery: usize,
    /// How many probes it has.
    pub probes: usize,
    /// The setting that the verdicts were made under.
    pub max_stranger_rate: f64,
    /// Whether every walker presented a badge: the enrolled their own, and everyone another subject's.
    pub badge: bool,
    /// In the order asked for.
    pub methods: Vec<MethodResults>,
    /// Those whose gallery gave too few walks. Their probes count as misses.
    pub failures_to_enrol: Vec<String>,
    /// The recordings, of the gallery and the probes, that gave no walk.
    pub failures_to_acquire: Vec<Unmeasured>,
    #[serde(skip)]
    protocol: Protocol,
}

/// How one method did.
#[derive(Debug, Serialize)]
pub struct MethodResults {
    /// The method.
    pub method: Method,
    /// Over all probes. The open-set figures are those of the largest of the `gallery_sizes`.
    pub all: Figures,
    /// The same, for each condition.
    pub conditions: BTreeMap<String, Figures>,
    /// The open-set figures, from the smallest gallery up.
    pub gallery_sizes: Vec<GallerySize>,
    /// The share of probes within each rank, from 1.
    pub cmc: Vec<f64>,
    /// The trials against everyone, and against the largest open-set galleries.
    #[serde(skip)]
    closed: Vec<Trial>,
    #[serde(skip)]
    open: Vec<Trial>,
}

/// The open-set figures for one size of gallery.
#[derive(Debug, Serialize)]
pub struct GallerySize {
    /// How many people were enrolled.
    pub size: usize,
    /// How many such galleries were tried.
    pub galleries: usize,
    /// Over them all.
    #[serde(flatten)]
    pub figures: Figures,
}

impl Evaluation {
    /// Evaluates one or more `methods` at the `door`. `step` is called, from any thread, for
    /// each recording and then for each method.
    pub fn run(protocol: Protocol, door: &DoorSetup, methods: &[Method], step: &(dyn Fn() + Sync)) -> Self {
        let measured = measure::measure(&protocol, door, methods, step);
        let gallery: Vec<usize> =
            (0..protocol.people.len()).filter(|&at| !protocol.people[at].gallery.is_empty()).collect();
        let results = methods.iter().enumerate().map(|(sample, &method)| {
            step();
            let params = Params { method, ..door.recognition };
            MethodResults::of(
                &Bench { protocol: &protocol, measured: &measured, params, policy: door.policy, sample },
                &gallery,
            )
        });
        let methods = results.collect();
        let not_enrolled = gallery.iter().filter(|&&person| measured.enrolments[person].is_empty());
        let failed_probes = measured.probes.iter().filter_map(|samples| samples.as_ref().err());
        Self {
            people: protocol.people.len(),
            gallery: gallery.len(),
            probes: protocol.probes.len(),
            max_stranger_rate: door.recognition.max_stranger_rate,
            badge: door.policy.badge.required,
            methods,
            failures_to_enrol: not_enrolled.map(|&person| protocol.people[person].id.clone()).collect(),
            failures_to_acquire: measured.failed_enrolments.iter().chain(failed_probes).cloned().collect(),
            protocol,
        }
    }

    /// What was tested against what, in a sentence or two.
    pub fn design(&self) -> String {
        let Self { people, gallery, probes, .. } = self;
        let mut closed = format!("{probes} probes of {people} people, ranked against a gallery of {gallery}.");
        if self.badge {
            closed += " The door requires a badge: each probe is tried with its own, and with one other subject's.";
        }
        match self.methods.first().and_then(|results| results.gallery_sizes.last()) {
            Some(GallerySize { size, .. }) => {
                format!("{closed} Verdicts are with {size} enrolled and the others walking in as strangers.")
            }
            None => format!("{closed} There is no one to be a stranger, so verdicts are not measured."),
        }
    }
}

impl MethodResults {
    fn of(bench: &Bench, gallery: &[usize]) -> Self {
        let probes = &bench.protocol.probes;
        let closed = bench.run(gallery);
        let (mut gallery_sizes, mut open) = (Vec::new(), Vec::new());
        for size in trial::open_sizes(gallery.len(), closed.iter().any(|trial| !trial.known)) {
            let galleries = trial::galleries(gallery, size);
            open = if size == gallery.len() { closed.clone() } else { bench.run_each(&galleries) };
            let figures = figures::open_set(&open.iter().collect::<Vec<_>>());
            gallery_sizes.push(GallerySize { size, galleries: galleries.len(), figures });
        }
        let figures = |condition: Option<&str>| {
            let wanted = |trial: &&Trial| condition.is_none_or(|condition| probes[trial.probe].condition == condition);
            let [closed, open] = [&closed, &open].map(|trials| trials.iter().filter(wanted).collect::<Vec<_>>());
            figures::closed_set(&closed).into_iter().chain(figures::open_set(&open)).collect()
        };
        let conditions: BTreeSet<&str> = probes.iter().map(|probe| probe.condition.as_str()).collect();
        let ranks: Vec<_> = closed.iter().filter(|trial| trial.known).map(|trial| trial.rank).collect();
        Self {
            method: bench.params.method,
            all: figures(None),
            conditions: conditions.into_iter().map(|condition| (condition.into(), figures(Some(condition)))).collect(),
            gallery_sizes,
            cmc: rates::cmc(&ranks, gallery.len()),
            closed,
            open,
        }
    }

    /// The method's name in a config.
    pub fn name(&self) -> String {
        format!("{:?}", self.method).to_lowercase()
    }
}
