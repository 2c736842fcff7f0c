//! One walk across a camera's view: the walker found, followed, and cut out at a standard size, heading left.

use std::f32::consts::TAU;
use std::ops::Range;

use gait_core::gait::{Rhythm, quantile};
use image::Luma;
use imageproc::region_labelling::{Connectivity, connected_components};
use nalgebra::Vector2;
use ndarray::Array2;
use rayon::prelude::*;

use crate::VideoFault;
use crate::background::{EmptyScene, steady};
use crate::plane::Plane;
use crate::video::Video;

/// The walker's height in a window. Models are fitted in windows' pixels.
pub const STATURE_PX: f32 = 192.0;
/// The width and height of a window.
pub const WINDOW: (usize, usize) = (176, 224);
/// The column that the upper body keeps to in a window.
pub const MIDDLE: f32 = 88.0;
/// The row of the top of the head in a window.
pub const CROWN_ROW: f32 = 16.0;
/// The legs of anyone smaller are too thin to follow.
const LEAST_STATURE_PX: f32 = 30.0;

/// A frame in which the walker is wholly in view.
#[derive(Debug, Clone)]
pub struct PassFrame {
    /// The frame's number in the video, from zero.
    pub number: usize,
    /// Seconds from the video's start.
    pub time_s: f32,
    /// The steadied frame.
    pub frame: Plane,
    foreground: Plane,
    /// Where the top of the head is in the frame. It moves at a steady speed.
    crown: Vector2<f32>,
    /// The frame's pixels to one of the window's. x is negative where the window is mirrored.
    scale: Vector2<f32>,
    /// How far right of the window's middle the upper body is.
    trunk_lead: f32,
    /// What was undone to steady the frame, and the factor that it was shrunk by.
    shift: Vector2<f32>,
    shrink: f32,
}

impl PassFrame {
    /// Where a point of the window is in the frame.
    #[inline]
    pub fn in_frame(&self, x: f32, y: f32) -> (f32, f32) {
        (self.crown.x + (x - MIDDLE) * self.scale.x, self.crown.y + (y - CROWN_ROW) * self.scale.y)
    }

    /// Where a point of the window is in the file, before shrinking and steadying.
    pub fn in_video(&self, x: f32, y: f32) -> [f32; 2] {
        let (x, y) = self.in_frame(x, y);
        [x + self.shift.x, y + self.shift.y].map(|value| (value + 0.5) * self.shrink - 0.5)
    }

    /// The window's brightness.
    pub fn brightness(&self) -> Plane {
        Plane::from_fn(WINDOW.0, WINDOW.1, |x, y| {
            let (x, y) = self.in_frame(x, y);
            self.frame.at(x, y)
        })
    }

    /// The window's silhouette from zero to one, with a pixel for every `step` of the window's.
    pub fn silhouette(&self, step: usize) -> Plane {
        Plane::from_fn(WINDOW.0 / step, WINDOW.1 / step, |x, y| self.cover(x * step as f32, y * step as f32))
    }

    /// The silhouette centred on the upper body, at a third of the window's size, with rows that rise from the floor.
    pub fn centred_silhouette(&self) -> Array2<f32> {
        let (columns, rows) = (WINDOW.0 / 3, WINDOW.1 / 3);
        let cover = |(row, column): (usize, usize)| {
            self.cover(3.0 * column as f32 + self.trunk_lead, 3.0 * (rows - row) as f32)
        };
        Array2::from_shape_fn((rows, columns), cover)
    }

    /// The window's columns that lie within the frame.
    pub fn columns_in_frame(&self) -> Range<f32> {
        let [a, b] = [1.0, self.frame.width as f32 - 2.0].map(|x| MIDDLE + (x - self.crown.x) / self.scale.x);
        a.min(b)..a.max(b)
    }

    /// How surely a point of the window is on the walker.
    #[inline]
    pub fn cover(&self, x: f32, y: f32) -> f32 {
        let (x, y) = self.in_frame(x, y);
        if self.foreground.contains(x, y) { self.foreground.at(x, y) } else { 0.0 }
    }
}

/// A walk seen from the side.
#[derive(Debug, Clone)]
pub struct Pass {
    /// In order of time.
    pub views: Vec<PassFrame>,
    /// Its beats index the views, and its phase is a multiple of π wherever the stride is widest.
    pub rhythm: Rhythm,
    /// Whether the walker goes to the right in the video.
    pub rightward: bool,
    /// The speed of the window, in its own pixels.
    pub speed_px_s: f32,
}

impl Pass {
    /// Finds the walker in a video, which may start and end with an empty scene.
    pub fn of(video: &Video) -> Result<Self, VideoFault> {
        let mut frames: Vec<Plane> = video.frames.iter().map(Plane::from).collect();
        let shifts = steady(&mut frames);
        let shrink = video.original_size.1 as f32 / frames[0].height as f32;
        let background = EmptyScene::of(&frames);
        let found = frames.into_par_iter().enumerate().filter_map(|(number, frame)| {
            let mut foreground = background.subtract(&frame);
            Some((number, Blob::isolate(&mut foreground)?, frame, foreground))
        });
        let mut found: Vec<_> = found.collect();
        let usual_area = quantile(found.iter().map(|(_, blob, ..)| blob.area), 0.85).ok_or(VideoFault::NoWalker)?;
        found.retain(|(_, blob, frame, _)| blob.area > 0.45 * usual_area && blob.is_clear_of_sides(frame));

        let line = |value: fn(&Blob) -> f32| {
            Line::through(found.iter().map(|(number, blob, ..)| (*number as f32, value(blob))).collect())
        };
        let [Some(middle), Some(top), Some(bottom)] =
            [line(|blob| blob.trunk_x), line(|blob| blob.top), line(|blob| blob.bottom)]
        else {
            return Err(VideoFault::NoWalker);
        };
        let halfway = found[found.len() / 2].0 as f32;
        let speed_px_s = middle.slope.abs() * video.fps * STATURE_PX / (bottom.at(halfway) - top.at(halfway));
        if speed_px_s < 0.1 * STATURE_PX {
            return Err(VideoFault::NoWalker);
        }
        let views = found.into_iter().filter_map(|(number, blob, frame, foreground)| {
            let [x, top, bottom] = [middle, top, bottom].map(|line| line.at(number as f32));
            let scale = Vector2::new(-middle.slope.signum(), 1.0) * (bottom - top) / STATURE_PX;
            let view = PassFrame {
                number,
                time_s: number as f32 / video.fps,
                frame,
                foreground,
                crown: Vector2::new(x, top),
                scale,
                trunk_lead: (blob.trunk_x - x) / scale.x,
                shift: shifts[number],
                shrink,
            };
            ((blob.trunk_x - x).abs() < 0.2 * (bottom - top)).then_some(view)
        });
        let views: Vec<PassFrame> = views.collect();
        let rhythm = rhythm_of_steps(
            &views.iter().map(|view| (view.time_s, leg_spread(&view.silhouette(4)))).collect::<Vec<_>>(),
        )?;
        Ok(Self { views, rhythm, rightward: middle.slope > 0.0, speed_px_s })
    }

    /// The times at which the stride is widest, which is about when a heel strikes, from a step before the first view.
    pub fn strikes_s(&self) -> impl Iterator<Item = f32> {
        let beat = self.rhythm.beats[self.rhythm.beats.len() / 2];
        let (step_s, known_s) = (self.rhythm.period_s / 2.0, beat.time_s - beat.phase / TAU * self.rhythm.period_s);
        let first_s = known_s + ((self.views[0].time_s - known_s) / step_s).floor() * step_s;
        (0..).map(move |step| first_s + step as f32 * step_s)
    }
}

/// The gait's rhythm from `(time_s, value)` samples of something that peaks at each step, such as the stride's width.
pub fn rhythm_of_steps(samples: &[(f32, f32)]) -> Result<Rhythm, VideoFault> {
    let mean = samples.iter().map(|sample| sample.1).sum::<f32>() / samples.len() as f32;
    let centred = samples.iter().enumerate().map(|(index, (time_s, value))| (index, *time_s, value - mean));
    let steps =
        Rhythm::of(centred, 0.36..=1.0).filter(|steps| steps.regularity > 0.4).ok_or(VideoFault::TooFewCycles)?;
    // The legs take turns, so half of the steps' phase is the phase of the cycle.
    let alternating = steps.beats.iter().map(|beat| (beat.index, beat.time_s, (beat.phase / 2.0).cos()));
    let cycles = Rhythm::of(alternating, 1.9 * steps.period_s..=2.1 * steps.period_s);
    cycles.filter(|cycles| cycles.whole_cycles() > 0).ok_or(VideoFault::TooFewCycles)
}

/// The sideways deviation of a window's silhouette between knees and ankles.
fn leg_spread(silhouette: &Plane) -> f32 {
    let (mut mass, mut moment, mut second) = (1e-3, 0.0, 0.0);
    for row in silhouette.rows().take(silhouette.height * 87 / 100).skip(silhouette.height * 66 / 100) {
        for (x, value) in row.iter().enumerate() {
            let x = x as f32;
            (mass, moment, second) = (mass + value, moment + value * x, second + value * x * x);
        }
    }
    (second / mass - (moment / mass).powi(2)).max(0.0).sqrt()
}

/// The walker in one frame.
#[derive(Default)]
pub(crate) struct Blob {
    area: f32,
    pub top: f32,
    pub bottom: f32,
    /// The middle of the upper half.
    trunk_x: f32,
    /// The middle of the upper chest, which a load in the hands does not move.
    pub chest_x: f32,
}

impl Blob {
    /// Finds the largest upright thing, in however many pieces, and clears the rest of the foreground.
    fn isolate(foreground: &mut Plane) -> Option<Self> {
        let labels = connected_components(&foreground.blurred().to_grey(1.15), Connectivity::Eight, Luma([0]));
        let mut pieces: Vec<Vec<(u32, u32)>> = Vec::new();
        for (x, y, Luma([label])) in labels.enumerate_pixels().filter(|(.., label)| label[0] > 0) {
            pieces.resize_with(pieces.len().max(*label as usize), Vec::new);
            pieces[*label as usize - 1].push((x, y));
        }

        let tallness = |piece: &[(u32, u32)]| (piece[piece.len() - 1].1 - piece[0].1 + 1) as f32;
        let largest = pieces.iter().max_by_key(|piece| piece.len() * tallness(piece) as usize)?;
        let (least, middle, reach) = (largest.len() / 40, mean_x(largest), 0.5 * tallness(largest));
        // Flat pieces are shadows, or the ground's texture.
        let belongs = |piece: &&Vec<_>| {
            piece.len() > least
                && (mean_x(piece) - middle).abs() < reach
                && tallness(piece).powi(2) > 0.4 * piece.len() as f32
        };
        let mut pixels: Vec<(u32, u32)> = pieces.iter().filter(belongs).flatten().copied().collect();
        pixels.sort_by_key(|at| at.1);

        let mut kept = foreground.with(foreground.values.iter().map(|_| 0.0));
        pixels.iter().for_each(|&(x, y)| kept.values[y as usize * foreground.width + x as usize] = 1.0);
        let near = kept.blurred().blurred();
        foreground
            .values
            .iter_mut()
            .zip(near.values)
            .filter(|(_, near)| *near == 0.0)
            .for_each(|(value, _)| *value = 0.0);

        Self::of(&pixels)
    }

    /// Measures a body from the x and y of its pixels, top row first.
    pub fn of(pixels: &[(u32, u32)]) -> Option<Self> {
        // The outermost few pixels are left out, as they come and go with the noise.
        let row = |share: f32| pixels.get((share * pixels.len() as f32) as usize).map(|at| at.1 as f32);
        let (top, bottom) = (row(0.004)?, row(0.992)?);
        let (top, bottom) = (top - 0.015 * (bottom - top), bottom + 0.01 * (bottom - top));
        let down_to = |share: f32| pixels.partition_point(|at| at.1 as f32 <= top + share * (bottom - top));
        let (trunk_x, chest_x) = (mean_x(&pixels[..down_to(0.5)]), mean_x(&pixels[down_to(0.18)..down_to(0.28)]));
        (bottom - top >= LEAST_STATURE_PX).then_some(Self { area: pixels.len() as f32, top, bottom, trunk_x, chest_x })
    }

    fn is_clear_of_sides(&self, frame: &Plane) -> bool {
        let margin = 0.17 * (self.bottom - self.top);
        (margin..frame.width as f32 - margin).contains(&self.trunk_x)
    }
}

fn mean_x(pixels: &[(u32, u32)]) -> f32 {
    pixels.iter().map(|at| at.0 as f32).sum::<f32>() / pixels.len() as f32
}

#[derive(Clone, Copy)]
struct Line {
    start: f32,
    slope: f32,
}

impl Line {
    /// Theil and Sen's line, which stray points do not move. Points half of the way apart are paired.
    fn through(points: Vec<(f32, f32)>) -> Option<Self> {
        let apart = points.get(points.len().div_ceil(2).max(4)..)?;
        let slope = quantile(points.iter().zip(apart).map(|(a, b)| (b.1 - a.1) / (b.0 - a.0)), 0.5)?;
        Some(Self { start: quantile(points.into_iter().map(|(x, y)| y - slope * x), 0.5)?, slope })
    }

    fn at(&self, x: f32) -> f32 {
        self.start + self.slope * x
    }
}
