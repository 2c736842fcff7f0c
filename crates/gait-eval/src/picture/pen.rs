//! The few marks that every picture is made of.

/// Red, green and blue.
pub type Colour = [u8; 3];

/// Colours for series, which people with any common colour blindness can tell apart (Okabe and Ito).
pub const PALETTE: [Colour; 6] =
    [[0, 114, 178], [213, 94, 0], [0, 158, 115], [204, 121, 167], [230, 159, 0], [86, 180, 233]];
pub(super) const INK: Colour = [28, 33, 40];
pub(super) const FAINT_INK: Colour = [95, 105, 118];
pub(super) const GRID: Colour = [226, 230, 235];
pub(super) const PAPER: Colour = [255; 3];

/// Which part of a text lies at its position.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum TextAnchor {
    Start,
    Middle,
    End,
}

/// Something to draw on, in pixels from its top left corner.
pub trait Pen {
    /// Joins `points` by straight lines with round ends, so that a single point makes a dot.
    fn line(&mut self, points: &[[f32; 2]], colour: Colour, width: f32);

    /// Writes one line of text, whose middle is at the height of `at`.
    fn text(&mut self, at: [f32; 2], anchor: TextAnchor, text: &str, colour: Colour);

    /// How wide `text` will be, or a little more.
    fn text_width(&self, text: &str) -> f32;
}
