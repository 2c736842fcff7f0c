//! The genetic search that stands in for the exhaustive one, with the paper's settings.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::hough;
use super::model::{MovingLine, PARAMETERS, Space};
use super::votes::Votes;

const POPULATION: usize = 500;
const GENERATIONS: usize = 200;
const CROSSOVER: f32 = 0.7;
const MUTATION: f32 = 1.0 / 500.0;
/// A run ends when its mean fitness reaches this share of its best.
const CONVERGED: f32 = 0.95;
const RUNS: u64 = 10;

/// The best of ten runs, refined by a fine Hough search. The seed decides the result.
pub fn search(votes: &Votes, seed: u64) -> MovingLine {
    let runs = (0..RUNS).into_par_iter().map(|run| evolve(votes, seed.wrapping_mul(RUNS).wrapping_add(run)));
    hough::refine(votes, runs.max().expect("there are runs").1)
}

/// How a space's models are written in binary: one gene after another, each as long as its parameter needs.
struct Genome {
    low: MovingLine,
    /// The parameter, its number of values and its number of bits.
    genes: Vec<(usize, u32, u32)>,
    bits: u32,
}

impl Genome {
    fn of(space: &Space) -> Self {
        let counts =
            (0..PARAMETERS).map(|parameter| (parameter, space.count(parameter) as u32)).filter(|gene| gene.1 > 1);
        let genes: Vec<_> =
            counts.map(|(parameter, count)| (parameter, count, count.next_power_of_two().ilog2())).collect();
        let bits = genes.iter().map(|gene| gene.2).sum::<u32>().max(1);
        assert!(bits <= u128::BITS, "the space is too large for a chromosome");
        Self { low: space.low, genes, bits }
    }

    fn decode(&self, mut chromosome: u128) -> MovingLine {
        let mut model = self.low;
        for &(parameter, count, bits) in &self.genes {
            model.0[parameter] += (((chromosome as u32 & ((1 << bits) - 1)) * count) >> bits) as i32;
            chromosome >>= bits;
        }
        model
    }
}

/// One run, and its fittest individual ever. Fitness is the number of edge points matched.
fn evolve(votes: &Votes, seed: u64) -> (u32, MovingLine) {
    let (coding, mut rng) = (Genome::of(&votes.space), Xoshiro256PlusPlus::seed_from_u64(seed));
    let born = |chromosome: u128| (votes.of(&coding.decode(chromosome)), chromosome);
    let mut population: Vec<_> = (0..POPULATION).map(|_| born(rng.random())).collect();
    let (mut champion, mut wheel, mut children) = (population[0], Vec::new(), Vec::new());
    // Drawing the gaps between mutations costs far less than a draw for every bit.
    let gap = |rng: &mut Xoshiro256PlusPlus| ((1.0 - rng.random::<f32>()).ln() / (1.0 - MUTATION).ln()) as u32;
    let mut next_mutation = gap(&mut rng);

    for _ in 0..GENERATIONS {
        let best = *population.iter().max().expect("the population is not empty");
        champion = champion.max(best);
        wheel.clear();
        wheel.extend(population.iter().scan(0, |total, individual| {
            *total += individual.0;
            Some(*total)
        }));
        let total = wheel[POPULATION - 1];
        if total as f32 >= CONVERGED * (best.0 * POPULATION as u32) as f32 {
            break;
        }
        children.clear();
        while children.len() < POPULATION {
            let [mother, father] = [(); 2].map(|()| {
                let spin = rng.random_range(0..total);
                population[wheel.partition_point(|&edge| edge <= spin)]
            });
            let cut = if rng.random::<f32>() < CROSSOVER { rng.random_range(0..coding.bits) } else { 0 };
            let swapped = (mother.1 ^ father.1) & ((1 << cut) - 1);
            for parent in [mother, father] {
                let mut chromosome = parent.1 ^ swapped;
                while next_mutation < coding.bits {
                    chromosome ^= 1 << next_mutation;
                    next_mutation += 1 + gap(&mut rng);
                }
                next_mutation -= coding.bits;
                children.push(if chromosome == parent.1 { parent } else { born(chromosome) });
            }
        }
        std::mem::swap(&mut population, &mut children);
    }
    (champion.0, coding.decode(champion.1))
}
