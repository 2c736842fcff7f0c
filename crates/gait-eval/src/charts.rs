//! The report's plots.

use super::figures::scores;
use super::rates::Roc;
use super::{MethodResults, Metric};
use crate::picture::{Axis, Chart, ChartSeries, PALETTE, Scale};

/// The least error that the ROC and DET plots show, in percent.
const LEAST_ERROR: f64 = 0.1;
const MOST_RANKS: usize = 20;
const BINS: usize = 40;

fn by_method(methods: &[MethodResults], points: impl Fn(&MethodResults) -> Vec<[f64; 2]>) -> Vec<ChartSeries> {
    methods
        .iter()
        .zip(PALETTE)
        .map(|(results, colour)| ChartSeries::line(&results.name(), colour, points(results)))
        .collect()
}

/// False match and false non-match rates in percent, at the corners of the curve.
fn errors(results: &MethodResults) -> Vec<[f64; 2]> {
    let Some(roc) = Roc::new(&scores(&results.closed)) else { return Vec::new() };
    let runs = roc.points().chunk_by(|a, b| a.fnmr == b.fnmr);
    runs.flat_map(|run| [run[0], run[run.len() - 1]]).map(|point| [100.0 * point.fmr, 100.0 * point.fnmr]).collect()
}

pub(crate) fn cmc(methods: &[MethodResults]) -> Chart {
    let curve = |results: &MethodResults| -> Vec<_> {
        results.cmc.iter().zip(1..=MOST_RANKS).map(|(share, rank)| [rank as f64, 100.0 * share]).collect()
    };
    let points: Vec<_> = methods.iter().flat_map(curve).collect();
    Chart {
        x: Axis::new("rank", Scale::Whole, 1.0..=points.last().map_or(1.0, |point| point[0])),
        y: Axis::around("probes within the rank (%)", points.iter().map(|point| point[1]).chain([90.0, 100.0])),
        series: by_method(methods, curve).into_iter().map(ChartSeries::with_dots).collect(),
    }
}

pub(crate) fn roc(methods: &[MethodResults]) -> Chart {
    Chart {
        x: Axis::new("false matches (%)", Scale::Log, LEAST_ERROR..=100.0),
        y: Axis::new("true matches (%)", Scale::Linear, 0.0..=100.0),
        series: by_method(methods, |results| errors(results).iter().map(|&[fmr, fnmr]| [fmr, 100.0 - fnmr]).collect()),
    }
}

pub(crate) fn det(methods: &[MethodResults]) -> Chart {
    let axis = |label| Axis::new(label, Scale::Probit, LEAST_ERROR..=80.0);
    Chart { x: axis("false matches (%)"), y: axis("false non-matches (%)"), series: by_method(methods, errors) }
}

pub(crate) fn by_gallery_size(methods: &[MethodResults], figure: Metric, label: &str, up_to: f64) -> Chart {
    let curve = |results: &MethodResults| -> Vec<_> {
        let sizes = results.gallery_sizes.iter();
        sizes.filter_map(|one| Some([one.size as f64, 100.0 * one.figures.get(&figure)?.value])).collect()
    };
    let points: Vec<_> = methods.iter().flat_map(curve).collect();
    Chart {
        x: Axis::new("people enrolled", Scale::Log, 1.0..=points.last().map_or(1.0, |point| point[0])),
        y: Axis::around(label, points.iter().map(|point| point[1]).chain([0.0, up_to])),
        series: by_method(methods, curve).into_iter().map(ChartSeries::with_dots).collect(),
    }
}

pub(crate) fn distributions(results: &MethodResults) -> Chart {
    let people = scores(&results.closed);
    let genuine: Vec<f64> = people.iter().flat_map(|scores| &scores.genuine).map(|&score| score.into()).collect();
    let impostor: Vec<f64> = people.iter().flat_map(|scores| &scores.impostor).map(|&score| score.into()).collect();
    let all = || genuine.iter().chain(&impostor).copied();
    let (least, most) = (all().reduce(f64::min).unwrap_or(0.0), all().reduce(f64::max).unwrap_or(1.0));
    let width = (most - least) / BINS as f64;
    let outline = |scores: &[f64]| -> Vec<[f64; 2]> {
        let mut shares = [0.0; BINS];
        for score in scores {
            shares[(((score - least) / width) as usize).min(BINS - 1)] += 100.0 / scores.len() as f64;
        }
        (0..BINS).flat_map(|bin| [bin, bin + 1].map(|edge| [least + edge as f64 * width, shares[bin]])).collect()
    };
    let (genuine, impostor) = (outline(&genuine), outline(&impostor));
    Chart {
        x: Axis::around("score", [least, most]),
        y: Axis::around("comparisons (%)", genuine.iter().chain(&impostor).map(|point| point[1]).chain([0.0])),
        series: vec![
            ChartSeries::line("same person", PALETTE[0], genuine),
            ChartSeries::line("someone else", PALETTE[3], impostor),
        ],
    }
}
