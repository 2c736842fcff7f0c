//! Sends events to brokers, web servers and programs. See `docs/outputs.md`.
//!
//! ```text
//!                      ┌─ admits ──────────────────▶ each output's admit lane ──┐
//! events ─▶ Dispatcher ┤                                                        ├─▶ Transport
//!                      └─ records ─▶ outbox ─▶ each output's record lane ────────┘
//! ```
//!
//! The dispatcher waits for nothing but events, and each output is a task of its own, so a slow disk or receiver holds
//! up neither an admit nor another output.

mod backoff;
mod command;
mod delivery;
mod dispatcher;
mod ending;
mod health;
mod lanes;
mod message;
mod mqtt;
mod outbox_writer;
mod running;
mod transport;
mod trial;
mod webhook;

pub(super) use delivery::AdmitDelivery;
pub(super) use dispatcher::Dispatcher;
pub(super) use running::Outputs;
pub use trial::{OutputTest, TrialError, TrialResult};
