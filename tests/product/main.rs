//! Tests of the product as its users meet it. They share one executable, so that they link once.
#![allow(clippy::unwrap_used)]

mod bad_recordings;
mod formats;
mod interop;
mod real_data;
mod simulate;
mod support;
