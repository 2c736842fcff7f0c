//! What each cue of the fused method is worth: `cargo bench --bench ablation -- SET`, on a set laid out as for
//! `gaitd evaluate`.
//!
//! Half the people are enrolled and the rest are strangers, over many random splits. The figure is the share of the
//! enrolled people's probes that are named at the threshold which lets in 1% of the strangers' probes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use gait_core::gait::quantile;
use gait_core::pipeline::{Pipeline, Settings};
use gait_core::recognition::cues::CUES;
use gait_core::recognition::{Enrolled, Params, Question, Recogniser, Sample};
use gait_eval::Protocol;
use gait_source::playback;
use gait_source::{Recording, SourceError};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

const SPLITS: u64 = 20;

/// One person's gallery walks and probes. A probe that was not acquired is `None`.
struct Walks {
    gallery: Vec<Sample>,
    probes: Vec<Option<Sample>>,
}

fn main() -> Result<()> {
    let set = std::env::args().nth(1).filter(|arg| arg != "--bench").context("name a folder of PERSON/RECORDING")?;
    let protocol = Protocol::from_folder(Path::new(&set), None)?;
    let walks = |(person, gallery): (usize, &Vec<PathBuf>)| -> Result<Walks> {
        let probes = protocol.probes.iter().filter(|probe| probe.person == person);
        Ok(Walks {
            gallery: gallery.iter().filter_map(|path| sample(path).transpose()).collect::<Result<_, _>>()?,
            probes: probes.map(|probe| sample(&probe.path)).collect::<Result<_, _>>()?,
        })
    };
    let people =
        protocol.people.par_iter().map(|person| &person.gallery).enumerate().map(walks).collect::<Result<Vec<_>>>()?;

    let all = detection_rate(&people, &[]);
    println!("{:32}{all:6.1}", "every cue");
    let volumes = (0..CUES.len()).filter(|&cue| CUES[cue].name.starts_with("GEV")).collect();
    for (name, cues) in
        CUES.iter().enumerate().map(|(index, cue)| (cue.name, vec![index])).chain([("any GEV", volumes)])
    {
        println!("without {name:24}{:+6.1}", detection_rate(&people, &cues) - all);
    }
    Ok(())
}

fn sample(path: &Path) -> Result<Option<Sample>, SourceError> {
    let (mut pipeline, mut sample) = (Pipeline::new(Settings::default(), Arc::default()), None);
    playback::play::<SourceError>(&mut Recording::open(path)?, &mut pipeline, |_, _, events| {
        sample = sample.take().or_else(|| events.into_iter().find_map(|event| event.into_identification()?.sample));
        Ok(())
    })?;
    Ok(sample)
}

/// In percent, with these cues left out.
fn detection_rate(people: &[Walks], without: &[usize]) -> f32 {
    let split = |seed| {
        let mut order: Vec<usize> = (0..people.len()).collect();
        order.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        let (known, strangers) = order.split_at(people.len() / 2);
        let enrol = |&person: &usize| Enrolled { id: person.to_string(), samples: people[person].gallery.clone() };
        let recogniser = Recogniser::fit(Params::default(), known.iter().map(enrol).collect());
        let best = |probe: &Option<Sample>| {
            let probe = without.iter().fold(probe.clone()?, |probe, &cue| probe.without_cue(cue));
            recogniser.decide(&probe, Question { candidates: 1, ..Question::default() }).candidates.pop()
        };
        let intruders = strangers.iter().flat_map(|&person| &people[person].probes).filter_map(best);
        let threshold = quantile(intruders.map(|best| best.score), 0.99).unwrap_or(f32::MIN);
        let probes = || known.iter().flat_map(|&person| people[person].probes.iter().map(move |probe| (person, probe)));
        let named = probes().filter(|(person, probe)| {
            best(probe).is_some_and(|best| best.subject == person.to_string() && best.score > threshold)
        });
        100.0 * named.count() as f32 / probes().count() as f32
    };
    (0..SPLITS).into_par_iter().map(split).collect::<Vec<_>>().iter().sum::<f32>() / SPLITS as f32
}
