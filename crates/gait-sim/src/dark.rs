//! Dark cloth, which returns too little light to be read: in patches, and more so far away.

use super::dice::Dice;
use super::mesh::{Material, Mesh};
use super::outfit::Outfit;

/// The range at which half of the darkest cloth is lost, and how much farther twice the odds are.
const HALF_LOST_M: f32 = 4.0;
const DOUBLING_M: f32 = 0.7;
/// A patch is this share of the image's width across.
const PATCH_SHARE: f32 = 0.01;

/// How dark each pixel of the frame being drawn is.
#[derive(Default)]
pub(crate) struct DarkCloth {
    darkness: Vec<f32>,
}

impl DarkCloth {
    /// Does nothing unless one of the outfits is dark.
    pub fn new<'a>(mut outfits: impl Iterator<Item = &'a Outfit>, pixels: usize) -> Self {
        let is_needed = outfits.any(|outfit| outfit.dark_legs + outfit.dark_top > 0.0);
        Self { darkness: vec![0.0; if is_needed { pixels } else { 0 }] }
    }

    /// Notes that a pixel shows this triangle of someone in `outfit`.
    pub fn mark(&mut self, pixel: usize, outfit: &Outfit, mesh: &Mesh, triangle: usize) {
        if let Some(darkness) = self.darkness.get_mut(pixel) {
            *darkness = match mesh.triangles[triangle].1 {
                Material::Leg => outfit.dark_legs,
                Material::Trunk | Material::Arm => outfit.dark_top,
                _ => 0.0,
            };
        }
    }

    /// Loses readings of the marked pixels, and forgets the marks.
    pub fn swallow(&mut self, depth_mm: &mut [u16], width: usize, dice: &mut Dice) {
        if self.darkness.is_empty() {
            return;
        }
        let patch = (PATCH_SHARE * width as f32).ceil() as usize;
        let (across, down) = (dice.below(patch), dice.below(patch));
        let lucks: [f32; 1021] = std::array::from_fn(|_| dice.between(0.0, 1.0));
        for (pixel, darkness) in self.darkness.iter_mut().enumerate().filter(|(_, darkness)| **darkness > 0.0) {
            let odds = ((f32::from(depth_mm[pixel]) / 1e3 * darkness.sqrt() - HALF_LOST_M) / DOUBLING_M).exp2();
            let (column, row) = ((pixel % width + across) / patch, (pixel / width + down) / patch);
            if lucks[(column + 37 * row) % lucks.len()] < odds / (1.0 + odds) {
                depth_mm[pixel] = 0;
            }
            *darkness = 0.0;
        }
    }
}
