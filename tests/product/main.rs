//! Tests of the product as its users meet it. They share one executable, so that they link once.
#![allow(clippy::unwrap_used)]

#[macro_use]
extern crate test_needs;

mod api;
mod api_guards;
mod bad_recordings;
mod badge;
mod claims;
mod console;
mod crashes;
mod daemon;
mod damage;
mod demo;
mod destructive_configs;
mod doctor;
mod doorway;
mod endurance;
mod enrolment;
mod evaluate;
mod events;
mod everyday;
mod formats;
mod fuzz_seeds;
mod hostile_input;
mod interop;
mod kept_samples;
mod kinect;
mod learning;
mod live_enrolment;
mod measurements;
mod outputs;
mod packaging;
mod real_data;
mod recognition;
mod record;
mod replay;
mod revocations;
mod samples;
mod simulate;
mod site;
mod store_format;
mod subjects;
mod support;
mod walkers;

use support::NEEDS;
