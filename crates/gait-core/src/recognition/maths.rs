//! Logarithms that vectorise, which those of the standard library do not.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2};

/// The logarithm of a number that is at least one.
#[inline(always)]
pub fn ln(number: f32) -> f32 {
    // The number is a power of two times a factor within √2 of one, whose logarithm is a short series for 2 atanh.
    let power = number.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) >> 23;
    let factor = f32::from_bits(number.to_bits().wrapping_sub(power << 23));
    let ratio = (factor - 1.0) / (factor + 1.0);
    let square = ratio * ratio;
    power.cast_signed() as f32 * LN_2 + ratio * (2.0 + square * (2.0 / 3.0 + square * (0.4 + square * (2.0 / 7.0))))
}

/// `ln(1 + eˣ)`, to within 0.002.
#[inline(always)]
pub fn softplus(x: f32) -> f32 {
    // e to a power is nearly (1 + power / 256)²⁵⁶, which is eight squarings.
    let grown = (0..8).fold(1.0 + x.abs() / 256.0, |base, _| base * base);
    x.max(0.0) + ln(1.0 + grown.recip())
}

/// The probability that has these log-odds.
pub fn probability(log_odds: f32) -> f32 {
    (1.0 + (-log_odds).exp()).recip()
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn the_logarithm_is_the_usual_one() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for number in (0..10_000).map(|_| random.random_range(0.0..40f32).exp()).chain([1.0, 2.0, f32::MAX]) {
            assert!((ln(number) - number.ln()).abs() <= 3e-7 * number.ln().max(1.0), "{number}");
        }
    }

    #[test]
    fn softplus_is_the_usual_one_however_far_out() {
        for x in (-400..400).map(|step| step as f32 / 10.0) {
            assert!((softplus(x) - x.exp().ln_1p()).abs() < 0.002, "{x}");
        }
        assert_eq!((softplus(-1e30), softplus(1e30)), (0.0, 1e30));
    }
}
