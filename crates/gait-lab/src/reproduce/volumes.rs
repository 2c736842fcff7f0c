//! Sivapalan's two experiments, on simulated people.

use std::ops::Range;
use std::sync::Arc;

use gait_core::gait::{Gait, energy};
use gait_core::pipeline::{Pipeline, Settings};
use gait_core::recognition::{Params, Recogniser};
use gait_eval::picture::{Axis, Chart, ChartSeries, PALETTE};
use gait_eval::rates::{Roc, Scores, rank};
use gait_sim::{Person, Scene, Walker};

use super::{Reproduction, for_each_person, headings, percent};
use crate::VideoFault;
use crate::classify::{Discriminant, WalkFeatures};
use crate::simulated::{self, Class};
use crate::sivapalan::{CameraView, Energies, lower_body_vector};

/// One person's cycles in one class of walk, by method.
type Cycles = Vec<Vec<Vec<f32>>>;

/// One gallery against one set of probes, by every method.
struct GalleryTrial<'a> {
    name: String,
    methods: &'a [&'a str],
    gallery: Vec<Cycles>,
    probes: Vec<Cycles>,
    /// Whether each probe cycle meets each enrolled cycle alone, which is harder.
    single_cycles: bool,
}

impl GalleryTrial<'_> {
    /// The ROC, and the share of probes whose own person is nearest.
    fn judge(&self, method: usize) -> (Roc, f64) {
        let gallery = self
            .gallery
            .iter()
            .enumerate()
            .map(|(person, cycles)| WalkFeatures { person, vectors: cycles[method].clone() });
        let gallery = Discriminant::fit(&gallery.collect::<Vec<_>>().iter().collect::<Vec<_>>());
        let (mut all, mut firsts, mut trials) = (Vec::new(), 0, 0);
        for (person, cycles) in self.probes.iter().enumerate() {
            for probe in cycles[method].chunks(if self.single_cycles { 1 } else { usize::MAX }) {
                let (probe, mut scores) = (gallery.project(probe), Scores::default());
                let distances: Vec<_> = if self.single_cycles {
                    gallery.single_distances(&probe).collect()
                } else {
                    gallery.distances(&probe).collect()
                };
                for (enrolled, distance) in distances {
                    if enrolled == person { &mut scores.genuine } else { &mut scores.impostor }.push(-distance);
                }
                let best = scores.genuine.iter().copied().fold(f32::MIN, f32::max);
                firsts += u32::from(rank(best, scores.impostor.iter().copied()) == 1);
                trials += 1;
                all.push(scores);
            }
        }
        (Roc::new(&all).expect("there are two people or more"), f64::from(firsts) / f64::from(trials))
    }

    fn report(&self, findings: &mut Reproduction) {
        let mut series = Vec::new();
        for (method, name) in self.methods.iter().enumerate() {
            let (roc, rank_one) = self.judge(method);
            let figures = [1.0 - roc.at_fmr(0.01).fnmr, roc.eer(), rank_one].map(percent);
            findings.table.push([self.name.clone(), name.to_string()].into_iter().chain(figures).collect());
            let points = (0..=400)
                .map(|i| f64::from(i) / 20.0)
                .map(|alarms| [alarms, 100.0 * (1.0 - roc.at_fmr(alarms / 100.0).fnmr)]);
            series.push(ChartSeries::line(name, PALETTE[method], points));
        }
        let chart = Chart {
            x: Axis::around("false alarms, %", [0.0, 20.0]),
            y: Axis::around("verified, %", [0.0, 100.0]),
            series,
        };
        findings.charts.push((format!("roc-{}", self.name), chart));
    }
}

fn findings(caption: String) -> Reproduction {
    let table = headings(&["gallery-probe", "method", "verified at 1% false alarms", "EER", "rank 1"]);
    Reproduction { caption, table, charts: Vec::new() }
}

pub fn treadmill(people: usize) -> Result<Reproduction, VideoFault> {
    let methods = &["front GEI", "side GEI", "multi-view GEI", "hull GEV", "frontal GEV"];
    let walk = |person: usize, class: Class| -> Result<Cycles, VideoFault> {
        let cameras = simulated::treadmill(person as u64 + 1, class);
        let camera = |name| cameras.iter().position(|view| view.name == name).expect("the treadmill has this camera");
        let views: Result<Vec<_>, _> =
            cameras.iter().map(|view| CameraView::new(&view.calibration, &view.video, Some(&view.empty))).collect();
        let energies = Energies::of(&views?)?;
        let each = |vector: &dyn Fn(&Energies) -> Vec<f32>| energies.iter().map(vector).collect();
        let [front, side] = ["front", "side"].map(|name| each(&|cycle| lower_body_vector(&cycle.images[camera(name)])));
        Ok(vec![
            front,
            side,
            each(&Energies::multi_view_vector),
            each(&Energies::hull_vector),
            each(&Energies::frontal_vector),
        ])
    };
    let walks: Vec<Vec<Cycles>> =
        for_each_person(people, |person| Class::ALL.iter().map(|&class| walk(person, class)).collect())?;

    let mut findings = findings(format!(
        "{people} simulated people on a treadmill. Within a class, the first half of the walk is enrolled."
    ));
    let part = |class: Class, range: fn(usize) -> Range<usize>| -> Vec<Cycles> {
        walks
            .iter()
            .map(|own| own[class as usize].iter().map(|cycles| cycles[range(cycles.len())].to_vec()).collect())
            .collect()
    };
    let across = [(Class::Slow, Class::Ball), (Class::Slow, Class::Fast), (Class::Ball, Class::Fast)];
    for (enrolled, probed) in Class::ALL.map(|class| (class, class)).into_iter().chain(across) {
        let (gallery, probes) = if enrolled == probed {
            // Neighbouring cycles share a step, so two are left out between the halves.
            (part(enrolled, |count| 0..count / 2 - 1), part(probed, |count| count / 2 + 1..count))
        } else {
            (part(enrolled, |count| 0..count), part(probed, |count| 0..count))
        };
        let name = format!("{}-{}", enrolled.name(), probed.name());
        GalleryTrial { name, methods, gallery, probes, single_cycles: false }.report(&mut findings);
    }
    findings.charts.drain(..Class::ALL.len());
    Ok(findings)
}

pub fn kinect(people: usize) -> Result<Reproduction, VideoFault> {
    const WALKS: u64 = 5;
    let nobody = Arc::new(Recogniser::fit(Params::default(), Vec::new()));
    let cycles = |person: usize, walks: Range<u64>, pace: f32| -> Result<Cycles, VideoFault> {
        let (mut volumes, mut images) = (Vec::new(), Vec::new());
        for walk in walks {
            let walker = Walker::new(&Person::new(person as u64 + 1), 1, walk).pace(pace);
            let scene = Scene { seed: 100 * person as u64 + walk, ..Scene::new(0, [walker]) };
            let mut pipeline = Pipeline::new(Settings { whole_walks: true, ..Settings::default() }, nobody.clone());
            let passage = gait_sim::walks(&scene, &mut pipeline).pop().ok_or(VideoFault::NoWalker)?;
            for cycle in Gait::of(&passage.walk).map_err(|_| VideoFault::TooFewCycles)?.cycles() {
                volumes.push(lower_body_vector(&energy::volume(cycle.clone())));
                images.push(lower_body_vector(&energy::image(cycle)));
            }
        }
        Ok(vec![volumes, images])
    };
    let walks = for_each_person(people, |person| {
        Ok([
            cycles(person, 0..3, 1.0)?,
            cycles(person, 3..WALKS, 1.0)?,
            cycles(person, WALKS..WALKS + 3, 1.3)?,
            cycles(person, WALKS + 3..2 * WALKS, 1.3)?,
        ])
    })?;

    let mut findings = findings(format!(
        "{people} simulated people before a Kinect, five walks at each pace, single cycles compared. Within a pace, three walks are enrolled."
    ));
    let joined = |parts: &[usize]| -> Vec<Cycles> {
        walks
            .iter()
            .map(|own| {
                (0..2).map(|method| parts.iter().flat_map(|&part| own[part][method].clone()).collect()).collect()
            })
            .collect()
    };
    for (name, gallery, probes) in
        [("normal-normal", &[0][..], &[1][..]), ("fast-fast", &[2], &[3]), ("normal-fast", &[0, 1], &[2, 3])]
    {
        let (gallery, probes) = (joined(gallery), joined(probes));
        GalleryTrial { name: name.into(), methods: &["GEV", "GEI"], gallery, probes, single_cycles: true }
            .report(&mut findings);
    }
    findings.charts.drain(..2);
    Ok(findings)
}
