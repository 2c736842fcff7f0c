//! Pictures for people: charts, and what the pipeline made of a walk.

mod canvas;
mod chart;
mod pen;
mod svg;

pub use canvas::Canvas;
pub use chart::{Axis, Chart, Scale, Series};
pub use pen::{Anchor, Colour, PALETTE, Pen};
