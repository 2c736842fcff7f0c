//! Tests of the product as its users meet it. They share one executable, so that they link once.
#![allow(clippy::unwrap_used)]

mod bad_recordings;
mod daemon;
mod doctor;
mod endurance;
mod formats;
mod interop;
mod kinect;
mod measurements;
mod packaging;
mod real_data;
mod record;
mod simulate;
mod support;
