//! Cunado's recognition test, on simulated people in striped trousers.

use std::array;

use gait_core::gait::legs;
use gait_eval::picture::{Axis, Chart, ChartSeries, PALETTE};
use gait_eval::rates::Tally;
use gait_sim::Movement;

use super::{Reproduction, for_each_person, headings};
use crate::classify::{Classifier, WalkFeatures, separations};
use crate::cunado::{CycleFit, FitSettings};
use crate::leg::TimedLeg;
use crate::{LegOutline, Pass, VideoFault, simulated};

const WALKS: usize = 4;
/// The paper's signatures have two harmonics.
const PAPER_HARMONICS: usize = 2;
const SIGNATURES: [(&str, &str); 7] = [
    ("magnitude", "thigh, on the paper's grid"),
    ("phase-weighted", "thigh, on the paper's grid"),
    ("magnitude", "thigh, polished"),
    ("phase-weighted", "thigh, polished"),
    ("magnitude", "thigh and knee, polished"),
    ("phase-weighted", "thigh and knee, polished"),
    ("legs", "outline"),
];

/// What the models made of one walk.
struct Fitted {
    line: TimedLeg,
    /// As [`SIGNATURES`] names them.
    signatures: Vec<Vec<f32>>,
    /// Of the line's thigh, and of the outline's.
    errors_deg: [f32; 2],
}

fn fit(person: usize, walk: usize) -> Result<Fitted, VideoFault> {
    // The paper's walks all show the same leg.
    let walker = simulated::crossing(person as u64 + 1, 2 * walk as u64 + 1);
    let pass = Pass::of(&simulated::side_view(&walker, (person * WALKS + walk) as u64))?;
    let (settings, outline) = (FitSettings::default(), LegOutline::of(&pass));
    let (fit, motion) = (CycleFit::of(&pass, settings), Movement::of(&walker));
    let both = |leg: TimedLeg, harmonics| {
        [leg.signature(legs::Signature::Magnitude, harmonics), leg.signature(legs::Signature::PhaseWeighted, harmonics)]
    };
    let thighs =
        [fit.leg_on_grid(), fit.leg].into_iter().flat_map(|leg| both(leg, PAPER_HARMONICS).map(|[thigh, _]| thigh));
    Ok(Fitted {
        signatures: thighs
            .chain(both(fit.leg, settings.harmonics).map(|joints| joints.concat()))
            .chain([outline.signature()])
            .collect(),
        errors_deg: [fit.leg, outline.leg()].map(|leg| thigh_error_deg(&leg, &motion)),
        line: fit.leg,
    })
}

/// The root mean square error over a cycle, against whichever true leg is the nearer.
fn thigh_error_deg(leg: &TimedLeg, truth: &Movement) -> f32 {
    let error = |side: usize| {
        let times_s = (0..25).map(|i| leg.strike_s + leg.period_s * i as f32 / 25.0);
        let errors: Vec<_> = times_s
            .filter_map(|time_s| Some(truth.at(time_s)?.thigh_deg[side] - leg.angles_rad(time_s).0.to_degrees()))
            .collect();
        (errors.iter().map(|error| error * error).sum::<f32>() / errors.len() as f32).sqrt()
    };
    error(0).min(error(1))
}

pub fn run(people: usize) -> Result<Reproduction, VideoFault> {
    let fits: Vec<Vec<Fitted>> = for_each_person(people, |person| (0..WALKS).map(|walk| fit(person, walk)).collect())?;
    let mut table = headings(&["signature", "from", "k = 1", "k = 3", "each walk in turn", "mean separation"]);
    for (kind, (name, from)) in SIGNATURES.into_iter().enumerate() {
        let classifier = |k| if name == "legs" { Classifier::ScaledDiscriminant } else { Classifier::Neighbours(k) };
        let walks = |walk: usize| {
            fits.iter()
                .enumerate()
                .map(move |(person, own)| WalkFeatures { person, vectors: vec![own[walk].signatures[kind].clone()] })
        };
        let walks: [Vec<_>; WALKS] = array::from_fn(|walk| walks(walk).collect());
        let score = |k, probed: &[usize]| {
            let mut tally = Tally::default();
            for &probed in probed {
                let gallery: Vec<_> = (0..WALKS).filter(|&walk| walk != probed).flat_map(|walk| &walks[walk]).collect();
                walks[probed]
                    .iter()
                    .for_each(|probe| tally.add(classifier(k).identify(&gallery, probe) == Some(probe.person)));
            }
            format!("{} of {}", tally.hits, tally.trials)
        };
        // Two people's walks are too few for the covariance of a long signature.
        let apart = (fits[0][0].signatures[kind].len() < 2 * WALKS - 1)
            .then(|| separations(&walks.iter().flatten().collect::<Vec<_>>()));
        let apart = apart.map_or("-".into(), |pairs| format!("{:.3}", pairs.iter().sum::<f32>() / pairs.len() as f32));
        table.push(vec![
            name.into(),
            from.into(),
            score(1, &[WALKS - 1]),
            score(3, &[WALKS - 1]),
            score(1, &[0, 1, 2, 3]),
            apart,
        ]);
    }
    let [line, outline] = [0, 1]
        .map(|model| fits.iter().flatten().map(|fit| fit.errors_deg[model]).sum::<f32>() / (people * WALKS) as f32);
    let caption = format!(
        "{people} simulated people in striped trousers, three walks enrolled and one probed. The thigh's RMS error is \
         {line:.1}° for the paper's line and {outline:.1}° for the outline."
    );
    Ok(Reproduction { caption, table, charts: vec![("stripes".into(), thigh_chart(&fits))] })
}

/// Each walk's thigh angle, for the first three people.
fn thigh_chart(fits: &[Vec<Fitted>]) -> Chart {
    let series = fits.iter().take(3).enumerate().flat_map(|(person, walks)| {
        walks.iter().enumerate().map(move |(walk, fit)| {
            let point = |percent: u8| {
                [
                    percent.into(),
                    fit.line.angles.thigh.at(std::f32::consts::TAU * f32::from(percent) / 100.0).to_degrees().into(),
                ]
            };
            let name = if walk == 0 { format!("simulated person {}", person + 1) } else { String::new() };
            ChartSeries::line(&name, PALETTE[person], (0..=100).map(point))
        })
    });
    Chart {
        x: Axis::around("cycle from heel strike, %", [0.0, 100.0]),
        y: Axis::around("thigh, degrees", [-25.0, 35.0]),
        series: series.collect(),
    }
}
