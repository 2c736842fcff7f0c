//! How much each cue counts, so that their sum is a true log-likelihood ratio.

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::regression::newton_step;
use super::{Site, TrainingPerson};
use crate::recognition::cues::CUES;
use crate::recognition::evidence::Evidence;
use crate::recognition::features::Features;
use crate::recognition::prior::{Occasion, Prior};
use crate::recognition::sittings::Sittings;

/// The weights are learnt for where it matters: at odds of this many strangers to one subject.
const STRANGER_ODDS: f64 = 100.0;
/// The penalty on the square of each weight's difference from their mean. Left free, the weights follow what is
/// peculiar to the simulator, and do worse on anything else.
const RIDGE: f64 = 1.2;
/// Holds a factor at zero where there is nothing to fix it by.
const FAINT_RIDGE: f64 = 1e-6;
const NEWTON_STEPS: usize = 16;
/// How many strangers each subject meets.
const STRANGERS: usize = 6;
/// How many later days the subjects of each site in turn have been enrolled on.
const LATER_DAYS: [usize; 4] = [0, 2, 0, 4];
/// The inputs of a trial are each cue's evidence and then a one.
const CONSTANT: usize = CUES.len();
const INPUTS: usize = CUES.len() + 1;

/// Sets an occasion's weights and offset by logistic regression.
pub fn learn(prior: &mut Prior, occasion: Occasion, sites: &[Site]) {
    let later_days =
        |number: usize| if occasion == Occasion::AnotherDay { LATER_DAYS[number % LATER_DAYS.len()] } else { 0 };
    let trials =
        sites.par_iter().enumerate().flat_map_iter(|(number, site)| trials(prior, occasion, site, later_days(number)));
    let (inputs, targets): (Vec<_>, Vec<_>) = trials.unzip();
    let (inputs, targets) = (DMatrix::from_columns(&inputs), DVector::from_vec(targets));
    let (genuine, all) = (targets.sum(), targets.len() as f64);
    let weights =
        targets.map(|target: f64| if target > 0.0 { genuine.recip() } else { STRANGER_ODDS / (all - genuine) });

    let prior = &mut prior.occasions[occasion as usize];
    let counted = DVector::from_fn(INPUTS, |row, _| prior.terms.get(row).map_or(0.0, |term| f64::from(term.weight)));
    let spread = DMatrix::from_diagonal(&counted) - &counted * counted.transpose() / counted.sum();
    let penalty = spread * RIDGE + DMatrix::identity(INPUTS, INPUTS) * FAINT_RIDGE;
    let mut factors = &counted / counted.sum();
    factors[CONSTANT] = -STRANGER_ODDS.ln();
    for _ in 0..NEWTON_STEPS {
        newton_step(&mut factors, &inputs, &targets, &weights, &penalty);
    }
    prior.terms.iter_mut().zip(&factors).for_each(|(term, &weight)| term.weight *= weight as f32);
    prior.offset = (factors[CONSTANT] + STRANGER_ODDS.ln()) as f32;
}

/// Enrols half of a site as a door would, and then the other half. Gives the inputs of each probe against a subject,
/// and one if it is their own or zero if it is a stranger's.
fn trials(prior: &Prior, occasion: Occasion, site: &Site, later_days: usize) -> Vec<(DVector<f64>, f64)> {
    let (first, second) = site.split_at(site.len() / 2);
    let mut trials = Vec::new();
    for (subjects, strangers) in [(first, second), (second, first)] {
        let gallery: Vec<_> = subjects.iter().map(|person| sittings(person, later_days)).collect();
        let evidence = Evidence::fit(prior, &gallery);
        for (subject, sittings) in subjects.iter().zip(&gallery) {
            let walkers = strangers.iter().take(STRANGERS).map(|stranger| (stranger, 0.0)).chain([(subject, 1.0)]);
            for (walker, target) in walkers {
                for probe in walker.probes(occasion).iter().skip(later_days) {
                    let mut inputs = DVector::zeros(INPUTS);
                    for item in evidence.itemise(probe, sittings).iter().filter(|item| item.occasion == occasion) {
                        inputs[item.cue] = item.evidence.into();
                    }
                    inputs[CONSTANT] = 1.0;
                    trials.push((inputs, target));
                }
            }
        }
    }
    trials
}

fn sittings(person: &TrainingPerson<Features>, later_days: usize) -> Sittings<'_> {
    let later = person.other_days.iter().take(later_days).map(|walk| vec![walk]);
    std::iter::once(person.enrolment.iter().collect()).chain(later).collect()
}
