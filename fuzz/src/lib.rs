//! Joins the [`targets`] to libFuzzer. See `docs/fuzzing.md`.

pub mod targets;

use std::fs;
use std::path::Path;

use targets::Target;

/// A target, and a count of how often the parser has accepted what it was given.
pub struct Harness<T> {
    target: T,
    runs: u64,
    accepted: u64,
}

impl<T: Target> Harness<T> {
    /// Sets the target up in a temporary folder, and adds its seeds to its corpus.
    pub fn new(name: &str) -> Self {
        let target = T::new(&tempfile::tempdir().unwrap().keep());
        let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(name);
        fs::create_dir_all(&corpus).unwrap();
        for (number, seed) in target.seeds().iter().enumerate() {
            fs::write(corpus.join(format!("seed-{number}")), seed).unwrap();
        }
        Self { target, runs: 0, accepted: 0 }
    }

    pub fn run(&mut self, input: &[u8]) {
        self.accepted += u64::from(self.target.run(input));
        self.runs += 1;
        if self.runs.is_multiple_of(1000) {
            eprintln!("accepted: {:.1}%", 100.0 * self.accepted as f64 / self.runs as f64);
        }
    }
}

/// Makes a program of one of the [`targets`].
#[macro_export]
macro_rules! fuzz {
    ($target:ident) => {
        thread_local! {
            static HARNESS: std::cell::RefCell<$crate::Harness<$crate::targets::$target>> =
                $crate::Harness::new(env!("CARGO_BIN_NAME")).into();
        }
        libfuzzer_sys::fuzz_target!(init: HARNESS.with(|_| ()), |input: &[u8]| {
            HARNESS.with_borrow_mut(|harness| harness.run(input));
        });
    };
}
