//! One surface, summed up band by band: where each leg, each arm and the trunk are.
//!
//! Bands are shares of stature, so that a knee falls in the same band for everyone. All values are in metres, and NaN
//! where the body could not be seen.

use std::ops::Range;

use crate::walker::{CELL_M, COLUMNS, Cell, ROWS, RowBits, Surface};

/// Bands from the ankle to the top of the thigh.
pub(crate) const LEG_BANDS: usize = 9;
/// Bands from the hands to the crown.
pub(crate) const UPPER_BANDS: usize = 14;
const LEGS: Range<f32> = 0.025..0.475;
const UPPER: Range<f32> = 0.44..1.0;
/// Neighbouring cells that differ by more in depth are on different limbs.
const STEP_MM: u16 = 85;
/// A run of this many cells across the midline is both legs.
const BOTH_LEGS: usize = 10;
/// The rows from mid-shin to above the knee, and how many of every other one must show both legs to give a lead.
const LEAD_ROWS: Range<usize> = 10..28;
const LEAST_LEAD_ROWS: usize = 3;
/// The columns about the midline, in which a hidden cell may be a whole leg.
const MIDDLE_COLUMNS: Range<usize> = 18..30;
/// A leg's inner edge is within this many columns of the midline. Hands and bags hang farther out.
const LEG_REACH_COLUMNS: f32 = 6.0;
/// A run is across the midline if its centre is within this share of its width of it.
const ACROSS_SHARE: f32 = 0.25;
/// A row of fewer columns than this is a head or a neck, which need not be over the middle of the chest.
const NARROWEST_TRUNK_COLUMNS: usize = 14;
/// A trunk reaches between these many columns from its centre. Its front is measured over the inner half of that.
const LEAST_REACH_COLUMNS: usize = 2;
const MOST_REACH_COLUMNS: usize = 6;
/// The columns just inside the outline, which are about an arm's width.
const ARM_COLUMNS: usize = 3;
/// The shoulders are looked for between these shares of stature, and this many columns out: clear of a head or a hood.
const SHOULDERS: Range<f32> = 0.7..0.93;
const SHOULDER_COLUMNS: Range<usize> = 6..8;

/// The measures of one leg in one band, in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum LegMeasure {
    /// Behind the chest.
    Depth,
    /// To the walker's left of the line walked along.
    Offset,
    /// Across the leg.
    Width,
}

/// The measures of the upper body in one band, in this order.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Upper {
    /// The depth of the middle.
    Front,
    /// The width that the body covers.
    Width,
    /// The outline's distance to the right of the chest's middle.
    RightEdge,
    /// And to the left.
    LeftEdge,
    /// The depth just inside the right outline, which is an arm's wherever there is one.
    RightDepth,
    /// And the left.
    LeftDepth,
}

pub(crate) const UPPER_MEASURES: usize = Upper::LeftDepth as usize + 1;

/// A surface's measures.
#[derive(Debug, Clone)]
pub(crate) struct Profile {
    /// For each band, the right leg's [`LegMeasure`]s and then the left's.
    pub legs: [[f32; 6]; LEG_BANDS],
    /// For each band, the [`Upper`] measures.
    pub upper: [[f32; UPPER_MEASURES]; UPPER_BANDS],
    /// The height of the top of the shoulders.
    pub shoulders_m: f32,
}

impl Profile {
    /// Measures a walker of this stature whose chest has swayed this far to their left of the line walked along.
    pub fn of(surface: &Surface, stature_m: f32, sway_m: f32) -> Self {
        let midline = COLUMNS as f32 / 2.0 - sway_m / CELL_M;
        let (mut legs, mut upper) = ([[f32::NAN; 6]; ROWS], [[f32::NAN; UPPER_MEASURES]; ROWS]);
        let row_of = |share: f32| share * stature_m / CELL_M;
        for (row, (cells, depths_mm)) in surface.rows().enumerate().take(row_of(UPPER.end).ceil() as usize) {
            let Some(line) = SurfaceRow::new(cells, depths_mm) else { continue };
            if (row as f32) < row_of(LEGS.end) {
                legs[row] = line.legs(midline);
            }
            if row as f32 + 1.0 > row_of(UPPER.start) {
                upper[row] = line.upper();
            }
        }
        Self {
            legs: bands(&legs, row_of(LEGS.start)..row_of(LEGS.end)),
            upper: bands(&upper, row_of(UPPER.start)..row_of(UPPER.end)),
            shoulders_m: shoulders_m(surface, stature_m),
        }
    }

    /// The height of the middle of a leg band, as a share of stature.
    pub fn leg_height(band: usize) -> f32 {
        LEGS.start + (LEGS.end - LEGS.start) * (band as f32 + 0.5) / LEG_BANDS as f32
    }

    /// The same for an upper band.
    pub fn upper_height(band: usize) -> f32 {
        UPPER.start + (UPPER.end - UPPER.start) * (band as f32 + 0.5) / UPPER_BANDS as f32
    }
}

/// The height of the top of the shoulders, which no hat changes.
fn shoulders_m(surface: &Surface, stature_m: f32) -> f32 {
    let row_of = |share: f32| ((share * stature_m / CELL_M) as usize).min(ROWS - 1);
    let top_m = |column: usize| {
        let cell = |row: usize| surface.cells[(row, column)];
        let top = (row_of(SHOULDERS.start)..row_of(SHOULDERS.end)).rfind(|&row| cell(row) != Cell::Empty);
        let top = top.filter(|&row| cell(row).is_body() && cell(row + 1) == Cell::Empty);
        top.map_or(f32::NAN, |row| (row + 1) as f32 * CELL_M)
    };
    let both_m = |out: usize| top_m(COLUMNS / 2 + out).midpoint(top_m(COLUMNS / 2 - 1 - out));
    SHOULDER_COLUMNS.map(both_m).sum::<f32>() / SHOULDER_COLUMNS.len() as f32
}

/// How far the left leg is ahead of the right, from mid-shin to above the knee, where they swing clear of hands and
/// most hems. `None` if either is hidden.
pub fn lead_m(surface: &Surface) -> Option<f32> {
    let lines = surface
        .rows()
        .take(LEAD_ROWS.end)
        .skip(LEAD_ROWS.start)
        .step_by(2)
        .filter_map(|(cells, depths_mm)| SurfaceRow::new(cells, depths_mm));
    let leads_m = lines.map(|line| line.legs(COLUMNS as f32 / 2.0)).map(|legs| legs[0] - legs[3]);
    let (count, sum_m) =
        leads_m.filter(|lead_m| !lead_m.is_nan()).fold((0, 0.0), |(count, sum), lead_m| (count + 1, sum + lead_m));
    (count >= LEAST_LEAD_ROWS).then(|| sum_m / count as f32)
}

/// The means of equal bands of `rows`, weighing a row by how much of it is in the band. Half a band is enough.
fn bands<const BANDS: usize, const N: usize>(values: &[[f32; N]; ROWS], rows: Range<f32>) -> [[f32; N]; BANDS] {
    let height = (rows.end - rows.start) / BANDS as f32;
    std::array::from_fn(|band| {
        let (low, high) = (rows.start + height * band as f32, rows.start + height * (band + 1) as f32);
        let (mut sums, mut weights) = ([0.0; N], [0.0; N]);
        for (row, values) in values.iter().enumerate().take(high as usize + 1).skip(low as usize) {
            let share = high.min(row as f32 + 1.0) - low.max(row as f32);
            for n in 0..N {
                sums[n] += if values[n].is_nan() { 0.0 } else { share * values[n] };
                weights[n] += if values[n].is_nan() { 0.0 } else { share };
            }
        }
        std::array::from_fn(|n| if 2.0 * weights[n] >= height { sums[n] / weights[n] } else { f32::NAN })
    })
}

/// A bit for each of these columns.
const fn span(columns: Range<usize>) -> u64 {
    (1 << columns.end) - (1 << columns.start)
}

/// One row of a surface.
struct SurfaceRow<'a> {
    body: u64,
    /// Cells off the body hold zero.
    depths_mm: &'a [i16; COLUMNS],
}

impl<'a> SurfaceRow<'a> {
    /// `None` unless the row holds some of the body, and no more of it could be hidden.
    fn new(cells: &[Cell; COLUMNS], depths_mm: &'a [i16; COLUMNS]) -> Option<Self> {
        let RowBits { body, hidden, .. } = RowBits::of(cells);
        // A hidden cell beside the body may be more of it.
        if body == 0 || hidden & (body << 1 | body >> 1 | span(MIDDLE_COLUMNS)) != 0 {
            return None;
        }
        Some(Self { body, depths_mm })
    }

    /// The mean depth of the body in these columns.
    fn depth_m(&self, columns: Range<usize>) -> f32 {
        let sum_mm: i32 = self.depths_mm[columns.clone()].iter().map(|&depth| i32::from(depth)).sum();
        sum_mm as f32 / (1e3 * (self.body & span(columns)).count_ones() as f32)
    }

    /// The unbroken runs of the body, from the walker's right.
    fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        let mut left = self.body;
        std::iter::from_fn(move || {
            let start = (left != 0).then(|| left.trailing_zeros() as usize)?;
            let gap = start + (left >> start).trailing_ones() as usize;
            let end = (start + 1..gap)
                .find(|&at| self.depths_mm[at].abs_diff(self.depths_mm[at - 1]) > STEP_MM)
                .unwrap_or(gap);
            left &= !span(start..end);
            Some(start..end)
        })
    }

    fn legs(&self, midline: f32) -> [f32; 6] {
        let centre = |run: &Range<usize>| (run.start + run.end) as f32 / 2.0 - midline;
        let central =
            |run: &Range<usize>| run.len() > 1 && centre(run).abs() - run.len() as f32 / 2.0 < LEG_REACH_COLUMNS;
        let (mut widest, mut second) = (0..0, 0..0);
        for run in self.runs().filter(central) {
            if run.len() > widest.len() {
                second = std::mem::replace(&mut widest, run);
            } else if run.len() > second.len() {
                second = run;
            }
        }
        let middle = (widest.start + widest.end) / 2;
        let (right, left) = if widest.len() >= BOTH_LEGS && centre(&widest).abs() < widest.len() as f32 * ACROSS_SHARE {
            (widest.start..middle, widest.end - (middle - widest.start)..widest.end)
        } else if centre(&widest) < if second.is_empty() { 0.0 } else { centre(&second) } {
            (widest, second)
        } else {
            (second, widest)
        };
        let measure = |run: Range<usize>| match run.len() {
            0 => [f32::NAN; 3],
            width => [self.depth_m(run.clone()), centre(&run) * CELL_M, width as f32 * CELL_M],
        };
        let ([a, b, c], [d, e, f]) = (measure(right), measure(left));
        [a, b, c, d, e, f]
    }

    fn upper(&self) -> [f32; UPPER_MEASURES] {
        const MIDDLE: usize = COLUMNS / 2;
        let first = self.body.trailing_zeros() as usize;
        let end = (u64::BITS - self.body.leading_zeros()) as usize;
        let centre = if end - first < NARROWEST_TRUNK_COLUMNS { (first + end) / 2 } else { MIDDLE };
        let centre = centre.clamp(MOST_REACH_COLUMNS, COLUMNS - MOST_REACH_COLUMNS);
        let reach = ((end - first) / 2).clamp(LEAST_REACH_COLUMNS, MOST_REACH_COLUMNS);
        let front = self.depth_m(centre - reach / 2..centre + reach / 2);
        [
            front,
            self.body.count_ones() as f32 * CELL_M,
            (MIDDLE as f32 - first as f32) * CELL_M,
            (end as f32 - MIDDLE as f32) * CELL_M,
            self.depth_m(first..end.min(first + ARM_COLUMNS)),
            self.depth_m(first.max(end.saturating_sub(ARM_COLUMNS))..end),
        ]
    }
}
