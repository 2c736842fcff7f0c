//! Drawing in pixels.

use nalgebra::Vector2;
use ndarray::Array2;
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

use super::pen::PAPER;
use super::{Colour, Pen, TextAnchor};

const FONT: (FontWeight, RasterHeight) = (FontWeight::Regular, RasterHeight::Size16);
const GLYPH_WIDTH: usize = get_raster_width(FONT.0, FONT.1);

/// A colour image, which starts white. Whatever falls outside it is left out.
#[derive(Debug, Clone)]
pub struct Canvas(Array2<Colour>);

impl Canvas {
    /// A blank image.
    pub fn new(width: usize, height: usize) -> Self {
        Self(Array2::from_elem((height, width), PAPER))
    }

    /// Copies in `image`, magnified `zoom` times, with its top left corner at `left` and `top`.
    pub fn paste(&mut self, [left, top]: [usize; 2], image: &Array2<Colour>, zoom: usize) {
        for (row, column) in ndarray::indices((image.nrows() * zoom, image.ncols() * zoom)) {
            if let Some(pixel) = self.0.get_mut([top + row, left + column]) {
                *pixel = image[[row / zoom, column / zoom]];
            }
        }
    }

    /// The image as a PNG file.
    pub fn png(&self) -> Vec<u8> {
        let samples: Vec<u8> = self.0.iter().flatten().copied().collect();
        encode(self.0.dim(), png::ColorType::Rgb, &samples)
    }

    fn tint(&mut self, column: isize, row: isize, colour: Colour, cover: f32) {
        if let Some(pixel) = self.0.get_mut([row as usize, column as usize]) {
            *pixel = mix(*pixel, colour, cover);
        }
    }
}

/// The colour that lies `share` of the way `from` one `to` another.
pub(super) fn mix(from: Colour, to: Colour, share: f32) -> Colour {
    let share = share.clamp(0.0, 1.0);
    std::array::from_fn(|k| (f32::from(from[k]) * (1.0 - share) + f32::from(to[k]) * share + 0.5) as u8)
}

pub(super) fn encode((height, width): (usize, usize), colour: png::ColorType, samples: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width as u32, height as u32);
    encoder.set_color(colour);
    encoder.set_deflate_compression(png::DeflateCompression::Level(3));
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(samples));
    written.expect("the samples fill the image, and memory takes any write");
    file
}

impl Pen for Canvas {
    fn line(&mut self, points: &[[f32; 2]], colour: Colour, width: f32) {
        let dot = points.iter().zip(points).filter(|_| points.len() == 1);
        let limit = Vector2::new(self.0.ncols() as f32, self.0.nrows() as f32);
        for (&from, &to) in points.iter().zip(points.iter().skip(1)).chain(dot) {
            let (from, to) = (Vector2::from(from), Vector2::from(to));
            let least = from.inf(&to).add_scalar(-width).sup(&Vector2::zeros());
            let most = from.sup(&to).add_scalar(width).inf(&limit);
            for row in least.y as isize..=most.y as isize {
                for column in least.x as isize..=most.x as isize {
                    let (offset, along) = (Vector2::new(column as f32, row as f32) - from, to - from);
                    let share = (offset.dot(&along) / along.norm_squared().max(1e-6)).clamp(0.0, 1.0);
                    self.tint(column, row, colour, width / 2.0 + 0.5 - (offset - along * share).norm());
                }
            }
        }
    }

    fn text(&mut self, [x, y]: [f32; 2], anchor: TextAnchor, text: &str, colour: Colour) {
        let left = match anchor {
            TextAnchor::Start => x,
            TextAnchor::Middle => x - self.text_width(text) / 2.0,
            TextAnchor::End => x - self.text_width(text),
        };
        let top = y as isize - FONT.1.val() as isize / 2;
        let glyphs = text.chars().filter_map(|c| get_raster(c, FONT.0, FONT.1).or(get_raster('?', FONT.0, FONT.1)));
        for (glyph, left) in glyphs.zip((left as isize..).step_by(GLYPH_WIDTH)) {
            for (covers, row) in glyph.rows().zip(top..) {
                for (&cover, column) in covers.iter().zip(left..) {
                    self.tint(column, row, colour, f32::from(cover) / 200.0);
                }
            }
        }
    }

    fn text_width(&self, text: &str) -> f32 {
        (GLYPH_WIDTH * text.chars().count()) as f32
    }
}
