//! Titled pictures of one walk.

use std::f32::consts::TAU;

use gait_core::gait::{Gait, energy};
use gait_core::walker::{COLUMNS, ROWS, Walk};
use ndarray::{Array2, Array3, Axis as Dimension};

use super::pen::{FAINT_INK, INK, PAPER};
use super::{Axis, Canvas, Chart, ChartSeries, Colour, PALETTE, Pen, TextAnchor, canvas, views};

/// The layout of a sheet, in pixels: between things, for a line of text, and for the title with its key.
pub(super) const GAP: usize = 12;
pub(super) const LINE: usize = 22;
pub(super) const HEADING: usize = GAP + 2 * LINE + 4;
const CELL_ZOOM: usize = 3;
const VOXEL_ZOOM: usize = 6;
const SURFACES_SHOWN: usize = 8;
const WIDTH: usize = GAP + SURFACES_SHOWN * (COLUMNS * CELL_ZOOM + GAP);
const HEIGHT: usize = HEADING + ROWS * CELL_ZOOM + LINE + GAP;

impl Canvas {
    pub(super) fn heading(&mut self, title: &str, key: &str) {
        self.text([GAP as f32, (GAP + LINE / 2) as f32], TextAnchor::Start, title, INK);
        self.text([GAP as f32, (GAP + 3 * LINE / 2) as f32], TextAnchor::Start, key, FAINT_INK);
    }

    /// An image with its caption beneath.
    pub(super) fn panel(&mut self, [left, top]: [usize; 2], image: &Array2<Colour>, zoom: usize, caption: &str) {
        self.paste([left, top], image, zoom);
        let at = [left + image.ncols() * zoom / 2, top + image.nrows() * zoom + LINE / 2 + 2];
        self.text(at.map(|pixels| pixels as f32), TextAnchor::Middle, caption, INK);
    }
}

/// The aligned front surfaces through the walk's last cycle or, if it has none, through all of it.
pub fn surfaces(walk: &Walk, title: &str) -> Canvas {
    let cycle = Gait::of(walk).ok().and_then(|gait| gait.cycles().last().map(Iterator::collect));
    let what = if cycle.is_some() { "one gait cycle" } else { "the walk" };
    let all: Vec<_> = cycle.unwrap_or_else(|| walk.surfaces.iter().collect());
    let mut canvas = Canvas::new(WIDTH, HEIGHT);
    canvas.heading(
        title,
        &format!(
            "The front surface through {what}. Brighter is nearer; pink was filled in; grey was hidden or out of view."
        ),
    );
    let shown = SURFACES_SHOWN.min(all.len());
    for (place, surface) in (0..shown).map(|place| (place, all[place * all.len() / shown])) {
        let corner = [GAP + place * (COLUMNS * CELL_ZOOM + GAP), HEADING];
        let caption = format!("{:.2} s, {:.1} m", surface.time_s, surface.range_m);
        canvas.panel(corner, &views::surface(surface), CELL_ZOOM, &caption);
    }
    canvas
}

/// The signal that cycles are cut from, with the rhythm found in it.
pub fn cycle_signal(walk: &Walk, title: &str) -> Canvas {
    let signal: Vec<[f64; 2]> = walk
        .surfaces
        .iter()
        .filter_map(|surface| Some([surface.time_s, gait_core::gait::profile::lead_m(surface)?.into()]))
        .collect();
    let mut series = vec![ChartSeries::line("measured", PALETTE[0], signal.clone()).dots_only()];
    let key = match Gait::of(walk) {
        Ok(gait) => {
            let rhythm = &gait.rhythm;
            let level = rhythm.beats.iter().map(|beat| beat.value - rhythm.amplitude * beat.phase.cos()).sum::<f32>()
                / rhythm.beats.len() as f32;
            let stretches = rhythm.beats.chunk_by(|a, b| (0.0..TAU / 4.0).contains(&(b.phase - a.phase)));
            series.extend(stretches.enumerate().map(|(k, beats)| {
                let fitted = |beat| [gait.surface(beat).time_s, (level + rhythm.amplitude * beat.phase.cos()).into()];
                ChartSeries::line(if k == 0 { "rhythm" } else { "" }, PALETTE[1], beats.iter().map(fitted))
            }));
            let (cycles, period_s, percent) = (rhythm.whole_cycles(), rhythm.period_s, 100.0 * rhythm.regularity);
            format!("Whole cycles: {cycles}, of {period_s:.2} s each. The rhythm explains {percent:.0}% of the signal.")
        }
        Err(shortfall) => format!("No cycle: {}.", gait_core::recognition::Reason::from(shortfall)),
    };
    let x = Axis::around("time (s)", walk.surfaces.iter().map(|surface| surface.time_s));
    let y = Axis::around(
        "how far the left leg leads the right (m)",
        signal.iter().map(|point| point[1]).chain([-0.05, 0.05]),
    );
    let mut canvas = Canvas::new(WIDTH, HEIGHT);
    canvas.heading(title, &key);
    let size = [WIDTH - GAP, HEIGHT - HEADING - GAP].map(|pixels| pixels as f32);
    Chart { x, y, series }.draw(&mut canvas, [GAP as f32 - 4.0, HEADING as f32], size);
    canvas
}

/// The mean of the cycles' Gait Energy Volumes, and of their images.
fn mean_energy(walk: &Walk) -> Option<(Array3<f32>, Array2<f32>)> {
    let gait = Gait::of(walk).ok()?;
    let each = gait.cycles().map(|cycle| (energy::volume(cycle.clone()), energy::image(cycle)));
    let (volume, image) = each.reduce(|sum, next| (sum.0 + next.0, sum.1 + next.1))?;
    let cycles = gait.cycles().count() as f32;
    Some((volume / cycles, image / cycles))
}

/// The volume summed along one of its axes.
fn projection(volume: &Array3<f32>, along: usize) -> Array2<Colour> {
    let sums = volume.sum_axis(Dimension(along));
    views::energy(&sums, sums.fold(0.0, |most, &sum| sum.max(most)))
}

/// The volume from the side. Each row is scaled by its own width, so that the outline shows rather than the bulk.
fn profile(volume: &Array3<f32>) -> Array2<Colour> {
    let mut sums = volume.sum_axis(Dimension(1));
    for mut row in sums.outer_iter_mut() {
        row /= row.fold(2.0, |most, &sum| sum.max(most));
    }
    views::energy(&sums, 1.0)
}

/// The Gait Energy Volume from three sides and in slices, beside the Gait Energy Image. `None` without a whole cycle.
pub fn gev(walk: &Walk, title: &str) -> Option<Canvas> {
    let (volume, image) = mean_energy(walk)?;
    let legs = energy::lower_body(&volume);
    let slice = |behind_m: f32| {
        let layer = volume.index_axis(Dimension(2), ((energy::FRONT_M + behind_m) / energy::VOXEL_M) as usize);
        views::energy(&layer.to_owned(), 1.0)
    };
    let panels = [
        (projection(&volume, 2), VOXEL_ZOOM, "from the front"),
        (profile(&volume), VOXEL_ZOOM, "from the side"),
        (slice(0.0), VOXEL_ZOOM, "slice at the chest"),
        (slice(0.1), VOXEL_ZOOM, "slice 10 cm behind"),
        (slice(0.25), VOXEL_ZOOM, "slice 25 cm behind"),
        (views::energy(&image, 1.0), CELL_ZOOM, "energy image (GEI)"),
        (projection(&legs, 0), VOXEL_ZOOM, "legs from above"),
    ];
    let mut canvas = Canvas::new(WIDTH, HEIGHT);
    canvas.heading(title, "The Gait Energy Volume: brighter is filled for more of the cycle. Slices are measured from the chest; the line is the body's centroid.");
    let centroid_rows = legs.outer_iter().rposition(|row| row.sum() > 0.0).unwrap_or(0);
    let centroid = (HEADING + (volume.dim().0 - centroid_rows) * VOXEL_ZOOM) as f32;
    let mut left = GAP;
    for (image, zoom, caption) in panels {
        let (width, lower) = (image.ncols() * zoom, ROWS * CELL_ZOOM - image.nrows() * zoom);
        canvas.panel([left, HEADING + lower], &image, zoom, caption);
        if lower == 0 {
            canvas.line(&[[left as f32, centroid], [(left + width) as f32, centroid]], PAPER, 0.6);
        }
        left += width + 2 * GAP;
    }
    Some(canvas)
}

/// The Gait Energy Volume from the front and the side, small and without words. `None` without a whole cycle.
pub fn gev_thumbnail(walk: &Walk) -> Option<Canvas> {
    let (volume, _) = mean_energy(walk)?;
    let ((rows, columns, layers), zoom) = (volume.dim(), VOXEL_ZOOM / 2);
    let mut canvas = Canvas::new((columns + layers) * zoom, rows * zoom);
    canvas.paste([0, 0], &projection(&volume, 2), zoom);
    canvas.paste([columns * zoom, 0], &profile(&volume), zoom);
    Some(canvas)
}

/// A mask as an 8-bit PNG file of 0 and 255.
pub fn mask_png(mask: &Array2<bool>) -> Vec<u8> {
    let samples: Vec<u8> = mask.iter().map(|&inside| if inside { 255 } else { 0 }).collect();
    canvas::encode(mask.dim(), png::ColorType::Grayscale, &samples)
}
