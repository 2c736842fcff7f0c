//! `gaitd record`

mod folder;
mod passages;
mod screen;
mod take;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};
use folder::WalkFolder;
use gait_core::{Frame, Label};
use gait_source::kinect::Fault;
use gaitd::daemon::{Tap, Tapped};
use passages::Passages;
use take::Take;

use super::door::Door;
use super::signals::stop_requested;
use super::{output, terminal, usage};

/// A sensor that gives nothing for this long from the start is not there.
const FIRST_FRAME_WITHIN: Duration = Duration::from_secs(5);

/// Record the sensor's depth, losslessly, until a limit or Ctrl-C
///
/// It works beside a running daemon, which keeps the door going meanwhile. A recording is as sensitive as a video of
/// the people in it.
#[derive(clap::Args)]
pub struct Args {
    /// The .mcap file to make or, with --passages, the folder to add files to
    output: PathBuf,
    #[command(flatten)]
    door: Door,
    /// Keep only the walks that could enrol one person, one file each
    #[arg(long)]
    passages: bool,
    /// Who that is, if they are enrolled already [default: the subject whose entry lists the folder, or its name]
    #[arg(long, value_name = "ID", requires = "passages")]
    subject: Option<Label>,
    /// Stop after this many passages have been kept
    #[arg(long, value_name = "N", requires = "passages", value_parser = clap::value_parser!(u32).range(1..))]
    count: Option<u32>,
    /// Stop after this long
    #[arg(long, value_parser = positive)]
    seconds: Option<f64>,
    /// Stop once this much has been written
    #[arg(long, value_name = "MB", default_value_t = 2000.0, value_parser = positive)]
    max_mb: f64,
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&number: &f64| number > 0.0 && number.is_finite()).ok_or("give a number above zero")
}

/// Where the frames go.
trait Recorder {
    fn write(&mut self, frame: &Arc<Frame>) -> Result<()>;
    /// The stream has broken, or has started again.
    fn interrupt(&mut self) -> Result<()>;
    fn bytes(&self) -> u64;
    fn is_complete(&self) -> bool;
    /// Closes the files, and says what was written.
    fn finish(&mut self) -> Result<String>;
}

pub fn run(args: &Args) -> Result<()> {
    let (config, path) = (args.door.config()?, &args.output);
    if !args.passages && path.symlink_metadata().is_ok() {
        return Err(usage(anyhow!(
            "{}: already exists, and is never overwritten; choose another name",
            path.display()
        )));
    }
    if !args.passages && path.extension().is_none_or(|extension| extension != "mcap") {
        return Err(usage(anyhow!("{}: end the name in .mcap, or add --passages to fill a folder", path.display())));
    }
    // Raw depth is for its owner and their group, which the service is in.
    rustix::process::umask(rustix::fs::Mode::RWXO);
    let stop = stop_requested()?;
    let mut recorder: Box<dyn Recorder> = if args.passages {
        let folder = WalkFolder::open(path, &config.for_store(), args.subject.as_ref())?;
        Box::new(Passages::new(folder, &config, args.count))
    } else {
        Box::new(Whole { path: path.clone(), take: None })
    };
    let mut tap = Tap::open(&config)?;
    let outcome = record(args, &mut tap, recorder.as_mut(), &stop);
    // Whatever went wrong, what was recorded is kept.
    let summary = recorder.finish();
    outcome.and(summary).and_then(output::line)
}

fn record(args: &Args, tap: &mut Tap, recorder: &mut dyn Recorder, stop: &AtomicBool) -> Result<()> {
    let bar = terminal::progress("Recording", None, "frames; Ctrl-C stops");
    let (opened, mut first_frame, mut fault) = (Instant::now(), None::<Instant>, None::<Fault>);
    let is_late = |first: Instant| args.seconds.is_some_and(|seconds| first.elapsed().as_secs_f64() >= seconds);
    while !(stop.load(Ordering::Relaxed) || recorder.is_complete() || first_frame.is_some_and(is_late)) {
        match tap.read()? {
            Tapped::Frame(frame) => {
                if first_frame.is_none() {
                    tracing::info!("recording to {}", args.output.display());
                }
                (first_frame, fault) = (first_frame.or(Some(Instant::now())), None);
                recorder.write(&frame)?;
                bar.inc(1);
            }
            Tapped::Lost(lost) if first_frame.is_none() && opened.elapsed() > FIRST_FRAME_WITHIN => {
                bail!("{lost}; `gaitd doctor` may tell why")
            }
            Tapped::Lost(lost) if fault.is_none() => {
                tracing::warn!("{lost}; waiting for frames");
                fault = Some(lost);
                recorder.interrupt()?;
            }
            Tapped::Missed(frames) => {
                tracing::warn!("missed {frames} frames, because the disk or processor is too slow");
            }
            Tapped::Lost(_) | Tapped::Idle => {}
            Tapped::End => break,
        }
        if recorder.bytes() as f64 >= args.max_mb * 1e6 {
            tracing::warn!("stopped at the limit of {} MB; --max-mb raises it", args.max_mb);
            break;
        }
    }
    ensure!(first_frame.is_some(), "no frame came, so nothing was recorded");
    Ok(())
}

/// Everything, in one file.
struct Whole {
    path: PathBuf,
    take: Option<Take>,
}

impl Recorder for Whole {
    fn write(&mut self, frame: &Arc<Frame>) -> Result<()> {
        match &mut self.take {
            Some(take) => take.write(frame),
            None => self.take.insert(Take::start(&self.path, frame)?).write(frame),
        }
    }

    fn interrupt(&mut self) -> Result<()> {
        Ok(())
    }

    fn bytes(&self) -> u64 {
        self.take.as_ref().map_or(0, Take::bytes)
    }

    fn is_complete(&self) -> bool {
        false
    }

    fn finish(&mut self) -> Result<String> {
        let frames = self.take.as_mut().map_or(Ok(0), Take::finish)?;
        Ok(format!("Wrote {frames} frames ({:.1} MB) to {}", self.bytes() as f64 / 1e6, self.path.display()))
    }
}
