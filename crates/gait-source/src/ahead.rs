//! Decodes or encodes frames on other threads, while the caller gets on with those before or after.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver};

/// Enough to keep some cores busy while the pipeline looks at a walk, which takes as long as a dozen frames.
const MAX_JOBS: usize = 16;
/// No job is added while those waiting hold this much.
const MAX_BYTES: usize = 10 << 20;

enum Decoded<T> {
    Ready(T),
    Pending(Receiver<T>),
}

/// Jobs whose outcomes are taken in the order in which they were started.
pub(crate) struct Ahead<T> {
    /// Each with the bytes that it holds.
    jobs: VecDeque<(Decoded<T>, usize)>,
    pub in_parallel: bool,
}

impl<T: Send + 'static> Ahead<T> {
    pub fn new() -> Self {
        // On one of rayon's threads the caller is already running recordings side by side, and must not wait for another.
        let in_parallel = rayon::current_thread_index().is_none() && rayon::current_num_threads() > 1;
        Self { jobs: VecDeque::new(), in_parallel }
    }

    /// One job at a time, on the caller's thread.
    pub fn in_step() -> Self {
        Self { jobs: VecDeque::new(), in_parallel: false }
    }

    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    pub fn has_room(&self) -> bool {
        let held = || self.jobs.iter().map(|(_, bytes)| bytes).sum::<usize>();
        self.is_empty() || (self.in_parallel && self.jobs.len() < MAX_JOBS && held() < MAX_BYTES)
    }

    /// Starts a job that holds about this many bytes.
    pub fn start(&mut self, bytes: usize, job: impl FnOnce() -> T + Send + 'static) {
        if !self.in_parallel {
            return self.add(bytes, job());
        }
        let (sender, receiver) = mpsc::sync_channel(1);
        // The caller may have gone meanwhile.
        rayon::spawn_fifo(move || drop(sender.send(job())));
        self.jobs.push_back((Decoded::Pending(receiver), bytes));
    }

    /// Puts in its turn an outcome that needed no work.
    pub fn add(&mut self, bytes: usize, outcome: T) {
        self.jobs.push_back((Decoded::Ready(outcome), bytes));
    }

    /// Waits for the oldest job, if there is one.
    pub fn take(&mut self) -> Option<T> {
        Some(match self.jobs.pop_front()?.0 {
            Decoded::Ready(outcome) => outcome,
            Decoded::Pending(receiver) => receiver.recv().expect("a job that panics ends the process"),
        })
    }
}
