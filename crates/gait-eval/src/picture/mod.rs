//! Pictures for people: charts, and what the pipeline made of a walk.

mod canvas;
mod chart;
mod live;
mod pen;
mod sheets;
mod snapshots;
mod svg;
mod views;

pub use canvas::Canvas;
pub use chart::{Axis, Chart, ChartSeries, Scale};
pub use live::live_png;
pub use pen::{Colour, PALETTE, Pen, TextAnchor};
pub use sheets::{cycle_signal, gev, gev_thumbnail, mask_png, surfaces};
pub use snapshots::{Snapshots, Strip};
