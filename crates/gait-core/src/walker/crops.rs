//! Collecting one person's frames into a walk.
//!
//! A surface is turned to the walking direction, which shows only once the person has gone some way. So each frame is
//! first kept as a crop, and surfaces are built when the walk is asked for.

use std::collections::VecDeque;

use nalgebra::Vector2;

use super::crop::Crop;
use super::detect::Detector;
use super::front::FrontBuilder;
use super::{Sighting, Walk, WalkKind};
use crate::scene::View;

/// The most frames that a walk holds: ten seconds of a Kinect. Older ones are dropped.
const MOST_FRAMES: usize = 300;
/// Frames closer together than this add nothing, and are skipped.
const SOONEST_S: f64 = 0.012;
/// The heading is averaged over up to this long either way, which cancels the sway of two cycles or so.
const HEADING_S: f64 = 1.5;
/// In a turn it is averaged over this long either way, which is about a step.
const TURNING_S: f64 = 0.45;
/// The average reaches no farther than to where the walker's course differs by this much, which sway alone never does.
const STRAIGHT_RAD: f32 = 0.16;
/// Less travel towards the sensor than this, as a sum of position times time, gives no heading.
const LEAST_TRAVEL_METRE_SECONDS: f32 = 1e-3;

/// Turns crops into surfaces. All walkers share its buffers, so adding a frame allocates nothing.
#[derive(Debug, Default)]
pub struct SurfaceBuilder {
    spare: Vec<Crop>,
    front: FrontBuilder,
}

#[derive(Debug, Clone, Copy)]
struct PathPoint {
    time_s: f64,
    position_m: Vector2<f32>,
    facing_rad: f32,
}

/// What has been seen of one person's walk.
#[derive(Debug)]
pub struct Crops {
    walk: Walk,
    path: VecDeque<PathPoint>,
    crops: VecDeque<Crop>,
}

impl Crops {
    /// No frames yet, of a walk through this view.
    pub fn new(kind: WalkKind, view: &View) -> Self {
        Self {
            walk: Walk { kind, intrinsics: view.frame.intrinsics, floor: view.floor, surfaces: Vec::new() },
            path: VecDeque::with_capacity(MOST_FRAMES),
            crops: VecDeque::with_capacity(MOST_FRAMES),
        }
    }

    /// When the last frame was taken.
    pub fn last_s(&self) -> Option<f64> {
        self.path.back().map(|step| step.time_s)
    }

    /// How far apart the first and last frames were taken, in metres and in seconds.
    pub fn extent(&self) -> (f32, f64) {
        let ends = self.path.front().zip(self.path.back());
        ends.map_or((0.0, 0.0), |(first, last)| {
            ((first.position_m - last.position_m).norm(), last.time_s - first.time_s)
        })
    }

    /// Adds the person of `sighting`, whom `detector` has just found in `view`.
    pub fn add(&mut self, view: &View, detector: &Detector, sighting: &Sighting, builder: &mut SurfaceBuilder) {
        let time_s = view.frame.time_s;
        if self.last_s().is_some_and(|last_s| time_s - last_s < SOONEST_S) {
            return;
        }
        if self.path.len() == MOST_FRAMES {
            self.path.pop_front();
            if self.walk.surfaces.is_empty() {
                builder.spare.extend(self.crops.pop_front());
            } else {
                self.walk.surfaces.remove(0);
            }
        }
        let mut crop = builder.spare.pop().unwrap_or_default();
        crop.cut(view, detector, sighting);
        self.crops.push_back(crop);
        self.path.push_back(PathPoint { time_s, position_m: sighting.position_m, facing_rad: sighting.facing_rad });
        self.walk.floor = view.floor;
    }

    /// The walk so far.
    pub fn build_surfaces(&mut self, builder: &mut SurfaceBuilder) -> &Walk {
        if self.crops.is_empty() {
            return &self.walk;
        }
        let courses_rad = self.courses_rad();
        while let Some(crop) = self.crops.pop_front() {
            let heading_rad = self.heading_rad(self.walk.surfaces.len(), &courses_rad);
            self.walk.surfaces.push(builder.front.build(&crop, heading_rad));
            builder.recycle(crop);
        }
        &self.walk
    }

    /// Hands over the surfaces built so far, and starts afresh.
    pub fn take(&mut self, builder: &mut SurfaceBuilder) -> Walk {
        self.path.clear();
        self.crops.drain(..).for_each(|crop| builder.recycle(crop));
        Walk { surfaces: std::mem::take(&mut self.walk.surfaces), ..self.walk }
    }

    /// The walking direction at one of the path's points, given the `courses_rad` over a step about each.
    fn heading_rad(&self, index: usize, courses_rad: &[f32]) -> f32 {
        let apart_s = |other: usize| (self.path[other].time_s - self.path[index].time_s).abs();
        let is_straight = |other: usize| (courses_rad[other] - courses_rad[index]).abs() < STRAIGHT_RAD;
        let is_in_place = self.walk.kind == WalkKind::InPlace;
        let belongs = |&other: &usize| {
            apart_s(other) < TURNING_S || (apart_s(other) < HEADING_S && (is_in_place || is_straight(other)))
        };
        let first = index - (0..index).rev().take_while(belongs).count();
        let end = index + (index..self.path.len()).take_while(belongs).count();
        let near = self.path.range(first..end);
        if is_in_place {
            near.map(|step| step.facing_rad).sum::<f32>() / (end - first) as f32
        } else {
            course_rad(near)
        }
    }

    fn courses_rad(&self) -> Vec<f32> {
        let at = |time_s: f64| self.path.partition_point(|step| step.time_s < time_s);
        let course =
            |step: &PathPoint| course_rad(self.path.range(at(step.time_s - TURNING_S)..at(step.time_s + TURNING_S)));
        self.path.iter().map(course).collect()
    }
}

/// The direction of the slope of position against time.
fn course_rad<'a>(steps: impl ExactSizeIterator<Item = &'a PathPoint> + Clone) -> f32 {
    let middle_s = steps.clone().map(|step| step.time_s).sum::<f64>() / steps.len() as f64;
    let travel: Vector2<f32> = steps.map(|step| step.position_m * (step.time_s - middle_s) as f32).sum();
    if travel.y < -LEAST_TRAVEL_METRE_SECONDS { travel.x.atan2(-travel.y) } else { 0.0 }
}

impl SurfaceBuilder {
    fn recycle(&mut self, crop: Crop) {
        if self.spare.len() < MOST_FRAMES {
            self.spare.push(crop);
        }
    }
}
