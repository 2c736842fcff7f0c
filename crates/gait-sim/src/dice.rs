//! Seeded randomness, with a stream of its own for each purpose.

use std::f32::consts::TAU;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

/// What a stream is for. Streams with one seed and different purposes are unrelated.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Person,
    Outfit,
    Folds,
    Day,
    Walk,
    Path,
    Room,
    Mount,
    Device,
    Noise,
    Drops,
    Hold,
    Weather,
    Errand,
    Training,
    Strides,
    Manner,
    Shoes,
    Site,
}

pub(crate) struct Dice(ChaCha8Rng);

impl Dice {
    /// The stream that up to three seeds name together.
    pub fn new(purpose: Purpose, seeds: &[u64]) -> Self {
        let mut key = [0; 32];
        for (bytes, word) in key.chunks_exact_mut(8).zip([purpose as u64].iter().chain(seeds)) {
            bytes.copy_from_slice(&word.to_le_bytes());
        }
        Self(ChaCha8Rng::from_seed(key))
    }

    /// A normal deviate about zero, cut at three deviations so that no body is impossible.
    pub fn normal(&mut self, deviation: f32) -> f32 {
        self.0.sample::<f32, _>(StandardNormal).clamp(-3.0, 3.0) * deviation
    }

    /// A log-normal factor about one.
    pub fn factor(&mut self, deviation: f32) -> f32 {
        self.normal(deviation).exp()
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.0.random::<f32>()
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.0.random_range(0..count as u32) as usize
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn chance(&mut self, probability: f32) -> bool {
        self.0.random::<f32>() < probability
    }
}

/// A slow, smooth wander about zero.
#[derive(Debug, Clone)]
pub(crate) struct Drift {
    amplitude: f32,
    /// Radians a second, and the starting angle.
    waves: [(f32, f32); 3],
}

impl Drift {
    pub fn new(dice: &mut Dice, deviation: f32) -> Self {
        let waves = [0.1, 0.22, 0.45].map(|hz| (TAU * hz * dice.factor(0.25), dice.between(0.0, TAU)));
        Self { amplitude: deviation / 1.5_f32.sqrt(), waves }
    }

    pub fn at(&self, time_s: f32) -> f32 {
        self.amplitude * self.waves.iter().map(|(rate, start)| (rate * time_s + start).sin()).sum::<f32>()
    }
}
