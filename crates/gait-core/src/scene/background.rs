//! The empty room, learnt pixel by pixel, and the depth short of which a reading is something else.

use multiversion::multiversion;

use super::{Projection, REACH_M};
use crate::Frame;

/// The room's depth where the sensor gets no reading.
const UNSEEN: u16 = u16::MAX;
/// Readings lower than this belong to the floor.
const FLOOR_CLEARANCE_M: f32 = 0.06;

/// The widest shadow that someone close by casts, in pixels.
const SHADOW: usize = 12;
/// A reading this much farther than the last is not of the same body.
const BEHIND_MM: u16 = 700;

// How long a reading must disagree with the room before it becomes the room.
/// Something has gone and shown what was behind it.
const FARTHER_MS: u16 = 150;
/// A surface at the edge of the sensor's ability, which it reads on and off.
const APPEARED_MS: u16 = 400;
/// Something that is no person has been put down.
const NEARER_MS: u16 = 3000;
/// The pixel has stopped giving readings.
const VANISHED_MS: u16 = 5000;
/// One frame counts for no longer than this, so that a gap in the stream does not make the room of one reading.
const LONGEST_FRAME_MS: f64 = 250.0;
/// Doubt about an unseen pixel fades this many times slower than it grows, so that on-and-off readings add up.
const FADING_SLOWNESS: u16 = 4;
/// The most that the room follows a reading by in a frame. It is a running median, too slow for anyone to drag along.
const FOLLOW_MM: u16 = 2;

/// How far to either side of a person the room behind them is looked for, in pixels.
const BESIDE_PIXELS: usize = 6;
/// How far two readings of one surface may differ close by, where there is next to no noise.
const LEAST_MARGIN_MM: u16 = 60;
/// The margin stops growing at this depth, so that its square fits in 16 bits.
const DEEPEST_MARGIN_MM: u16 = 16_000;

/// The shares of the image that disagree with the room.
#[derive(Debug, Clone, Copy, Default)]
pub struct Disagreement {
    pub nearer: f32,
    pub farther: f32,
}

/// Images of one size, row after row.
#[derive(Debug, Default)]
pub struct Background {
    width: usize,
    room_mm: Vec<u16>,
    doubt_ms: Vec<u16>,
    /// Where each ray meets the floor or passes out of reach.
    clear_mm: Vec<u16>,
    /// Where walls and furniture begin, allowing for noise in depth and at their edges.
    fixture_mm: Vec<u16>,
    /// Where a released person has so far hidden the room, their last depth. Zero elsewhere.
    veil_mm: Vec<u16>,
    scratch: Vec<u16>,
}

impl Background {
    /// Starts again with an empty room of the size of `frame`.
    pub fn clear(&mut self, frame: &Frame) {
        self.width = frame.intrinsics.width;
        for (image, value) in [
            (&mut self.room_mm, UNSEEN),
            (&mut self.doubt_ms, 0),
            (&mut self.veil_mm, 0),
            (&mut self.clear_mm, UNSEEN),
            (&mut self.fixture_mm, UNSEEN),
            (&mut self.scratch, UNSEEN),
        ] {
            image.clear();
            image.resize(frame.pixels().len(), value);
        }
    }

    /// Takes everything in `frame` for the room.
    pub fn seed(&mut self, frame: &Frame) {
        self.doubt_ms.fill(0);
        self.veil_mm.fill(0);
        for (room, &depth) in self.room_mm.iter_mut().zip(frame.pixels()) {
            *room = if depth == 0 { UNSEEN } else { depth };
        }
    }

    pub fn set_floor(&mut self, projection: &Projection) {
        let drop_m = FLOOR_CLEARANCE_M - projection.sensor_m().y;
        for (row, clear) in self.clear_mm.chunks_exact_mut(self.width).enumerate() {
            let (first, step) = (projection.ray(0, row).y, projection.ray_step().y);
            for (column, clear) in clear.iter_mut().enumerate() {
                let rise = first + step * column as f32;
                *clear = if rise < 0.0 { drop_m / rise } else { f32::MAX }.min(REACH_M * 1e3) as u16;
            }
        }
    }

    /// Takes a person back out of the room, guessing what is behind them from either side. `pixels` is sorted.
    pub fn release(&mut self, frame: &Frame, pixels: &[u32]) {
        for run in pixels.chunk_by(|a, b| a + 1 == *b && !(*b as usize).is_multiple_of(self.width)) {
            let (first, last) = (run[0] as usize, run[run.len() - 1] as usize);
            let row = first - first % self.width;
            let person_mm = frame.pixels()[first..=last].iter().copied().max().unwrap_or(0);
            let behind = |mm: &&u16| **mm > person_mm.saturating_add(2 * margin_mm(person_mm)) && **mm != UNSEEN;
            let left = self.room_mm[row..first].iter().rev().take(BESIDE_PIXELS).find(behind);
            let right = self.room_mm[last + 1..row + self.width].iter().take(BESIDE_PIXELS).find(behind);
            let guess_mm = left.into_iter().chain(right).copied().min().unwrap_or(UNSEEN);
            self.room_mm[first..=last].fill(guess_mm);
            // Their shadow, beside them, hides the room too.
            for pixel in first.saturating_sub(SHADOW).max(row)..(last + SHADOW).min(row + self.width) {
                if (first..=last).contains(&pixel) || self.room_mm[pixel] == UNSEEN {
                    self.veil_mm[pixel] = person_mm;
                }
            }
        }
    }

    /// Replaces those guesses with what `frame` shows behind the people, before it can be taken for someone else.
    pub fn unveil(&mut self, frame: &Frame) {
        unveil(&mut self.room_mm, &mut self.veil_mm, frame.pixels());
    }

    /// Learns from `frame`, except where `held` is set.
    pub fn learn(&mut self, frame: &Frame, held: &[bool], elapsed_s: f64) -> Disagreement {
        let elapsed_ms = (elapsed_s * 1e3).min(LONGEST_FRAME_MS) as u16;
        let (nearer, farther) = learn(&mut self.room_mm, &mut self.doubt_ms, frame.pixels(), held, elapsed_ms);
        let pixels = self.room_mm.len() as f32;
        Disagreement { nearer: nearer as f32 / pixels, farther: farther as f32 / pixels }
    }

    /// Brings the fixtures up to date with the room.
    pub fn outline_fixtures(&mut self) {
        fixtures(&mut self.fixture_mm, &self.room_mm, &self.clear_mm);
        erode(&mut self.scratch, &self.fixture_mm, 1);
        erode(&mut self.fixture_mm, &self.scratch, self.width);
    }

    pub fn clear_mm(&self) -> &[u16] {
        &self.clear_mm
    }

    pub fn fixture_mm(&self) -> &[u16] {
        &self.fixture_mm
    }
}

/// How far two readings of one surface may differ: 6 cm, and about five deviations of a Kinect's noise.
#[inline]
pub fn margin_mm(depth_mm: u16) -> u16 {
    // The noise's part is depth² / 2¹⁷, shifted in two stages to stay within 16 bits.
    let coarse = depth_mm.min(DEEPEST_MARGIN_MM) >> 6;
    LEAST_MARGIN_MM + (coarse.wrapping_mul(coarse) >> 5)
}

/// Counts the readings that are nearer and farther than the room. Free of branches, so that it vectorises.
#[multiversion(targets = "simd")]
fn learn(room_mm: &mut [u16], doubt_ms: &mut [u16], depth_mm: &[u16], held: &[bool], elapsed_ms: u16) -> (u32, u32) {
    let (mut nearer_count, mut farther_count) = (0u32, 0u32);
    for (((room, doubt), &depth), &held) in room_mm.iter_mut().zip(doubt_ms).zip(depth_mm).zip(held) {
        let known = *room;
        let depth = if depth == 0 { UNSEEN } else { depth };
        let (seen, was_seen) = (depth != UNSEEN, known != UNSEEN);
        let agrees = depth.abs_diff(known) <= margin_mm(known);
        let compared = seen & was_seen & !agrees;
        nearer_count = nearer_count.wrapping_add(u32::from(compared & (depth < known)));
        farther_count = farther_count.wrapping_add(u32::from(compared & (depth > known)));

        let rise = if was_seen { NEARER_MS } else { APPEARED_MS };
        let fall = if seen { FARTHER_MS } else { VANISHED_MS };
        let patience_ms = if depth < known { rise } else { fall };
        let calmed = if seen { 0 } else { doubt.saturating_sub(elapsed_ms / FADING_SLOWNESS) };
        let doubted = if held { 0 } else { doubt.saturating_add(elapsed_ms) };
        let adopted = !agrees & (doubted >= patience_ms);
        let followed = depth.max(known.saturating_sub(FOLLOW_MM)).min(known.saturating_add(FOLLOW_MM));
        let kept = if agrees & !held { followed } else { known };
        *room = if adopted { depth } else { kept };
        let pending = if adopted { 0 } else { doubted };
        *doubt = if agrees { calmed } else { pending };
    }
    (nearer_count, farther_count)
}

#[multiversion(targets = "simd")]
fn unveil(room_mm: &mut [u16], veil_mm: &mut [u16], depth_mm: &[u16]) {
    for ((room, veil), &depth) in room_mm.iter_mut().zip(veil_mm).zip(depth_mm) {
        let read = (*veil != 0) & (depth != 0);
        let behind = read & (depth > veil.saturating_add(BEHIND_MM));
        *room = if behind { depth } else { *room };
        let last = if read { depth } else { *veil };
        *veil = if behind { 0 } else { last };
    }
}

#[multiversion(targets = "simd")]
fn fixtures(fixture_mm: &mut [u16], room_mm: &[u16], clear_mm: &[u16]) {
    for ((fixture, &room), &clear) in fixture_mm.iter_mut().zip(room_mm).zip(clear_mm) {
        let front = room.saturating_sub(margin_mm(room));
        // A wall just out of reach still throws readings into it.
        let stands = (room < clear) | (clear == (REACH_M * 1e3) as u16);
        *fixture = if stands { front } else { UNSEEN };
    }
}

/// The least of each value and those `offset` before and after it.
#[multiversion(targets = "simd")]
fn erode(eroded: &mut [u16], image: &[u16], offset: usize) {
    eroded.copy_from_slice(image);
    let (Some(middle), Some(after)) = (eroded.get_mut(offset..), image.get(2 * offset..)) else { return };
    for ((middle, before), after) in middle.iter_mut().zip(image).zip(after) {
        *middle = (*middle).min(*before).min(*after);
    }
}
