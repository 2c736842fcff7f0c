//! `recording.toml`: what bare depth images do not say about themselves.

use std::ops::RangeInclusive;
use std::path::Path;

use gait_core::Intrinsics;
use serde::Deserialize;
use toml::Spanned;

use super::SourceError;
use crate::toml_file::TomlFile;

pub(crate) const FILE_NAME: &str = "recording.toml";
pub(crate) const MILLIMETRES: f32 = 1000.0;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct SettingsFile {
    fx: Option<Spanned<f64>>,
    fy: Option<Spanned<f64>>,
    cx: Option<Spanned<f64>>,
    cy: Option<Spanned<f64>>,
    units_per_metre: Option<Spanned<f64>>,
    fps: Option<Spanned<f64>>,
    topic: Option<String>,
}

fn file_in(folder: &Path) -> Result<TomlFile, SourceError> {
    let path = folder.join(FILE_NAME);
    Ok(if path.exists() { TomlFile::read(&path)? } else { TomlFile::new(&path, "") })
}

/// The topic to read from the bags in `folder`, if it names one.
pub(crate) fn topic(folder: &Path) -> Result<Option<String>, SourceError> {
    Ok(file_in(folder)?.parse::<SettingsFile>()?.topic)
}

/// Checked settings, with defaults filled in.
pub(crate) struct RecordingSettings {
    pub intrinsics: Intrinsics,
    /// The default depends on the format.
    pub units_per_metre: Option<f32>,
    pub fps: f64,
}

impl RecordingSettings {
    /// The settings in `folder`, for images of this size.
    pub fn read(folder: &Path, (width, height): (usize, usize)) -> Result<Self, SourceError> {
        let file = file_in(folder)?;
        let keys: SettingsFile = file.parse()?;
        let checked = |key: Option<Spanned<f64>>, range: RangeInclusive<f64>, meaning: &str| match key {
            Some(key) if !range.contains(key.get_ref()) => {
                let (least, most) = range.into_inner();
                Err(file.error_at(key.span(), format!("this is {meaning}; give a value from {least} to {most}")))
            }
            key => Ok(key.map(Spanned::into_inner)),
        };
        let pixels = |key, range, what| {
            let meaning = format!("{what} in pixels of a {width}x{height} image");
            checked(key, range, &meaning).map(|value| value.map(|value| value as f32))
        };
        let nominal = Intrinsics::kinect(width, height);
        let fx = pixels(keys.fx, focal_range(width), "a focal length")?;
        let fy = pixels(keys.fy, focal_range(width), "a focal length")?;
        let intrinsics = Intrinsics {
            fx: fx.or(fy).unwrap_or(nominal.fx),
            fy: fy.or(fx).unwrap_or(nominal.fy),
            cx: pixels(keys.cx, 0.0..=width as f64, "the optical axis's column")?.unwrap_or(nominal.cx),
            cy: pixels(keys.cy, 0.0..=height as f64, "the optical axis's row")?.unwrap_or(nominal.cy),
            ..nominal
        };
        let units = checked(keys.units_per_metre, 1.0..=100_000.0, "the stored value of one metre")?;
        let fps = checked(keys.fps, 0.1..=1000.0, "the number of frames a second")?;
        Ok(Self { intrinsics, units_per_metre: units.map(|units| units as f32), fps: fps.unwrap_or(30.0) })
    }
}

/// Focal lengths that give a field of view from about 6 to 136 degrees.
pub(crate) fn focal_range(width: usize) -> RangeInclusive<f64> {
    width as f64 / 5.0..=width as f64 * 10.0
}

/// The file that describes millimetre images from this camera.
pub(crate) fn to_toml(Intrinsics { fx, fy, cx, cy, .. }: Intrinsics) -> String {
    format!("fx = {fx:?}\nfy = {fy:?}\ncx = {cx:?}\ncy = {cy:?}\nunits_per_metre = {MILLIMETRES}\n")
}

/// Rounds a reading to millimetres. One that is negative or not finite is no reading.
#[inline]
pub(crate) fn to_millimetres(reading: f32, units_per_metre: f32) -> u16 {
    /// Adding this leaves the nearest whole number in the low bits. Unlike a cast, that compiles to vector code.
    const WHOLE: f32 = (1 << 23) as f32;
    let scaled = if reading.is_finite() { reading * (MILLIMETRES / units_per_metre) + 0.5 } else { 0.0 };
    let scaled = scaled.clamp(0.0, u16::MAX.into());
    let nearest = scaled + WHOLE;
    nearest.to_bits() as u16 - u16::from(nearest - WHOLE > scaled)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn readings_round_as_a_cast_would() {
        let odd = [-3.0, -0.4, 1e30, f32::MAX, f32::MIN];
        for reading in (0..280_000).map(|quarters| quarters as f32 / 4.0).chain(odd) {
            for units in [1.0, 1000.0, 5000.0] {
                assert_eq!(to_millimetres(reading, units), (reading * (1000.0 / units) + 0.5) as u16, "{reading}");
            }
        }
        assert_eq!([f32::NAN, f32::INFINITY].map(|reading| to_millimetres(reading, 1.0)), [0, 0]);
    }
}
