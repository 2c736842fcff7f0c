//! The paper's test sequence: a line that moves exactly as the first-order model does.

use std::ops::Range;

use image::{GrayImage, Luma};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::model::{A0, MovingLine, PERIOD, Space, along};
use super::votes::{Edges, Votes, widened};
use super::{genetic, hough};

/// The images' width. The paper's blank column of 90 px is two fifths of it.
pub const WIDTH: u32 = 225;
const HEIGHT: u32 = 150;
const LENGTH_PX: u8 = 100;
const FRAMES: usize = 30;
const FPS: f32 = 25.0;

/// One cycle of a swinging line as it crosses the image.
#[derive(Debug, Clone)]
pub struct Sequence {
    /// The parameters that it was drawn with.
    pub truth: MovingLine,
    /// The line is the only edge.
    pub frames: Vec<Edges>,
}

impl Default for Sequence {
    fn default() -> Self {
        let truth = MovingLine::nearest(&[200.0, 25.0, 1.2, -135.0, 2.0, 15.0, -10.0, 0.1, 0.16, 0.06]);
        let frames = (0..FRAMES).map(|number| {
            let time_s = number as f32 / FPS;
            let hip = truth.hip(time_s).map(f32::round);
            let angle_rad = truth.angle().at(truth.omega() * time_s);
            let mut points = GrayImage::new(WIDTH, HEIGHT);
            for at in (0..LENGTH_PX).map(|lambda| (hip + along(angle_rad, lambda.into())).map(f32::round)) {
                points.put_pixel(at.x as u32, at.y as u32, Luma([1]));
            }
            Edges { time_s, points, hung_from: None }
        });
        Self { truth, frames: frames.collect() }
    }
}

impl Sequence {
    /// Turns this share of the pixels from black to white or from white to black. At a half, nothing is left.
    pub fn with_noise(mut self, share: f32, seed: u64) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        for pixel in self.frames.iter_mut().flat_map(|frame| frame.points.iter_mut()) {
            *pixel = if rng.random::<f32>() < share { 1 - *pixel } else { *pixel };
        }
        self
    }

    /// Blanks a column of this width in the middle of every frame.
    pub fn with_column(mut self, width_px: u32) -> Self {
        for frame in &mut self.frames {
            let hidden = frame.points.enumerate_pixels_mut().filter(|(x, ..)| column(width_px).contains(x));
            hidden.for_each(|(.., pixel)| pixel[0] = 0);
        }
        self
    }

    /// The share of the frames in which nothing is left of the line.
    pub fn blank_share(&self) -> f32 {
        self.frames.iter().filter(|frame| frame.points.iter().all(|&pixel| pixel == 0)).count() as f32 / FRAMES as f32
    }

    /// The genetic search on [`widened`] edges, as for real video, and then the fine search on the edges themselves.
    pub fn evolve(&self, values: i32, seed: u64) -> MovingLine {
        let votes = self.votes(values);
        hough::refine(&votes, genetic::search(&Votes::new(&widened(&self.frames), LENGTH_PX, votes.space), seed))
    }

    /// Votes over the ten parameters, with `values` of each and more of x0 and y0. The truth is off their middle.
    pub fn votes(&self, values: i32) -> Votes<'_> {
        let mut space = Space { low: self.truth, high: self.truth };
        for parameter in 0..A0 + 3 {
            let values = if parameter < PERIOD { 16 } else { values };
            space.low.0[parameter] -= (values - 1 + parameter as i32 % 2 * values) / 3;
            space.high.0[parameter] = space.low.0[parameter] + values - 1;
        }
        Votes::new(&self.frames, LENGTH_PX, space)
    }
}

fn column(width_px: u32) -> Range<u32> {
    (WIDTH - width_px) / 2..(WIDTH + width_px) / 2
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cunado::per_frame;

    fn exhaustive(votes: &Votes) -> MovingLine {
        hough::search(votes, &votes.space)
    }

    #[test]
    fn the_transform_is_exact_in_noise_that_defeats_the_baseline() {
        let clean = Sequence::default();
        assert!(per_frame::search(&clean.votes(3)).steps_from(&clean.truth) < 4.0);
        let noisy = clean.with_noise(0.42, 1);
        assert_eq!(exhaustive(&noisy.votes(3)), noisy.truth);
        assert!(per_frame::search(&noisy.votes(3)).steps_from(&noisy.truth) > 8.0);
    }

    #[test]
    fn the_transform_holds_with_the_line_hidden_in_half_the_frames() {
        let hidden = Sequence::default().with_column(120);
        assert!(hidden.blank_share() >= 0.5, "{}", hidden.blank_share());
        assert!(exhaustive(&hidden.votes(3)).steps_from(&hidden.truth) <= 2.0);
    }

    #[test]
    fn the_genetic_search_finds_the_exact_line_from_half_of_its_seeds() {
        let sequence = Sequence::default().with_noise(0.05, 0);
        let errors: Vec<_> = (0..10).map(|seed| sequence.evolve(8, seed).steps_from(&sequence.truth)).collect();
        assert!(errors.iter().filter(|&&error| error == 0.0).count() >= 5, "{errors:?}");
    }

    #[test]
    fn votes_count_the_edge_points_under_the_line() {
        let sequence = Sequence::default().with_noise(0.3, 3);
        let (votes, truth) = (sequence.votes(3), sequence.truth);
        let literal = sequence.frames.iter().flat_map(|frame| {
            let angle_rad = (truth.angle().at(truth.omega() * frame.time_s) * 100.0).round() / 100.0;
            let hip = truth.hip(frame.time_s).map(f32::round);
            let points = (0..LENGTH_PX).map(move |lambda| hip + along(angle_rad, lambda.into()).map(f32::round));
            points.filter(|at| {
                frame.points.get_pixel_checked(at.x as i32 as u32, at.y as u32).is_some_and(|point| point[0] > 0)
            })
        });
        assert_eq!(votes.of(&truth) as usize, literal.count());
    }
}
