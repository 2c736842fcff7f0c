//! Line charts, as SVG or on any [`Pen`].

use std::ops::RangeInclusive;

use maud::{PreEscaped, html};

use super::pen::{FAINT_INK, GRID, INK};
use super::svg::{FONT_SIZE, Svg};
use super::{Colour, Pen, TextAnchor};

/// The room around the plot for labels: left, top, right and bottom.
const MARGINS: [f32; 4] = [52.0, 34.0, 20.0, 44.0];

/// How values are spread along an axis.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scale {
    /// Evenly.
    Linear,
    /// Evenly, with ticks only at whole numbers.
    Whole,
    /// By their logarithm.
    Log,
    /// Percentages by their normal quantile, as in a DET curve.
    Probit,
}

/// One axis of a chart. Values beyond its range are drawn at its ends.
#[derive(Debug, Clone, PartialEq)]
pub struct Axis {
    label: String,
    scale: Scale,
    least: f64,
    most: f64,
}

impl Axis {
    /// An axis over `range`. The label should give the unit.
    pub fn new(label: &str, scale: Scale, range: RangeInclusive<f64>) -> Self {
        let (least, most) = range.into_inner();
        Self { label: label.into(), scale, least, most: if most > least { most } else { least + 1.0 } }
    }

    /// A linear axis between round numbers that holds all of `values`.
    pub fn around(label: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let bounds = values.into_iter().map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (least, most) = bounds.unwrap_or_default();
        let tight = Self::new(label, Scale::Linear, least..=most);
        let step = tight.step();
        Self { least: (tight.least / step).floor() * step, most: (tight.most / step).ceil() * step, ..tight }
    }

    /// Where `value` lies, from 0 to 1.
    fn share(&self, value: f64) -> f32 {
        let [value, least, most] =
            [value.max(self.least).min(self.most), self.least, self.most].map(|value| match self.scale {
                Scale::Linear | Scale::Whole => value,
                Scale::Log => value.ln(),
                // Tukey's lambda distribution, which is as near the normal as a pixel can show.
                Scale::Probit => (value / 100.0).powf(0.14) - (1.0 - value / 100.0).powf(0.14),
            });
        ((value - least) / (most - least)) as f32
    }

    fn step(&self) -> f64 {
        let rough = (self.most - self.least) / 7.0;
        let decade = 10_f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0].into_iter().find(|digit| digit * decade >= rough).unwrap_or(10.0) * decade;
        if self.scale == Scale::Whole { step.max(1.0) } else { step }
    }

    fn ticks(&self) -> Vec<f64> {
        let decades =
            |digits: &[f64]| (-6..9).flat_map(|k| digits.iter().map(move |digit| digit * 10_f64.powi(k))).collect();
        let mut all: Vec<f64> = match self.scale {
            Scale::Log if self.most / self.least > 500.0 => decades(&[1.0]),
            Scale::Log => decades(&[1.0, 2.0, 5.0]),
            Scale::Probit => vec![0.01, 0.1, 1.0, 5.0, 10.0, 20.0, 40.0, 60.0, 80.0, 95.0],
            _ => (0..9).map(|k| ((self.least / self.step()).floor() + f64::from(k)) * self.step()).collect(),
        };
        if self.scale == Scale::Whole && self.step() > 2.0 && !all.contains(&self.least) {
            all.push(self.least);
        }
        let round = |tick: f64| (tick * 1e9).round() / 1e9 + 0.0;
        all.into_iter().map(round).filter(|tick| (round(self.least)..=round(self.most)).contains(tick)).collect()
    }
}

/// Points in one colour.
#[derive(Debug, Clone, PartialEq)]
pub struct ChartSeries {
    name: String,
    colour: Colour,
    points: Vec<[f64; 2]>,
    joined: bool,
    dotted: bool,
}

impl ChartSeries {
    /// A line through `points`. With an empty name it is left out of the legend.
    pub fn line(name: &str, colour: Colour, points: impl IntoIterator<Item = [f64; 2]>) -> Self {
        Self { name: name.into(), colour, points: points.into_iter().collect(), joined: true, dotted: false }
    }

    /// The same line, with a dot at each point.
    pub fn with_dots(self) -> Self {
        Self { dotted: true, ..self }
    }

    /// The dots without the line.
    pub fn dots_only(self) -> Self {
        Self { dotted: true, joined: false, ..self }
    }
}

/// Series over two axes. Those that come first are drawn on top.
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs)]
pub struct Chart {
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<ChartSeries>,
}

impl Chart {
    /// A whole SVG image, which may stand in a file or within HTML.
    pub fn svg(&self, width: f32, height: f32) -> String {
        let mut marks = Svg::default();
        self.draw(&mut marks, [0.0, 0.0], [width, height]);
        let svg = html! {
            svg xmlns="http://www.w3.org/2000/svg" viewBox={ "0 0 " (width) " " (height) } role="img" fill="none"
                aria-label={ (self.y.label) " against " (self.x.label) } font-family="system-ui, sans-serif"
                font-size=(FONT_SIZE) stroke-linecap="round" stroke-linejoin="round" { (PreEscaped(marks.0)) }
        };
        svg.into_string()
    }

    /// Draws the chart, labels and all, within `size` from `corner`.
    pub fn draw(&self, pen: &mut impl Pen, corner: [f32; 2], size: [f32; 2]) {
        let (left, top) = (corner[0] + MARGINS[0], corner[1] + MARGINS[1]);
        let (right, bottom) = (corner[0] + size[0] - MARGINS[2], corner[1] + size[1] - MARGINS[3]);
        let across = |x| left + (right - left) * self.x.share(x);
        let down = |y| bottom + (top - bottom) * self.y.share(y);
        for (tick, x) in self.x.ticks().into_iter().map(|tick| (tick, across(tick).round())) {
            pen.line(&[[x, top], [x, bottom]], GRID, 1.0);
            pen.text([x, bottom + 14.0], TextAnchor::Middle, &tick.to_string(), FAINT_INK);
        }
        for (tick, y) in self.y.ticks().into_iter().map(|tick| (tick, down(tick).round())) {
            pen.line(&[[left, y], [right, y]], GRID, 1.0);
            pen.text([left - 8.0, y], TextAnchor::End, &tick.to_string(), FAINT_INK);
        }
        pen.line(&[[left, top], [left, bottom], [right, bottom]], FAINT_INK, 1.0);
        pen.text([left.midpoint(right), bottom + 34.0], TextAnchor::Middle, &self.x.label, INK);
        pen.text([corner[0] + 4.0, top - 22.0], TextAnchor::Start, &self.y.label, INK);

        let mut legend_right = right;
        for series in self.series.iter().rev() {
            let places: Vec<[f32; 2]> = series.points.iter().map(|&[x, y]| [across(x), down(y)]).collect();
            if series.joined {
                pen.line(&places, series.colour, 2.0);
            }
            if series.dotted {
                places.iter().for_each(|&place| pen.line(&[place], series.colour, 6.0));
            }
            if !series.name.is_empty() {
                let start = legend_right - pen.text_width(&series.name);
                pen.text([start, top - 22.0], TextAnchor::Start, &series.name, INK);
                pen.line(&[[start - 9.0, top - 22.0]], series.colour, 9.0);
                legend_right = start - 26.0;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_cover_the_values() {
        assert_eq!(Axis::around("", [-0.27, 0.29]).ticks(), [-0.3, -0.2, -0.1, 0.0, 0.1, 0.2, 0.3]);
        assert_eq!(Axis::new("", Scale::Whole, 1.0..=3.0).ticks(), [1.0, 2.0, 3.0]);
        assert_eq!(Axis::new("", Scale::Log, 0.1..=100.0).ticks(), [0.1, 1.0, 10.0, 100.0]);
    }

    #[test]
    fn the_probit_scale_spaces_standard_deviations_evenly() {
        let axis = Axis::new("", Scale::Probit, 0.135..=50.0);
        assert!((axis.share(2.275) - 1.0 / 3.0).abs() < 0.01 && (axis.share(15.87) - 2.0 / 3.0).abs() < 0.01);
    }

    #[test]
    fn a_name_stays_text_and_no_value_spoils_the_svg() {
        let series = ChartSeries::line("<b>", INK, [[f64::NAN, 0.0], [1.0, f64::INFINITY]]);
        let (x, y) = (Axis::around("x", []), Axis::new("y", Scale::Log, 1.0..=1.0));
        let svg = Chart { x, y, series: vec![series] }.svg(400.0, 300.0);
        assert!(svg.contains("&lt;b&gt;") && !svg.contains("NaN") && !svg.contains("inf"), "{svg}");
    }
}
