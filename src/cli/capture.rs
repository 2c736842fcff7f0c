//! `gaitd capture`, which only `gaitd` itself runs.

use anyhow::{Context, Result};

/// Read a Kinect on behalf of the parent process
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Args) -> Result<()> {
    gait_source::kinect::capture().context("the capture process cannot reach its supervisor")
}
