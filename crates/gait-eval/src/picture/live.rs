//! A frame as the console shows it: the room in grey, the floor in blue, and people in the colours of their depth.

use gait_core::Frame;
use gait_core::scene::Projection;
use ndarray::Array2;

use super::Colour;
use super::canvas::mix;
use super::views::{BACKDROP, heat};

/// The palette is no reading, and then this many shades each of room, floor and person.
const SHADES: u8 = 85;
const ROOM: u8 = 1;
const FLOOR: u8 = ROOM + SHADES;
const PERSON: u8 = FLOOR + SHADES;
const FARTHEST_MM: f32 = 8000.0;
/// The depths that a person's colours span, centred on their mean.
const BODY_MM: f32 = 700.0;
const FLOOR_WITHIN_M: f32 = 0.07;

/// The frame as a PNG file. It is made many times a second, so it has a palette and is compressed lightly.
pub fn live_png(frame: &Frame, projection: Option<&Projection>, people: &[&Array2<bool>]) -> Vec<u8> {
    let shade = |share: f32| ((share * f32::from(SHADES)) as u8).min(SHADES - 1);
    let (height, width) = frame.depth_mm.dim();
    let mut image = Vec::with_capacity(height * width);
    for (row, depths_mm) in frame.pixels().chunks(width).enumerate() {
        // A ray rises by the same amount from each column to the next.
        let (sensor_m, first, step) =
            projection.map_or((f32::INFINITY, 0.0, 0.0), |to| (to.sensor_m().y, to.ray(0, row).y, to.ray_step().y));
        image.extend(depths_mm.iter().zip(0u16..).map(|(&depth_mm, column)| {
            let up_m = sensor_m + (first + step * f32::from(column)) * f32::from(depth_mm);
            let kind = if up_m.abs() < FLOOR_WITHIN_M { FLOOR } else { ROOM };
            if depth_mm == 0 { 0 } else { kind + shade(f32::from(depth_mm) / FARTHEST_MM) }
        }));
    }
    for mask in people {
        let body = mask.iter().zip(frame.pixels()).enumerate().filter(|(_, (inside, _))| **inside);
        let body: Vec<_> = body.map(|(index, (_, &depth_mm))| (index, f32::from(depth_mm))).collect();
        let mean_mm = body.iter().map(|(_, depth_mm)| depth_mm).sum::<f32>() / body.len() as f32;
        for (index, depth_mm) in body {
            image[index] = PERSON + shade(0.5 + (depth_mm - mean_mm) / BODY_MM);
        }
    }

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width as u32, height as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(palette());
    encoder.set_compression(png::Compression::Fastest);
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(&image));
    written.expect("the pixels fill the image, and memory takes any write");
    file
}

/// Each ramp runs from near to far.
fn palette() -> Vec<u8> {
    let ramp = |colour: fn(f32) -> Colour| (0..SHADES).map(move |shade| colour(f32::from(shade) / f32::from(SHADES)));
    let room = ramp(|far| mix([170, 180, 196], [26, 31, 42], far));
    let floor = ramp(|far| mix([48, 104, 168], [18, 34, 62], far));
    [BACKDROP].into_iter().chain(room).chain(floor).chain(ramp(|far| heat(1.05 - 0.7 * far))).flatten().collect()
}
