//! Learning the [`Prior`] from many people's walks, in three steps: the projections, each cue's model on each
//! occasion, and the cues' weights.

mod projections;
mod regression;
mod terms;
mod weights;

use rayon::prelude::*;

use super::cues::{CUES, WalkMeasures};
use super::features::Features;
use super::prior::{Occasion, Prior};

/// Fewer people cannot show the covariances of the larger cues.
const FEWEST_PEOPLE: usize = 100;

/// One person's walks.
#[derive(Debug, Clone)]
pub struct TrainingPerson<W = WalkMeasures> {
    /// Two walks such as an enrolment has.
    pub enrolment: [W; 2],
    /// Everyday walks in that same sitting.
    pub same_sitting: Vec<W>,
    /// Everyday walks, each on a day of its own.
    pub other_days: Vec<W>,
}

impl<W> TrainingPerson<W> {
    fn probes(&self, occasion: Occasion) -> &[W] {
        match occasion {
            Occasion::AnotherDay => &self.other_days,
            Occasion::SameSitting => &self.same_sitting,
        }
    }
}

type Site = Vec<TrainingPerson<Features>>;

/// Learns from sites, at each of which everyone enrolled before one sensor. `None` if the people are too few.
pub fn learn(sites: &[Vec<TrainingPerson>]) -> Option<Prior> {
    let people: Vec<_> = sites.iter().flatten().collect();
    if people.len() < FEWEST_PEOPLE {
        return None;
    }
    let mut prior = Prior {
        cues: (0..CUES.len()).into_par_iter().map(|cue| projections::cue(cue, &people)).collect(),
        signs: projections::signs(&people),
        volume: projections::volume(&people),
        terms: Default::default(),
        weights: vec![1.0; CUES.len()],
        offset: 0.0,
        witness: people[0].enrolment[0].clone(),
    };
    let project = |person: &TrainingPerson| TrainingPerson {
        enrolment: person.enrolment.each_ref().map(|walk| prior.features(walk)),
        same_sitting: person.same_sitting.iter().map(|walk| prior.features(walk)).collect(),
        other_days: person.other_days.iter().map(|walk| prior.features(walk)).collect(),
    };
    let sites: Vec<Site> = sites.iter().map(|site| site.iter().map(project).collect()).collect();
    prior.terms = Occasion::ALL
        .map(|occasion| (0..CUES.len()).into_par_iter().map(|cue| terms::learn(cue, occasion, &sites)).collect());
    weights::learn(&mut prior, &sites);
    Some(prior)
}
