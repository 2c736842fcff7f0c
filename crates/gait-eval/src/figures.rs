//! The figures that trials are summed up in.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use super::rates::{self, Estimate, Roc, Scores, Tally};
use super::trial::Trial;

/// A rate that an evaluation measures. [`Metric::meaning`] defines each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "&str")]
#[allow(missing_docs)]
pub enum Metric {
    Acquired,
    Rank1,
    TrueAccepts,
    EqualErrors,
    Detected,
    Identified,
    Admitted,
    WrongName,
    StrangerIn,
}

/// The figures that some trials allow.
pub type Figures = BTreeMap<Metric, Estimate>;

impl Metric {
    /// In the order of a table's columns.
    pub const ALL: [Self; 9] = [
        Self::Acquired,
        Self::Rank1,
        Self::TrueAccepts,
        Self::EqualErrors,
        Self::Detected,
        Self::Identified,
        Self::Admitted,
        Self::WrongName,
        Self::StrangerIn,
    ];
    /// Those that need strangers, and so a gallery of only some of the people.
    pub const OPEN_SET: [Self; 5] =
        [Self::Detected, Self::Identified, Self::Admitted, Self::WrongName, Self::StrangerIn];

    /// What tables, JSON and limits call it.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    /// Its definition.
    pub fn meaning(self) -> &'static str {
        self.words().1
    }

    /// Whether less is better.
    pub fn is_error(self) -> bool {
        matches!(self, Self::EqualErrors | Self::WrongName | Self::StrangerIn)
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Acquired => ("acquired", "Probes whose walk could be measured."),
            Self::Rank1 => ("rank1", "Probes for which the right person scores highest."),
            Self::TrueAccepts => ("tar@far1", "True claims accepted at the score that 1% of false claims reach."),
            Self::EqualErrors => ("eer", "The rate at which false matches and false non-matches are equal."),
            Self::Detected => {
                ("dir@fpir1", "Named rightly at the score that 1% of strangers pass, found with hindsight.")
            }
            Self::Identified => ("identified", "Walks of enrolled people that the verdict names rightly."),
            Self::Admitted => ("admitted", "Those that open the door as well: the walker came to it, and alone."),
            Self::WrongName => ("wrong_name", "Walks of enrolled people that the verdict gives to someone else."),
            Self::StrangerIn => ("stranger_in", "Walks of strangers that the verdict gives to someone enrolled."),
        }
    }
}

impl From<Metric> for &str {
    fn from(figure: Metric) -> Self {
        figure.name()
    }
}

/// The share of hits among the trials for which `outcome` has an answer.
fn share(trials: &[&Trial], outcome: impl Fn(&Trial) -> Option<bool>) -> Option<Estimate> {
    let (mut people, mut probes) = (BTreeMap::<usize, Tally>::new(), HashSet::new());
    for (trial, hit) in trials.iter().filter_map(|trial| Some((trial, outcome(trial)?))) {
        people.entry(trial.person).or_default().add(hit);
        probes.insert(trial.probe);
    }
    Estimate::by_person(&people.into_values().collect::<Vec<_>>(), probes.len())
}

/// The scores of each person's probes.
pub(crate) fn scores<'a>(trials: impl IntoIterator<Item = &'a Trial>) -> Vec<Scores> {
    let mut people = BTreeMap::<usize, Scores>::new();
    for trial in trials {
        let scores = people.entry(trial.person).or_default();
        scores.genuine.extend(trial.own);
        scores.impostor.extend(trial.others.iter().map(|&(_, score)| score));
    }
    people.into_values().collect()
}

fn measured<const N: usize>(figures: [(Metric, Option<Estimate>); N]) -> Figures {
    figures.into_iter().filter_map(|(figure, estimate)| Some((figure, estimate?))).collect()
}

/// The figures of trials against one gallery of everyone.
pub(crate) fn closed_set(trials: &[&Trial]) -> Figures {
    let scores = scores(trials.iter().copied());
    let threshold = Roc::new(&scores).map(|roc| roc.at_fmr(0.01).threshold);
    measured([
        (Metric::Acquired, share(trials, |trial| Some(trial.acquired))),
        (Metric::Rank1, share(trials, |trial| trial.known.then_some(trial.rank == Some(1)))),
        (Metric::TrueAccepts, threshold.and(share(trials, |trial| trial.known.then_some(trial.own >= threshold)))),
        (Metric::EqualErrors, rates::eer(&scores)),
    ])
}

/// The figures of trials against galleries that leave strangers.
pub(crate) fn open_set(trials: &[&Trial]) -> Figures {
    let is_misnamed = |trial: &Trial| trial.named.is_some_and(|named| named != trial.person);
    measured([
        (Metric::Detected, share(trials, |trial| trial.known.then_some(trial.detected))),
        (Metric::Identified, share(trials, |trial| trial.known.then_some(trial.named == Some(trial.person)))),
        (Metric::Admitted, share(trials, |trial| trial.known.then_some(trial.admitted && !is_misnamed(trial)))),
        (Metric::WrongName, share(trials, |trial| trial.known.then_some(is_misnamed(trial)))),
        (Metric::StrangerIn, share(trials, |trial| (!trial.known).then_some(is_misnamed(trial)))),
    ])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_outcome_counts_where_it_belongs() {
        let outcomes =
            [(true, Some(0)), (true, Some(0)), (true, Some(1)), (true, None), (false, Some(1)), (false, None)];
        let trial = |(probe, (known, named))| Trial {
            probe,
            person: 0,
            known,
            acquired: true,
            own: None,
            others: Vec::new(),
            rank: None,
            named,
            admitted: named.is_some() && probe > 0,
            detected: probe < 3,
        };
        let trials: Vec<Trial> = outcomes.into_iter().enumerate().map(trial).collect();
        let figures = open_set(&trials.iter().collect::<Vec<_>>());
        assert_eq!(Metric::OPEN_SET.map(|figure| figures[&figure].value), [0.75, 0.5, 0.25, 0.25, 0.5]);
    }
}
