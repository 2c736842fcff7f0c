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

/// Sets the weights and the offset by logistic regression on other days' probes.
///
/// Within a sitting the simulator's people are told apart almost without error, which would fix no weight. So a cue
/// counts as much there as on another day, or as the average cue if it does not last.
pub fn learn(prior: &mut Prior, sites: &[Site]) {
    let numbered = sites.par_iter().enumerate();
    let trials = numbered.flat_map_iter(|(number, site)| trials(prior, site, LATER_DAYS[number % LATER_DAYS.len()]));
    let (inputs, targets): (Vec<_>, Vec<_>) = trials.unzip();
    let (inputs, targets) = (DMatrix::from_columns(&inputs), DVector::from_vec(targets));
    let (genuine, all) = (targets.sum(), targets.len() as f64);
    let weights =
        targets.map(|target: f64| if target > 0.0 { genuine.recip() } else { STRANGER_ODDS / (all - genuine) });

    let counted = DVector::from_fn(INPUTS, |row, _| f64::from(CUES.get(row).is_some_and(|cue| cue.is_lasting)));
    let spread = DMatrix::from_diagonal(&counted) - &counted * counted.transpose() / counted.sum();
    let penalty = spread * RIDGE + DMatrix::identity(INPUTS, INPUTS) * FAINT_RIDGE;
    let mut factors = &counted / counted.sum();
    factors[CONSTANT] = -STRANGER_ODDS.ln();
    for _ in 0..NEWTON_STEPS {
        newton_step(&mut factors, &inputs, &targets, &weights, &penalty);
    }
    let average = factors.dot(&counted) / counted.sum();
    prior.weights =
        CUES.iter().zip(&factors).map(|(cue, &weight)| if cue.is_lasting { weight } else { average } as f32).collect();
    prior.offset = (factors[CONSTANT] + STRANGER_ODDS.ln()) as f32;
}

/// Enrols half of a site as a door would, and then the other half. Gives the inputs of each probe against a subject,
/// and one if it is their own or zero if it is a stranger's.
fn trials(prior: &Prior, site: &Site, later_days: usize) -> Vec<(DVector<f64>, f64)> {
    let (first, second) = site.split_at(site.len() / 2);
    let mut trials = Vec::new();
    for (subjects, strangers) in [(first, second), (second, first)] {
        let gallery: Vec<_> = subjects.iter().map(|person| sittings(person, later_days)).collect();
        let evidence = Evidence::fit(prior, &gallery);
        for (subject, sittings) in subjects.iter().zip(&gallery) {
            let walkers = strangers.iter().take(STRANGERS).map(|stranger| (stranger, 0.0)).chain([(subject, 1.0)]);
            for (walker, target) in walkers {
                for probe in walker.other_days.iter().skip(later_days) {
                    let mut inputs = DVector::zeros(INPUTS);
                    for item in
                        evidence.itemise(probe, sittings).iter().filter(|item| item.occasion == Occasion::AnotherDay)
                    {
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
