//! The experiments of both papers, on synthetic and simulated data.

mod line;
mod stripes;
mod volumes;

use gait_eval::picture::Chart;
use gait_shell::terminal;

use crate::VideoFault;

/// One experiment.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Experiment {
    /// Cunado: a moving line in black and white noise.
    Noise,
    /// Cunado: a moving line behind a blank column.
    Occlusion,
    /// Cunado: the genetic search's speed against the exhaustive one's.
    Search,
    /// Cunado: ten people in striped trousers.
    Stripes,
    /// Sivapalan: 25 people on a treadmill among six cameras.
    Treadmill,
    /// Sivapalan: 15 people before a Kinect.
    Kinect,
}

/// What an experiment found.
pub struct Reproduction {
    /// What was done, in a sentence.
    pub caption: String,
    /// The headings, and then the rows.
    pub table: Vec<Vec<String>>,
    /// Each with a name for its file.
    pub charts: Vec<(String, Chart)>,
}

impl Experiment {
    /// Runs it, with the paper's number of people unless another is given.
    pub fn run(self, people: Option<usize>) -> Result<Reproduction, VideoFault> {
        match self {
            Self::Noise => Ok(line::noise()),
            Self::Occlusion => Ok(line::occlusion()),
            Self::Search => Ok(line::search()),
            Self::Stripes => stripes::run(people.unwrap_or(10)),
            Self::Treadmill => volumes::treadmill(people.unwrap_or(25)),
            Self::Kinect => volumes::kinect(people.unwrap_or(15)),
        }
    }
}

fn headings(names: &[&str]) -> Vec<Vec<String>> {
    vec![names.iter().map(ToString::to_string).collect()]
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// Does `work` for each person, numbered from zero, on all cores and under a progress bar.
fn for_each_person<T: Send>(
    people: usize,
    work: impl Fn(usize) -> Result<T, VideoFault> + Sync,
) -> Result<Vec<T>, VideoFault> {
    use rayon::prelude::*;
    let bar = terminal::progress("Simulating", Some(people), "people");
    (0..people).into_par_iter().with_max_len(1).map(&work).inspect(|_| bar.inc(1)).collect()
}
