//! `gait-lab energy`

use std::path::PathBuf;

use anyhow::Result;
use gait_eval::picture::{Canvas, Pen, TextAnchor};
use gait_lab::sivapalan::{CameraView, Energies, RIG_FILE, side_images};
use gait_shell::output;
use ndarray::{Array2, Array3, Axis, s};

use super::{VideoArgs, write};

const PANEL_PX: usize = 300;

/// Draw the energy images and volumes of one walk's middle cycle
#[derive(clap::Args)]
pub struct Args {
    /// A side view, or a folder with a cameras.toml
    pass: PathBuf,
    /// The PNG file to write
    picture: PathBuf,
    #[command(flatten)]
    input: VideoArgs,
}

pub fn run(args: &Args) -> Result<()> {
    let mut panels: Vec<(String, Array2<f32>)> = Vec::new();
    if args.pass.join(RIG_FILE).exists() {
        let mut cycles =
            Energies::of(&CameraView::read_all(&args.pass, args.input.fps)?).map_err(|fault| fault.at(&args.pass))?;
        let Energies { images, hull, frontal } = cycles.swap_remove(cycles.len() / 2);
        panels.extend((1..).zip(images).map(|(camera, image)| (format!("GEI {camera}"), image)));
        for (name, volume) in [("hull", hull), ("frontal", frontal)] {
            panels
                .extend([(format!("{name}, front"), x_ray(&volume, 2)), (format!("{name}, side"), x_ray(&volume, 1))]);
        }
    } else {
        let mut cycles = side_images(&args.input.pass(&args.pass)?);
        panels.push(("GEI".into(), cycles.swap_remove(cycles.len() / 2)));
    }

    let zoom = |image: &Array2<f32>| PANEL_PX / image.nrows();
    let width = |image: &Array2<f32>| image.ncols() * zoom(image) + 8;
    let (mut canvas, mut left) = (Canvas::new(panels.iter().map(|panel| width(&panel.1)).sum(), PANEL_PX + 24), 4);
    for (name, image) in &panels {
        canvas.text([left as f32, 12.0], TextAnchor::Start, name, [0; 3]);
        canvas.paste([left, 24], &image.slice(s![..;-1, ..]).mapv(|energy| [(255.0 * energy) as u8; 3]), zoom(image));
        left += width(image);
    }
    write(&args.picture, canvas.png())?;
    output::line(format!("Wrote {}", args.picture.display()))
}

/// A volume summed along an axis, with its brightest at one.
fn x_ray(volume: &Array3<f32>, axis: usize) -> Array2<f32> {
    let sums = volume.sum_axis(Axis(axis));
    &sums / sums.fold(f32::MIN_POSITIVE, |most, &sum| most.max(sum))
}
