//! `gait-lab fit`

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{ValueEnum, value_parser};
use gait_core::gait::legs;
use gait_eval::picture::{Axis, Canvas, Chart, ChartSeries, Colour, PALETTE, Pen};
use gait_lab::cunado::{CycleFit, FitSettings, Search};
use gait_lab::leg::{LegPose, TimedLeg};
use gait_lab::pass::{PassFrame, WINDOW};
use gait_lab::plane::Plane;
use gait_lab::{LegOutline, Pass};
use gait_shell::output;
use gait_shell::table::Table;
use ndarray::Array2;
use serde::Serialize;

use super::{VideoArgs, write};

/// The fitted leg, and the other.
const COLOURS: [Colour; 2] = [[255, 140, 0], [0, 200, 255]];
const SHEET_VIEWS: usize = 8;

/// Fit the leg model to one walk seen from the side
#[derive(clap::Args)]
pub struct Args {
    /// A video, or a folder of images or silhouettes
    pass: PathBuf,
    /// Draw the model over the frames, and its angles, in this folder
    #[arg(long, value_name = "DIR")]
    pictures: Option<PathBuf>,
    /// Which model to fit
    #[arg(long, default_value = "outline")]
    model: ModelKind,
    /// How the line is sought [default: genetic]
    #[arg(long)]
    search: Option<Search>,
    /// The line's harmonics [default: 3]
    #[arg(long, value_parser = value_parser!(u8).range(1..=5))]
    harmonics: Option<u8>,
    /// Decides the genetic search [default: 0]
    #[arg(long)]
    seed: Option<u64>,
    /// Print one JSON object, with the joints in every frame
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: VideoArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum ModelKind {
    /// Two whole legs, fitted to the silhouettes of the whole pass
    Outline,
    /// The paper's line, fitted to the Canny edges of one cycle; best with a stripe on the trousers
    Line,
}

/// A view, and the legs that the model puts in it.
type Posed<'a> = (&'a PassFrame, Vec<LegPose>);

#[derive(Serialize)]
struct FitReport {
    direction: &'static str,
    cycle_s: f32,
    heel_strike_s: f32,
    /// The share of the drawn legs that lies on the silhouette.
    on_silhouette: f32,
    /// The mean, then each harmonic's cosine and sine, from heel strike.
    thigh_rad: Vec<f32>,
    knee_rad: Vec<f32>,
    magnitude: Vec<f32>,
    phase_weighted: Vec<f32>,
    frames: Vec<FrameReport>,
}

#[derive(Serialize)]
struct FrameReport {
    number: usize,
    time_s: f32,
    thigh_deg: f32,
    shin_deg: f32,
    /// The column and row of the hip, knee and ankle.
    joints_px: [[f32; 2]; 3],
}

pub fn run(args: &Args) -> Result<()> {
    if matches!(args.model, ModelKind::Outline)
        && (args.search.is_some() || args.harmonics.is_some() || args.seed.is_some())
    {
        return Err(gait_shell::usage(anyhow::anyhow!(
            "--search, --harmonics and --seed are for the paper's model; add --model line"
        )));
    }
    let usual = FitSettings::default();
    let harmonics = args.harmonics.map_or(usual.harmonics, usize::from);
    let settings =
        FitSettings { search: args.search.unwrap_or(usual.search), harmonics, seed: args.seed.unwrap_or(usual.seed) };
    let pass = args.input.pass(&args.pass)?;
    let (leg, posed): (TimedLeg, Vec<Posed>) = match args.model {
        ModelKind::Outline => {
            let outline = LegOutline::of(&pass);
            (outline.leg(), pass.views.iter().map(|view| (view, outline.poses(view.time_s).into())).collect())
        }
        ModelKind::Line => {
            let fit = CycleFit::of(&pass, settings);
            let views = pass.views.iter().filter(|view| fit.seen_s.contains(&view.time_s));
            (fit.leg, views.map(|view| (view, vec![fit.pose(view.time_s)])).collect())
        }
    };
    let report = FitReport::new(&pass, &leg, &posed, harmonics);
    if let Some(folder) = &args.pictures {
        draw(folder, &posed, &report)?;
    }
    if args.json { output::json(&report) } else { output::line(report.table()) }
}

impl FitReport {
    fn new(pass: &Pass, leg: &TimedLeg, posed: &[Posed], harmonics: usize) -> Self {
        let frames = posed.iter().map(|(view, poses)| {
            let (thigh_rad, shin_rad) = leg.angles_rad(view.time_s);
            let joints_px = poses[0].joints().map(|[x, y]| view.in_video(x, y));
            FrameReport {
                number: view.number,
                time_s: view.time_s,
                thigh_deg: thigh_rad.to_degrees(),
                shin_deg: shin_rad.to_degrees(),
                joints_px,
            }
        });
        let covers = posed.iter().flat_map(|(view, poses)| poses.iter().map(|pose| pose.share_on(view)));
        Self {
            direction: if pass.rightward { "right" } else { "left" },
            cycle_s: leg.period_s,
            heel_strike_s: leg.strike_s,
            on_silhouette: covers.clone().sum::<f32>() / covers.count() as f32,
            thigh_rad: leg.angles.thigh.0.as_slice().into(),
            knee_rad: leg.angles.knee.0.as_slice().into(),
            magnitude: leg.signature(legs::Signature::Magnitude, harmonics).concat(),
            phase_weighted: leg.signature(legs::Signature::PhaseWeighted, harmonics).concat(),
            frames: frames.collect(),
        }
    }

    fn table(&self) -> Table {
        let list = |values: &[f32]| values.iter().map(|value| format!("{value:.3}")).collect::<Vec<_>>().join(" ");
        let swing = |angle: fn(&FrameReport) -> f32| {
            let angles = || self.frames.iter().map(angle);
            format!("{:.0}° to {:.0}°", angles().fold(f32::MAX, f32::min), angles().fold(f32::MIN, f32::max))
        };
        let mut table = Table::default();
        table.row(["walks", &format!("{}, fitted in {} frames", self.direction, self.frames.len())]);
        table.row(["cycle", &format!("{:.2} s, with a heel strike at {:.2} s", self.cycle_s, self.heel_strike_s)]);
        table.row(["thigh", &swing(|frame| frame.thigh_deg)]).row(["shin", &swing(|frame| frame.shin_deg)]);
        table.row(["on the silhouette", &format!("{:.0}% of the model", 100.0 * self.on_silhouette)]);
        table.row(["magnitude", &list(&self.magnitude)]).row(["phase-weighted", &list(&self.phase_weighted)]);
        table
    }
}

fn draw(folder: &Path, posed: &[Posed], report: &FitReport) -> Result<()> {
    let grey = |plane: &Plane| {
        Array2::from_shape_fn((plane.height, plane.width), |(y, x)| [plane.values[y * plane.width + x] as u8; 3])
    };
    let legs = |canvas: &mut Canvas, poses: &[LegPose], place: &dyn Fn([f32; 2]) -> [f32; 2]| {
        poses.iter().zip(COLOURS).rev().for_each(|(pose, colour)| canvas.line(&pose.joints().map(place), colour, 2.5));
    };
    for (view, poses) in posed {
        let zoom = 480_usize.div_ceil(view.frame.height);
        let mut canvas = Canvas::new(view.frame.width * zoom, view.frame.height * zoom);
        canvas.paste([0, 0], &grey(&view.frame), zoom);
        legs(&mut canvas, poses, &|[x, y]| {
            <[f32; 2]>::from(view.in_frame(x, y)).map(|value| (value + 0.5) * zoom as f32)
        });
        write(&folder.join(format!("frames/{:04}.png", view.number)), canvas.png())?;
    }

    let (width, height) = (WINDOW.0 * SHEET_VIEWS, WINDOW.1);
    let mut sheet = Canvas::new(width, height + 300);
    for place in 0..SHEET_VIEWS {
        let (view, poses) = &posed[place * (posed.len() - 1) / (SHEET_VIEWS - 1)];
        sheet.paste([place * WINDOW.0, 0], &grey(&view.brightness()), 1);
        legs(&mut sheet, poses, &|[x, y]| [x + (place * WINDOW.0) as f32, y]);
    }
    let frames = &report.frames;
    let curve = |name, colour, angle: fn(&FrameReport) -> f32| {
        ChartSeries::line(name, colour, frames.iter().map(|frame| [frame.time_s.into(), angle(frame).into()]))
    };
    let chart = Chart {
        x: Axis::around("seconds", frames.iter().map(|frame| frame.time_s.into())),
        y: Axis::around(
            "degrees forward of the vertical",
            frames.iter().flat_map(|frame| [frame.thigh_deg.into(), frame.shin_deg.into()]),
        ),
        series: vec![
            curve("thigh", PALETTE[1], |frame| frame.thigh_deg),
            curve("shin", PALETTE[2], |frame| frame.shin_deg),
        ],
    };
    chart.draw(&mut sheet, [0.0, height as f32], [width as f32, 300.0]);
    write(&folder.join("fit.png"), sheet.png())
}
