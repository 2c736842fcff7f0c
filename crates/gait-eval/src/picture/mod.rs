//! Pictures for people: charts, and what the pipeline made of a walk.

mod canvas;
mod chart;
mod film;
mod live;
mod pen;
mod sheets;
mod svg;
mod views;

pub use canvas::Canvas;
pub use chart::{Axis, Chart, Scale, Series};
pub use film::{Film, Strip};
pub use live::live_png;
pub use pen::{Anchor, Colour, PALETTE, Pen};
pub use sheets::{cycle_signal, gev, gev_thumbnail, mask_png, surfaces};
