//! Drawing as SVG elements.

use maud::html;

use super::{Colour, Pen, TextAnchor};

pub(super) const FONT_SIZE: f32 = 12.5;

#[derive(Default)]
pub(super) struct Svg(pub String);

fn css([red, green, blue]: Colour) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

impl Pen for Svg {
    fn line(&mut self, points: &[[f32; 2]], colour: Colour, width: f32) {
        let mut places: Vec<String> = points.iter().map(|[x, y]| format!("{x:.1},{y:.1}")).collect();
        places.dedup();
        if !places.is_empty() {
            // The closing step of no length is what makes a single point show.
            self.0 += &html! { path d={ "M" (places.join(" ")) "h0" } stroke=(css(colour)) stroke-width=(width) {} }.0;
        }
    }

    fn text(&mut self, [x, y]: [f32; 2], anchor: TextAnchor, text: &str, colour: Colour) {
        let anchor = match anchor {
            TextAnchor::Start => "start",
            TextAnchor::Middle => "middle",
            TextAnchor::End => "end",
        };
        self.0 +=
            &html! { text x=(x.round()) y=(y.round()) dy=".35em" text-anchor=(anchor) fill=(css(colour)) { (text) } }.0;
    }

    fn text_width(&self, text: &str) -> f32 {
        0.58 * FONT_SIZE * text.chars().count() as f32
    }
}
