//! Error rates from plain lists of scores, in which higher is more alike. The terms are those of ISO/IEC 19795.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

/// The normal quantile of a two-sided 95% interval.
const Z: f64 = 1.959_964;
const RESAMPLES: usize = 400;

/// A rate from 0 to 1, with its 95% confidence interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Estimate {
    /// The rate as measured.
    pub value: f64,
    /// The interval's lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
    /// How many trials it rests on.
    pub trials: usize,
}

/// Successes out of trials.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tally {
    /// The trials that succeeded.
    pub hits: usize,
    /// All trials.
    pub trials: usize,
}

impl Tally {
    /// Counts one trial.
    pub fn add(&mut self, hit: bool) {
        self.hits += usize::from(hit);
        self.trials += 1;
    }

    /// The share of hits with Wilson's interval, for independent trials. `None` without any.
    pub fn estimate(self) -> Option<Estimate> {
        Estimate::by_person(&[self], self.trials)
    }
}

impl Estimate {
    /// The share of hits over all `people`, allowing for one person's trials being alike.
    ///
    /// The interval is Wilson's for an effective number of trials: the number that would give the variance seen between
    /// people (Kish's design effect), but no more than the `distinct` recordings behind the trials.
    pub fn by_person(people: &[Tally], distinct: usize) -> Option<Self> {
        let trials: usize = people.iter().map(|person| person.trials).sum();
        let value = people.iter().map(|person| person.hits).sum::<usize>() as f64 / trials as f64;
        let squares: f64 =
            people.iter().map(|person| (person.hits as f64 - value * person.trials as f64).powi(2)).sum();
        let variance = squares / (trials as f64).powi(2) * people.len() as f64 / (people.len() as f64 - 1.0).max(1.0);
        let effective = if variance > 0.0 { value * (1.0 - value) / variance } else { f64::INFINITY };
        (trials > 0).then(|| Self::wilson(value, effective.min(distinct.min(trials) as f64), trials))
    }

    fn wilson(value: f64, effective: f64, trials: usize) -> Self {
        let pull = Z * Z / effective;
        let centre = (value + pull / 2.0) / (1.0 + pull);
        let reach = (pull * value * (1.0 - value) + pull * pull / 4.0).sqrt() / (1.0 + pull);
        Self { value, low: (centre - reach).clamp(0.0, value), high: (centre + reach).clamp(value, 1.0), trials }
    }
}

/// Comparisons of probes with enrolments.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scores {
    /// Each with the same person.
    pub genuine: Vec<f32>,
    /// Each with someone else.
    pub impostor: Vec<f32>,
}

/// The two errors when scores from `threshold` up are accepted.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct OperatingPoint {
    /// The least score accepted.
    pub threshold: f32,
    /// The false match rate: the share of impostor scores accepted.
    pub fmr: f64,
    /// The false non-match rate: the share of genuine scores rejected.
    pub fnmr: f64,
}

/// The errors at every threshold, from which both the ROC and the DET curve are drawn.
#[derive(Debug, Clone, PartialEq)]
pub struct Roc(Vec<OperatingPoint>);

struct Comparison {
    score: f32,
    genuine: bool,
    person: usize,
}

fn ascending(people: &[Scores]) -> Vec<Comparison> {
    let mut all = Vec::new();
    for (person, scores) in people.iter().enumerate() {
        all.extend(scores.genuine.iter().map(|&score| Comparison { score, genuine: true, person }));
        all.extend(scores.impostor.iter().map(|&score| Comparison { score, genuine: false, person }));
    }
    all.sort_by(|a, b| a.score.total_cmp(&b.score));
    all
}

impl Roc {
    /// The curve of all these scores together. `None` unless there are some of each kind.
    pub fn new(scores: &[Scores]) -> Option<Self> {
        Self::weighted(&ascending(scores), &vec![1; scores.len()])
    }

    /// Counts each person's comparisons as often as their weight says.
    fn weighted(ascending: &[Comparison], weights: &[usize]) -> Option<Self> {
        let mut totals = [0, 0];
        ascending.iter().for_each(|one| totals[usize::from(one.genuine)] += weights[one.person]);
        let point = |threshold, [impostor, genuine]: [usize; 2]| OperatingPoint {
            threshold,
            fmr: (totals[0] - impostor) as f64 / totals[0] as f64,
            fnmr: genuine as f64 / totals[1] as f64,
        };
        let (mut rejected, mut points) = ([0, 0], Vec::new());
        for tied in ascending.chunk_by(|a, b| a.score == b.score) {
            points.push(point(tied[0].score, rejected));
            tied.iter().for_each(|one| rejected[usize::from(one.genuine)] += weights[one.person]);
        }
        points.push(point(f32::INFINITY, rejected));
        (!totals.contains(&0)).then_some(Self(points))
    }

    /// From accepting everything to accepting nothing.
    pub fn points(&self) -> &[OperatingPoint] {
        &self.0
    }

    /// The equal error rate, as FVC2000 defines it (Maio and others, PAMI 2002): the mean of the two errors at the better
    /// of the thresholds on either side of their crossing.
    pub fn eer(&self) -> f64 {
        let past = self.0.partition_point(|point| point.fmr > point.fnmr);
        let before = if self.0[past].fmr == self.0[past].fnmr { past } else { past - 1 };
        let [before, past] = [before, past].map(|at| self.0[at].fmr.midpoint(self.0[at].fnmr));
        before.min(past)
    }

    /// The most lenient point whose false match rate is at most `fmr`.
    pub fn at_fmr(&self, fmr: f64) -> OperatingPoint {
        self.0[self.0.partition_point(|point| point.fmr > fmr.max(0.0))]
    }
}

/// The equal error rate of each person's scores together.
///
/// The interval comes from resampling people. Resampling cannot invent errors where none was seen, so it is widened to at
/// least Wilson's for the number of genuine scores.
pub fn eer(people: &[Scores]) -> Option<Estimate> {
    let all = ascending(people);
    let value = Roc::weighted(&all, &vec![1; people.len()])?.eer();
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let resample = |_| {
        let mut weights = vec![0; people.len()];
        people.iter().for_each(|_| weights[random.random_range(0..people.len())] += 1);
        Roc::weighted(&all, &weights).map(|roc| roc.eer())
    };
    let mut rates: Vec<f64> = (0..RESAMPLES).filter_map(resample).chain([value]).collect();
    rates.sort_by(f64::total_cmp);
    let (trials, tail) = (people.iter().map(|person| person.genuine.len()).sum(), rates.len() / 40);
    let least = Estimate::wilson(value, trials as f64, trials);
    Some(Estimate { low: least.low.min(rates[tail]), high: least.high.max(rates[rates.len() - 1 - tail]), ..least })
}

/// The place of the `own` score among the `others`, from 1. A tie counts against it.
pub fn rank(own: f32, others: impl IntoIterator<Item = f32>) -> usize {
    1 + others.into_iter().filter(|&other| other >= own).count()
}

/// The cumulative match characteristic: for each rank from 1 to `most`, the share of probes ranked at least that well.
/// A probe with no rank is a miss.
pub fn cmc(ranks: &[Option<usize>], most: usize) -> Vec<f64> {
    let within = |limit| ranks.iter().flatten().filter(|&&rank| rank <= limit).count();
    (1..=most).map(|limit| within(limit) as f64 / ranks.len().max(1) as f64).collect()
}

#[cfg(test)]
mod tests {
    use rand_distr::StandardNormal;

    use super::*;

    #[test]
    fn wilsons_interval_has_its_published_values() {
        // Newcombe, Statistics in Medicine 1998, table II.
        for (hits, trials, expected) in [(81, 263, [0.2553, 0.3662]), (0, 20, [0.0, 0.1611]), (1, 29, [0.0061, 0.1718])]
        {
            let Estimate { low, high, .. } = Tally { hits, trials }.estimate().unwrap();
            assert_eq!([low, high].map(|end| (end * 1e4).round() / 1e4), expected);
        }
        assert_eq!(Tally::default().estimate(), None);
    }

    #[test]
    fn trials_that_only_repeat_a_person_add_no_confidence() {
        let people = |trials| (0..20).map(|k| Tally { hits: k % 2 * trials, trials }).collect::<Vec<_>>();
        let [once, often] = [1, 50].map(|trials| Estimate::by_person(&people(trials), 20 * trials).unwrap());
        assert!((once.low - often.low).abs() < 1e-9, "{once:?} {often:?}");
    }

    #[test]
    fn normal_scores_two_deviations_apart_have_the_textbook_errors() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let mut draw = |mean: f32| (0..100).map(|_| mean + random.sample::<f32, _>(StandardNormal)).collect();
        let people: Vec<_> = (0..50).map(|_| Scores { genuine: draw(2.0), impostor: draw(0.0) }).collect();
        let Estimate { low, high, .. } = eer(&people).unwrap();
        assert!(low < 0.1587 && 0.1587 < high && high - low < 0.03, "{low} to {high}");
        let strict = Roc::new(&people).unwrap().at_fmr(0.01);
        assert!((strict.threshold - 2.326).abs() < 0.15 && (strict.fnmr - 0.628).abs() < 0.06, "{strict:?}");
    }

    #[test]
    fn ties_and_misses_count_against_the_recogniser() {
        assert_eq!(Roc::new(&[Scores { genuine: vec![1.0; 3], impostor: vec![1.0; 5] }]).unwrap().eer(), 0.5);
        assert_eq!(Roc::new(&[Scores { genuine: vec![1.0], impostor: vec![] }]), None);
        assert_eq!(cmc(&[Some(1), Some(rank(2.0, [2.0, 1.0])), None, Some(9)], 3), [0.25, 0.5, 0.5]);
    }
}
