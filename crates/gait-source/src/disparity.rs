//! The Kinect v1's raw 11-bit readings, and their conversion to millimetres.

use gait_core::Intrinsics;
use serde::{Deserialize, Serialize};

/// Columns in the Kinect's depth image.
pub const WIDTH: usize = 640;
/// Rows in the Kinect's depth image.
pub const HEIGHT: usize = 480;
/// The rate of the Kinect's 32-bit frame clock, which wraps every 71.58 s.
pub const TICKS_PER_S: f64 = 60e6;
/// The raw value of a pixel with no reading.
pub const NO_READING: u16 = 2047;
/// From here up the depth passes 10 m and then diverges, so these are no reading either.
const FIRST_UNUSABLE: usize = 1055;

/// When a frame was taken, by the host's clock and by the Kinect's.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Stamp {
    pub host_s: f64,
    pub ticks: u32,
}

impl Stamp {
    /// The device's clock is the steadier, but it wraps and restarts, so the host's bridges any break.
    pub(crate) fn seconds_since(self, earlier: Self) -> f64 {
        let device_s = f64::from(self.ticks.wrapping_sub(earlier.ticks).cast_signed()) / TICKS_PER_S;
        let host_s = self.host_s - earlier.host_s;
        if device_s > 0.0 && (device_s < 1.0 || host_s <= 0.0) { device_s } else { host_s }
    }
}

/// The constants that a Kinect reports about itself, under libfreenect's names.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Calibration {
    /// C: a quarter of the raw value at the reference plane.
    pub const_shift: f64,
    /// B: the baseline from projector to camera, in centimetres.
    pub emitter_distance: f64,
    /// D: the distance to the reference plane.
    pub reference_distance: f64,
    /// p: the size of a full-resolution pixel on the reference plane.
    pub reference_pixel_size: f64,
}

impl Default for Calibration {
    /// The nominal device.
    fn default() -> Self {
        Self { const_shift: 200.0, emitter_distance: 7.5, reference_distance: 120.0, reference_pixel_size: 0.1042 }
    }
}

impl Calibration {
    /// Whether every constant is within half of its nominal value. Real devices differ by a few percent.
    pub fn is_plausible(&self) -> bool {
        let values = |c: &Self| [c.const_shift, c.emitter_distance, c.reference_distance, c.reference_pixel_size];
        values(self).into_iter().zip(values(&Self::default())).all(|(own, nominal)| (own / nominal - 1.0).abs() < 0.5)
    }

    /// The depth camera's pinhole model.
    pub fn intrinsics(&self) -> Intrinsics {
        let focal = (self.reference_distance / (2.0 * self.reference_pixel_size)) as f32;
        Intrinsics { fx: focal, fy: focal, ..Intrinsics::kinect(WIDTH, HEIGHT) }
    }

    fn depth_mm(&self, raw: usize) -> f64 {
        let shift = (raw as f64 / 4.0 - self.const_shift - 0.375) * self.reference_pixel_size;
        10.0 * self.reference_distance * self.emitter_distance / (self.emitter_distance - shift)
    }
}

/// Millimetres for each raw value of one device.
#[derive(Debug, Clone)]
pub struct DepthTable {
    /// Ascending over the `usable` values and then zero. With an entry for every `u16`, a look-up needs no check.
    depth_mm: Box<[u16; 1 << 16]>,
    usable: usize,
}

impl DepthTable {
    /// The table of a device with this calibration.
    pub fn new(calibration: &Calibration) -> Self {
        let depths = (0..FIRST_UNUSABLE).map(|raw| calibration.depth_mm(raw));
        let mut depth_mm: Vec<u16> = depths.take_while(|mm| (1.0..65535.0).contains(mm)).map(|mm| mm as u16).collect();
        let usable = depth_mm.len();
        depth_mm.resize(1 << 16, 0);
        Self { depth_mm: depth_mm.try_into().expect("it has just been given that length"), usable }
    }

    /// The depth of a raw value. Zero is no reading.
    pub fn millimetres(&self, raw: u16) -> u16 {
        self.depth_mm[usize::from(raw)]
    }

    /// Turns raw values into millimetres, in place.
    pub fn convert(&self, pixels: &mut [u16]) {
        pixels.iter_mut().for_each(|pixel| *pixel = self.millimetres(*pixel));
    }

    /// The raw value nearest to a depth, or [`NO_READING`] outside the sensor's range.
    pub fn raw(&self, depth_mm: u16) -> u16 {
        let usable = &self.depth_mm[..self.usable];
        let above = usable.partition_point(|&mm| mm < depth_mm);
        match (above.checked_sub(1), usable.get(above)) {
            (_, Some(&mm)) if mm == depth_mm => above as u16,
            (Some(below), Some(&mm)) if depth_mm - usable[below] < mm - depth_mm => below as u16,
            (Some(_), Some(_)) => above as u16,
            _ => NO_READING,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nominal_table_has_libfreenects_values() {
        let table = DepthTable::new(&Calibration::default());
        let raw = [0, 600, 900, 1050, 1055, 1090, NO_READING, u16::MAX];
        assert_eq!(raw.map(|raw| table.millimetres(raw)), [317, 705, 1824, 8767, 0, 0, 0, 0]);
    }

    #[test]
    fn every_depth_of_the_table_survives_a_round_trip() {
        let table = DepthTable::new(&Calibration::default());
        for depth_mm in (0..=NO_READING).map(|raw| table.millimetres(raw)) {
            assert_eq!(table.millimetres(table.raw(depth_mm)), depth_mm);
        }
        assert_eq!([1825, 100, 20_000].map(|mm| table.raw(mm)), [900, NO_READING, NO_READING]);
    }
}
