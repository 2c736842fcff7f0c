//! The least that a frame could cost: reading its bytes once.

use std::hint::black_box;

use gait_source::cpu_time;

use crate::table::{Report, figure};

const FRAME_WORDS: usize = 640 * 480 * 2 / 8;
/// 1.2 GB, which is more than a processor's caches hold.
const FRAMES: usize = 2000;

#[multiversion::multiversion(targets = "simd")]
fn read(frame: &[u64]) -> u64 {
    frame.iter().fold(0, |all, word| all ^ word)
}

/// The least processor time for a frame, over a few rounds of reading this many in turn.
fn read_s(memory: &[u64], frames: usize) -> f64 {
    let round = |_| {
        let started = cpu_time::of_thread();
        for frame in memory.chunks(FRAME_WORDS).take(frames).cycle().take(FRAMES) {
            black_box(read(black_box(frame)));
        }
        (cpu_time::of_thread() - started).as_secs_f64() / FRAMES as f64
    };
    (0..3).map(round).fold(f64::INFINITY, f64::min)
}

/// Reports how many such reads a frame's computing takes, and its whole replay.
pub fn compare(compute_s: f64, replay_s: f64, report: &mut Report) {
    let memory: Vec<u64> = (0..(FRAMES * FRAME_WORDS) as u64).collect();
    let rows = [("from memory", FRAMES), ("from cache", 1)].map(|(place, frames)| {
        let floor_s = read_s(&memory, frames);
        let [compute, replay] = [compute_s, replay_s].map(|ours_s| format!("{:.1}×", ours_s / floor_s));
        vec![place.into(), figure(floor_s * 1e3), compute, replay]
    });
    report.table(&["reading a 640×480 frame once", "ms", "all computing", "PNG replay"], &rows);
}
