//! Keeping track of how each output is doing, for the status and the log.

use std::fmt::{self, Display};
use std::sync::{Mutex, MutexGuard};
use std::time::Instant;

use super::message::Failure;
use crate::config::outputs::Output;
use crate::daemon::health::{OutputState, OutputStatus};
use crate::daemon::{Throttle, lock};

/// Where an output's tasks report.
pub struct OutputHealth(Mutex<Ledger>);

#[derive(Default)]
struct Ledger {
    status: OutputStatus,
    /// Kept apart, so that a connection that is sound does not hide deliveries that are refused.
    connection: Option<Failure>,
    delivery: Option<Failure>,
    /// Whether the receiver has asked for nothing more.
    is_gone: bool,
    changes: Throttle,
    losses: Throttle,
}

impl OutputHealth {
    /// The counts carry on from `before`, which is how the output did under its old settings.
    pub fn new(output: &Output, live: bool, before: &OutputStatus) -> Self {
        let state = if live { OutputState::Untried } else { OutputState::Off };
        let status =
            OutputStatus { name: output.name().into(), kind: output.kind().into(), state, fault: None, ..*before };
        Self(Mutex::new(Ledger { status, ..Ledger::default() }))
    }

    pub fn status(&self) -> OutputStatus {
        self.ledger().status.clone()
    }

    pub fn is_gone(&self) -> bool {
        self.ledger().is_gone
    }

    /// Notes whether the output could deliver at all, and says whether it has just come back.
    pub fn connected(&self, outcome: Result<(), Failure>) -> bool {
        let mut ledger = self.ledger();
        let was_down = std::mem::replace(&mut ledger.connection, outcome.err()).is_some();
        let is_back = was_down && ledger.connection.is_none();
        ledger.delivery.take_if(|_| is_back);
        ledger.review();
        is_back
    }

    pub fn attempted(&self, outcome: Result<(), Failure>) {
        let mut ledger = self.ledger();
        ledger.status.delivered += u64::from(outcome.is_ok());
        ledger.is_gone |= matches!(outcome, Err(Failure::Gone(_)));
        ledger.delivery = outcome.err();
        ledger.review();
    }

    pub fn admitted(&self, outcome: Result<(), Failure>) {
        if let Err(failure) = &outcome {
            let mut ledger = self.ledger();
            ledger.status.missed_admits += 1;
            ledger.log_loss(format_args!("missed an admit: {failure}"));
        }
        if outcome != Err(Failure::Withdrawn) {
            self.attempted(outcome);
        }
    }

    pub fn lose(&self, records: u64, why: impl Display) {
        if records > 0 {
            let mut ledger = self.ledger();
            ledger.status.lost += records;
            ledger.log_loss(format_args!("lost {records} of its records: {why}"));
        }
    }

    pub fn set_pending(&self, records: u64) {
        self.ledger().status.pending = records;
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        lock(&self.0)
    }
}

impl Ledger {
    /// Logs a fault when it begins and when it ends, not at each attempt.
    fn review(&mut self) {
        let fault = self.connection.as_ref().or(self.delivery.as_ref()).map(ToString::to_string);
        if fault != self.status.fault
            && let Some(remark) = self.changes.allow(Instant::now())
        {
            match &fault {
                Some(fault) => tracing::warn!("output \"{}\" is failing: {fault}{remark}", self.status.name),
                None => tracing::info!("output \"{}\" works again{remark}", self.status.name),
            }
        }
        self.status.state = if fault.is_some() { OutputState::Failing } else { OutputState::Working };
        self.status.fault = fault;
    }

    fn log_loss(&mut self, what: fmt::Arguments<'_>) {
        if let Some(remark) = self.losses.allow(Instant::now()) {
            tracing::error!("output \"{}\" {what}{remark}", self.status.name);
        }
    }
}
