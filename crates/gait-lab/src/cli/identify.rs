//! `gait-lab identify`

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use clap::{ValueEnum, value_parser};
use gait_core::gait::legs;
use gait_lab::classify::{Classifier, WalkFeatures};
use gait_lab::cunado::{CycleFit, FitSettings};
use gait_lab::sivapalan::{CameraView, Energies, side_images};
use gait_lab::video::{entries, is_video};
use gait_lab::{Error, LegOutline, VideoFault};
use gait_shell::table::Table;
use gait_shell::{output, terminal, usage};
use rayon::prelude::*;
use serde::Serialize;

use super::VideoArgs;

/// Name each pass of a set with all the others as the gallery
#[derive(clap::Args)]
pub struct Args {
    /// A folder laid out as PERSON/PASS, where a pass is a video or a folder
    set: PathBuf,
    /// What is compared
    #[arg(long)]
    method: FeatureKind,
    /// How many neighbours vote, for magnitude and phase-weighted
    #[arg(short, default_value_t = 1, value_parser = value_parser!(u8).range(1..))]
    k: u8,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: VideoArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum FeatureKind {
    /// The magnitudes of the thigh's and knee's harmonics, from the paper's line
    Magnitude,
    /// Those magnitudes times their phases
    PhaseWeighted,
    /// Everything that the two-legged outline measures
    Legs,
    /// The Gait Energy Image of a side view
    Gei,
    /// Every calibrated camera's GEI, joined; each pass is a folder with a cameras.toml
    MultiViewGei,
    /// The Gait Energy Volume of the visual hull, likewise
    HullGev,
    /// The Gait Energy Volume of the hull's front, likewise
    FrontalGev,
}

#[derive(Serialize)]
struct IdentifyReport {
    passes: usize,
    correct: usize,
    /// Passes that could not be measured, which count as wrong.
    failed: usize,
    results: Vec<ProbeResult>,
}

#[derive(Serialize)]
struct ProbeResult {
    pass: String,
    person: String,
    named: Option<String>,
}

impl Args {
    fn vectors(&self, path: &Path) -> Result<Vec<Vec<f32>>> {
        let settings = FitSettings::default();
        let rig = |vector: fn(&Energies) -> Vec<f32>| -> Result<_> {
            let cycles = Energies::of(&CameraView::read_all(path, self.input.fps)?).map_err(|fault| fault.at(path))?;
            Ok(cycles.iter().map(vector).collect())
        };
        let pass = || self.input.pass(path);
        Ok(match self.method {
            FeatureKind::Magnitude => {
                vec![
                    CycleFit::of(&pass()?, settings)
                        .leg
                        .signature(legs::Signature::Magnitude, settings.harmonics)
                        .concat(),
                ]
            }
            FeatureKind::PhaseWeighted => vec![
                CycleFit::of(&pass()?, settings)
                    .leg
                    .signature(legs::Signature::PhaseWeighted, settings.harmonics)
                    .concat(),
            ],
            FeatureKind::Legs => vec![LegOutline::of(&pass()?).signature()],
            FeatureKind::Gei => side_images(&pass()?).into_iter().map(|image| image.into_iter().collect()).collect(),
            FeatureKind::MultiViewGei => rig(Energies::multi_view_vector)?,
            FeatureKind::HullGev => rig(Energies::hull_vector)?,
            FeatureKind::FrontalGev => rig(Energies::frontal_vector)?,
        })
    }

    fn classifier(&self) -> Classifier {
        match self.method {
            FeatureKind::Magnitude | FeatureKind::PhaseWeighted => Classifier::Neighbours(self.k.into()),
            FeatureKind::Legs => Classifier::ScaledDiscriminant,
            _ => Classifier::Discriminant,
        }
    }

    /// The signature of each pass that has one, with its place among the passes. The others are named in the log.
    /// Also returns how many of those could not even be read.
    fn measure(&self, passes: &[(usize, PathBuf)]) -> Result<(Vec<(usize, WalkFeatures)>, usize)> {
        let bar = terminal::progress("Measuring", Some(passes.len()), "passes");
        let results: Vec<_> =
            passes.par_iter().with_max_len(1).map(|(_, path)| self.vectors(path)).inspect(|_| bar.inc(1)).collect();
        let mut measured: Vec<(usize, WalkFeatures)> = Vec::new();
        let mut unreadable = 0;
        for (place, ((person, path), result)) in passes.iter().zip(results).enumerate() {
            match result {
                Ok(vectors) if measured.first().is_some_and(|first| first.1.vectors[0].len() != vectors[0].len()) => {
                    bail!("{}: has another number of cameras than the passes before it", path.display());
                }
                Ok(vectors) => measured.push((place, WalkFeatures { person: *person, vectors })),
                Err(error) => match error.downcast_ref().map(|error: &Error| &error.fault) {
                    Some(VideoFault::NoFfmpeg) => return Err(error),
                    Some(VideoFault::NoWalker | VideoFault::TooFewCycles) => tracing::warn!("{error}"),
                    _ => {
                        unreadable += 1;
                        tracing::error!("{error:#}");
                    }
                },
            }
        }
        Ok((measured, unreadable))
    }
}

pub fn run(args: &Args) -> Result<()> {
    let people: Vec<_> = entries(&args.set).map_err(usage)?.into_iter().filter(|person| person.is_dir()).collect();
    let mut passes = Vec::new();
    for (person, folder) in people.iter().enumerate() {
        passes.extend(entries(folder)?.into_iter().filter(|path| is_video(path)).map(|path| (person, path)));
    }
    if passes.first().map(|pass| pass.0) == passes.last().map(|pass| pass.0) {
        let layout = "lay it out as PERSON/PASS, where a pass is a video or a folder of images";
        return Err(usage(anyhow!("{}: holds passes of fewer than two people; {layout}", args.set.display())));
    }

    let (measured, unreadable) = args.measure(&passes)?;
    let (places, signatures): (Vec<_>, Vec<_>) = measured.into_iter().unzip();
    let bar = terminal::progress("Comparing", Some(signatures.len()), "passes");
    let name = |person: usize| people[person].file_name().unwrap_or_default().to_string_lossy().into_owned();
    let mut results: Vec<_> = passes
        .iter()
        .map(|(person, path)| ProbeResult { pass: path.display().to_string(), person: name(*person), named: None })
        .collect();
    for (place, named) in places.into_iter().zip(args.classifier().leave_one_out(&signatures, || bar.inc(1))) {
        results[place].named = named.map(name);
    }
    let correct = results.iter().filter(|result| result.is_correct()).count();
    let report = IdentifyReport { passes: passes.len(), correct, failed: passes.len() - signatures.len(), results };
    if args.json {
        output::json(&report)?;
    } else {
        report.print()?;
    }
    if unreadable > 0 {
        bail!("{unreadable} of {} passes could not be read, and count as wrong", report.passes);
    }
    Ok(())
}

impl ProbeResult {
    fn is_correct(&self) -> bool {
        self.named.as_ref() == Some(&self.person)
    }
}

impl IdentifyReport {
    fn print(&self) -> Result<()> {
        if self.correct < self.passes {
            let mut table = Table::new(["missed", "taken for"]);
            for result in self.results.iter().filter(|result| !result.is_correct()) {
                table.row([&result.pass, result.named.as_deref().unwrap_or("no one")]);
            }
            output::line(format!("{table}\n"))?;
        }
        let percent = 100.0 * self.correct as f32 / self.passes as f32;
        output::line(format!("{} of {} passes named correctly ({percent:.0}%).", self.correct, self.passes))
    }
}
