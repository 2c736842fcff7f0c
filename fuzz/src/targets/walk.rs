//! Packed walks, and the features that are worked out from whatever unpacks.
//!
//! An input is a packed walk, or one to be compressed here, or a list of changes to the numbers of a real one.

use std::path::Path;
use std::sync::Arc;

use gait_core::pipeline::{Pipeline, Settings};
use gait_core::recognition::{Method, Params, Recogniser, Sample};
use gait_core::walker;
use gait_sim::{Person, Scene, Sensor, Walker};
use gait_store::PackedWalk;

use super::{Target, seed};

pub struct Walk(walker::Walk);

impl Target for Walk {
    fn new(_: &Path) -> Self {
        let scene = Scene::new(1, [Walker::new(&Person::new(1), 0, 0)]);
        let scene = Scene { sensor: Sensor { width: 320, height: 240, fps: 15.0, ..scene.sensor }, ..scene };
        let nobody = Arc::new(Recogniser::fit(Params::default(), Vec::new()));
        let mut pipeline = Pipeline::new(Settings { whole_walks: true, ..Settings::default() }, nobody);
        let walk = gait_sim::walks(&scene, &mut pipeline).remove(0).walk;
        Sample::of(&walk, Method::Fused).unwrap();
        Self(walk)
    }

    fn seeds(&self) -> Vec<Vec<u8>> {
        let packed = PackedWalk::new(&walker::Walk { surfaces: self.0.surfaces[..2].into(), ..self.0 });
        let plain = zstd::decode_all(&packed.bytes()[1..]).unwrap();
        vec![seed(0, packed.bytes()), seed(1, plain), seed(2, [3, 1, 0, 0, 0, 0x3f, 9, 5, 0, 0, 0xe0, 0x3f])]
    }

    fn run(&mut self, input: &[u8]) -> bool {
        let Some((&way, body)) = input.split_first() else { return false };
        let packed = match way % 3 {
            0 => body.to_vec().into(),
            1 => seed(1, zstd::bulk::compress(body, 1).unwrap()).into(),
            _ => PackedWalk::new(&self.changed(body)),
        };
        let Ok(walk) = packed.unpack() else { return false };
        if way % 3 < 2 {
            let repacked = PackedWalk::new(&walk);
            assert_eq!(PackedWalk::new(&repacked.unpack().unwrap()), repacked);
        }
        if let Ok(sample) = Sample::of(&walk, [Method::Fused, Method::Gev, Method::Gei][usize::from(way / 3 % 3)]) {
            let measures = [Some(sample.cycle_s), sample.speed_m_s, sample.height_m];
            assert!(measures.into_iter().flatten().all(f32::is_finite), "{measures:?}");
        }
        true
    }
}

impl Walk {
    /// Each six bytes are a surface, one of its fields, and a value.
    fn changed(&self, changes: &[u8]) -> walker::Walk {
        let mut walk = self.0.clone();
        for &[surface, field, ref value @ ..] in changes.as_chunks::<6>().0 {
            let (value, first) = (f32::from_le_bytes(*value), usize::from(surface) % walk.surfaces.len());
            let surface = &mut walk.surfaces[first];
            match field % 8 {
                0 => walk.surfaces[first..].iter_mut().for_each(|later| later.time_s += f64::from(value)),
                1 => surface.position_m.x = value,
                2 => surface.position_m.y = value,
                3 => surface.heading_rad = value,
                4 => surface.range_m = value,
                5 => surface.crown_m = Some(value),
                6 => surface.depth_mm.mapv_inplace(|depth| depth.wrapping_mul(value.to_bits() as i16)),
                _ => walk.surfaces.iter_mut().for_each(|surface| surface.time_s *= f64::from(value)),
            }
        }
        walk
    }
}
