//! The lossless encoding of a walk. `docs/store.md` gives the layout.

use std::io::{self, Read};
use std::ops::Range;

use gait_core::Intrinsics;
use gait_core::scene::Floor;
use gait_core::walker::{CELL_M, COLUMNS, Cell, ROWS, RowBits, Surface, Walk, WalkKind};
use nalgebra::Vector2;
use ndarray::Array2;

use super::{Error, Result};

const VERSION: u8 = 1;
const CELLS: [Cell; 4] = [Cell::Empty, Cell::Measured, Cell::Filled, Cell::Hidden];
const KINDS: [WalkKind; 2] = [WalkKind::Approach, WalkKind::InPlace];
/// Over three times what the pipeline keeps of a walk, and 16 MB once unpacked.
const MAX_SURFACES: usize = 1000;
/// Metres or radians, and the time from one surface to the next. The pipeline stays far within both.
const MAX_MEASURE: f32 = 1000.0;
const GAP_S: Range<f64> = 1e-3..1e6;
/// The writer's window is 2 MiB. The reader sets aside as much as a stream asks for.
const MAX_WINDOW_LOG: u32 = 23;

// Version 1 is this grid. Another grid needs another version, and a conversion from this one.
const _: () = assert!(ROWS == 112 && COLUMNS == 48 && CELL_M == 0.02);

/// A walk as it is stored, at a small fraction of its size in memory.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PackedWalk(pub(crate) Vec<u8>);

impl PackedWalk {
    /// Encodes a walk.
    pub fn new(walk: &Walk) -> Self {
        let Walk { kind, intrinsics: camera, floor, surfaces } = walk;
        let mut bytes = vec![code(&KINDS, kind)];
        bytes.extend([camera.width, camera.height, surfaces.len()].into_iter().flat_map(|n| (n as u32).to_le_bytes()));
        put_floats(&mut bytes, &[camera.fx, camera.fy, camera.cx, camera.cy]);
        put_floats(&mut bytes, &[floor.height_m, floor.pitch_deg, floor.roll_deg]);
        for surface in surfaces {
            put_surface(&mut bytes, surface);
        }
        let compressed = zstd::bulk::compress(&bytes, 3).expect("compressing in memory does not fail");
        Self([&[VERSION][..], &compressed].concat())
    }

    /// Decodes the walk.
    pub fn unpack(&self) -> Result<Walk> {
        let damaged = || Error::Damaged("a walk".into());
        match self.0.split_first() {
            Some((&VERSION, body)) => decompress(body).ok().filter(is_possible).ok_or_else(damaged),
            Some((&found, _)) if found > VERSION => {
                Err(Error::NewerFormat { what: "a stored walk".into(), found: found.into(), known: VERSION.into() })
            }
            _ => Err(damaged()),
        }
    }

    /// The encoding.
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}

/// Takes an encoding, which is checked when it is unpacked.
impl From<Vec<u8>> for PackedWalk {
    fn from(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }
}

fn decompress(body: &[u8]) -> io::Result<Walk> {
    let mut body = zstd::Decoder::with_buffer(body)?;
    body.window_log_max(MAX_WINDOW_LOG)?;
    let walk = take_walk(&mut body)?;
    if body.read(&mut [0])? == 0 { Ok(walk) } else { Err(io::ErrorKind::InvalidData.into()) }
}

/// Whether the later stages can rely on the walk as on one fresh from the pipeline.
fn is_possible(Walk { surfaces, .. }: &Walk) -> bool {
    let is_near = |&Surface { time_s, position_m, heading_rad, range_m, crown_m, .. }: &Surface| {
        let mut measures = [position_m.x, position_m.y, heading_rad, range_m].into_iter().chain(crown_m);
        time_s.is_finite() && measures.all(|measure| measure.abs() < MAX_MEASURE)
    };
    surfaces.iter().all(is_near) && surfaces.is_sorted_by(|a, b| GAP_S.contains(&(b.time_s - a.time_s)))
}

fn code<T: PartialEq>(table: &[T], value: &T) -> u8 {
    table.iter().position(|entry| entry == value).expect("the table lists every value") as u8
}

fn put_floats(bytes: &mut Vec<u8>, values: &[f32]) {
    bytes.extend(values.iter().flat_map(|value| value.to_le_bytes()));
}

fn put_surface(bytes: &mut Vec<u8>, surface: &Surface) {
    let Surface { time_s, position_m, heading_rad, range_m, crown_m, cells, depth_mm } = surface;
    bytes.extend(time_s.to_le_bytes());
    put_floats(bytes, &[position_m.x, position_m.y, *heading_rad, *range_m, crown_m.unwrap_or(f32::NAN)]);
    bytes.extend(cells.iter().map(|cell| code(&CELLS, cell)));

    // Neighbouring cells are at nearly one depth, so the steps between them are small. With the sign moved to the
    // lowest bit and the high bytes set apart, they compress well.
    let depths = cells.iter().zip(depth_mm).filter(|(cell, _)| cell.is_body()).map(|(_, &depth)| depth);
    let steps = depths.scan(0, |last, depth: i16| Some(depth.wrapping_sub(std::mem::replace(last, depth))));
    let (low, high): (Vec<u8>, Vec<u8>) =
        steps.map(|step| <(u8, u8)>::from(((step << 1) ^ (step >> 15)).to_le_bytes())).unzip();
    bytes.extend(low);
    bytes.extend(high);
}

fn take<const N: usize>(body: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    body.read_exact(&mut bytes).map(|()| bytes)
}

fn take_numbers<T: Copy + Default, const N: usize>(body: &mut impl Read, from: fn([u8; 4]) -> T) -> io::Result<[T; N]> {
    let mut values = [T::default(); N];
    for value in &mut values {
        *value = from(take(body)?);
    }
    Ok(values)
}

fn decode<T: Copy>(table: &[T], code: u8) -> io::Result<T> {
    table.get(usize::from(code)).copied().ok_or_else(|| io::ErrorKind::InvalidData.into())
}

fn take_walk(body: &mut impl Read) -> io::Result<Walk> {
    let [kind] = take(body)?;
    let [width, height, count] = take_numbers(body, |bytes| u32::from_le_bytes(bytes) as usize)?;
    if count > MAX_SURFACES {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let [fx, fy, cx, cy, height_m, pitch_deg, roll_deg] = take_numbers(body, f32::from_le_bytes)?;
    Ok(Walk {
        kind: decode(&KINDS, kind)?,
        intrinsics: Intrinsics { width, height, fx, fy, cx, cy },
        floor: Floor { height_m, pitch_deg, roll_deg },
        surfaces: (0..count).map(|_| take_surface(body)).collect::<io::Result<_>>()?,
    })
}

fn take_surface(body: &mut impl Read) -> io::Result<Surface> {
    let time_s = f64::from_le_bytes(take(body)?);
    let [x, z, heading_rad, range_m, crown_m] = take_numbers(body, f32::from_le_bytes)?;
    let codes = take::<{ ROWS * COLUMNS }>(body)?;
    decode(&CELLS, codes.into_iter().fold(0, u8::max))?;
    let cells: Vec<_> = codes.iter().map(|&code| CELLS[usize::from(code) % CELLS.len()]).collect();

    let count = cells.iter().filter(|cell| cell.is_body()).count();
    let mut steps = vec![0; 2 * count];
    body.read_exact(&mut steps)?;
    let (low, high) = steps.split_at(count);
    let (mut steps, mut depth_mm, mut last) = (low.iter().zip(high), vec![0; ROWS * COLUMNS], 0_i16);
    for (cells, depths_mm) in cells.as_chunks().0.iter().zip(depth_mm.as_chunks_mut::<COLUMNS>().0) {
        for (column, (&low, &high)) in RowBits::of(cells).body_columns().zip(&mut steps) {
            let step = u16::from_le_bytes([low, high]);
            last = last.wrapping_add((step >> 1) as i16 ^ -((step & 1) as i16));
            depths_mm[column] = last;
        }
    }
    let shape = "a surface has ROWS by COLUMNS cells";
    let cells = Array2::from_shape_vec((ROWS, COLUMNS), cells).expect(shape);
    let depth_mm = Array2::from_shape_vec((ROWS, COLUMNS), depth_mm).expect(shape);
    let crown_m = Some(crown_m).filter(|crown| !crown.is_nan());
    Ok(Surface { time_s, position_m: Vector2::new(x, z), heading_rad, range_m, crown_m, cells, depth_mm })
}

#[cfg(test)]
pub(crate) mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// Noise in the shape of a walk, which reaches every value that a field can hold.
    pub fn arbitrary_walk(seed: u64) -> Walk {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(seed);
        let surfaces = (0..seed % 4).map(|second| {
            let cells = Array2::from_shape_simple_fn((ROWS, COLUMNS), || CELLS[rng.random_range(0..4)]);
            Surface {
                time_s: second as f64 + rng.random_range(0.0..0.5),
                position_m: Vector2::new(rng.random(), rng.random()),
                heading_rad: rng.random(),
                range_m: rng.random(),
                crown_m: rng.random::<bool>().then_some(1.7),
                depth_mm: cells.mapv(|cell| if cell.is_body() { rng.random() } else { 0 }),
                cells,
            }
        });
        let floor = Floor { height_m: 1.2, pitch_deg: 8.0, roll_deg: -1.0 };
        let kind = KINDS[seed as usize % 2];
        Walk { kind, intrinsics: Intrinsics::kinect(640, 480), floor, surfaces: surfaces.collect() }
    }

    #[test]
    fn packing_loses_nothing() {
        for walk in (0..40).map(arbitrary_walk) {
            assert_eq!(PackedWalk::new(&walk).unpack().unwrap(), walk);
        }
    }

    #[test]
    fn a_walk_that_no_sensor_could_see_is_refused() {
        let changes: [fn(&mut Vec<Surface>); 6] = [
            |surfaces| surfaces[1].position_m.y = 3e38,
            |surfaces| surfaces[1].heading_rad = f32::NAN,
            |surfaces| surfaces[2].time_s = 1e30,
            |surfaces| surfaces.iter_mut().for_each(|surface| surface.time_s *= 1e-30),
            |surfaces| surfaces.reverse(),
            |surfaces| {
                let copy = |at| Surface { time_s: at as f64, ..surfaces[0].clone() };
                *surfaces = (0..=MAX_SURFACES).map(copy).collect();
            },
        ];
        for (number, change) in changes.iter().enumerate() {
            let mut walk = arbitrary_walk(3);
            change(&mut walk.surfaces);
            assert!(matches!(PackedWalk::new(&walk).unpack(), Err(Error::Damaged(_))), "{number}");
        }
    }

    #[test]
    fn cut_and_newer_walks_are_refused() {
        let PackedWalk(mut bytes) = PackedWalk::new(&arbitrary_walk(3));
        for length in [0, 1, 9, bytes.len() / 2, bytes.len() - 1] {
            assert!(matches!(PackedWalk(bytes[..length].to_vec()).unpack(), Err(Error::Damaged(_))), "{length}");
        }
        bytes[0] = 2;
        assert!(matches!(PackedWalk(bytes).unpack(), Err(Error::NewerFormat { found: 2, .. })));
    }
}
