//! Weighted, penalised regressions. Each observation is a column.

use nalgebra::{DMatrix, DVector};

use crate::recognition::algebra::scatter;
use crate::recognition::maths::probability;

/// The factors of a linear regression, with a quadratic `penalty`.
pub fn least_squares(
    inputs: &DMatrix<f64>,
    targets: &DVector<f64>,
    weights: &DVector<f64>,
    penalty: &DMatrix<f64>,
) -> DVector<f64> {
    solve(inputs, weights, penalty, &(inputs * targets.component_mul(weights)))
}

/// One step of Newton's method for a logistic regression, with a quadratic `penalty`.
pub fn newton_step(
    factors: &mut DVector<f64>,
    inputs: &DMatrix<f64>,
    targets: &DVector<f64>,
    weights: &DVector<f64>,
    penalty: &DMatrix<f64>,
) {
    let fitted = probabilities(&inputs.tr_mul(factors));
    let curvatures = fitted.zip_map(weights, |fitted, weight| weight * fitted * (1.0 - fitted));
    let slope = inputs * (targets - fitted).component_mul(weights) - penalty * &*factors;
    *factors += solve(inputs, &curvatures, penalty, &slope);
}

fn solve(inputs: &DMatrix<f64>, weights: &DVector<f64>, penalty: &DMatrix<f64>, sums: &DVector<f64>) -> DVector<f64> {
    let normal = weighted_scatter(inputs, weights) + penalty;
    normal.cholesky().expect("the penalty keeps it positive definite").solve(sums)
}

pub fn weighted_scatter(columns: &DMatrix<f64>, weights: &DVector<f64>) -> DMatrix<f64> {
    let roots = weights.map(f64::sqrt);
    scatter(&columns.map_with_location(|_, column, value| value * roots[column]))
}

pub fn probabilities(log_odds: &DVector<f64>) -> DVector<f64> {
    log_odds.map(|log_odds| probability(log_odds as f32).into())
}
