//! The velocity Hough transform: an exhaustive search, in which all frames vote together.

use rayon::prelude::*;

use super::model::{MovingLine, PARAMETERS, PERIOD, Space, X0, Y0};
use super::votes::Votes;

/// The model of `space` that has the most votes. The space must lie within that of `votes`.
///
/// For each combination of the other parameters, votes fall on one plane of x0 and y0. A second plane keeps the best
/// so far, so memory does not grow with the number of parameters.
pub fn search(votes: &Votes, space: &Space) -> MovingLine {
    let (width, cells) = (space.count(X0), space.count(X0) * space.count(Y0));
    let combinations: usize = (PERIOD..PARAMETERS).map(|parameter| space.count(parameter)).product();
    let planes = || (vec![0u16; cells], vec![(0u16, 0usize); cells]);
    let bests =
        (0..combinations).into_par_iter().with_min_len(512).fold(planes, |(mut plane, mut best), combination| {
            plane.fill(0);
            votes.visit(&model_of(space, combination), |frame, stride| {
                for (cells, row) in plane.chunks_exact_mut(width).zip(frame.chunks(stride)) {
                    cells.iter_mut().zip(row).for_each(|(cell, &votes)| *cell = cell.wrapping_add(votes.into()));
                }
            });
            for (best, &total) in best.iter_mut().zip(&plane).filter(|(best, total)| **total >= best.0) {
                *best = (total, combination);
            }
            (plane, best)
        });
    let peaks = bests.flat_map_iter(|(_, best)| best.into_iter().zip(0..));
    let ((_, combination), cell): (_, usize) = peaks.max().expect("no space is empty");
    let mut model = model_of(space, combination);
    model.0[X0] += (cell % width) as i32;
    model.0[Y0] += (cell / width) as i32;
    model
}

fn model_of(space: &Space, mut combination: usize) -> MovingLine {
    let mut model = space.low;
    for parameter in (PERIOD..PARAMETERS).filter(|&parameter| space.count(parameter) > 1) {
        model.0[parameter] += (combination % space.count(parameter)) as i32;
        combination /= space.count(parameter);
    }
    model
}

/// Fine searches around a model, until none finds a better one. Each frees the hip and up to eight other parameters.
pub fn refine(votes: &Votes, mut model: MovingLine) -> MovingLine {
    loop {
        let before = votes.of(&model);
        for first in [PERIOD, PERIOD + 4, PERIOD + 8] {
            let reach =
                |parameter| if parameter < PERIOD { 2 } else { i32::from((first..first + 8).contains(&parameter)) };
            model = search(votes, &Space::around(model, reach).within(&votes.space));
        }
        if votes.of(&model) <= before {
            return model;
        }
    }
}
