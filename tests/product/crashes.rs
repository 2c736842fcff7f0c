//! Whenever a change is cut short, the gallery is the old one or the new one, and opens.

use std::collections::BTreeMap;
use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng};

use crate::support::gallery::{EMPTY_ROOM, PEOPLE};
use crate::support::{Run, Sandbox};

const CHANGES: [&str; 4] = ["enroll", "subject erase ada-example --yes", "reload", "key rotate"];

/// A site with Ada and Bob stored, to which each trial returns. Its next config adds a walk of Ada's, retires Bob
/// and enrols Cyd.
struct Trial {
    site: Sandbox,
    state: BTreeMap<std::path::PathBuf, Vec<u8>>,
    old: Vec<String>,
}

impl Trial {
    fn new() -> Self {
        let site = Sandbox::with_people(&PEOPLE);
        site.list(EMPTY_ROOM, &PEOPLE[..2]);
        site.admin("enroll").succeeds();
        Self { state: site.state(), old: site.gallery(), site }
    }

    fn reset(&self) {
        fs::remove_dir_all(self.site.path("state")).unwrap();
        self.state.iter().for_each(|(path, bytes)| self.site.write(path, bytes));
        self.site.list(EMPTY_ROOM, &PEOPLE[..2]);
    }

    fn change_config(&self) {
        self.site.save_walk("more.mcap", PEOPLE[0], 3);
        let ada = format!("[[subject]]\nid = '{0}'\nrecordings = ['{0}/*', 'more.mcap']\n", PEOPLE[0]);
        self.site.list(&format!("{EMPTY_ROOM}{ada}"), &PEOPLE[2..]);
    }

    /// Starts a change, and kills whichever process is making it once that is due or the change is done. `is_due`
    /// is given the time since the start and since the first write, and these are also the result.
    fn run(&self, change: &str, is_due: impl Fn(Duration, Option<Duration>) -> bool) -> (Duration, Duration) {
        self.reset();
        let daemon = (change == "reload").then(|| self.site.daemon(None));
        self.change_config();
        let mut command = self.site.command(change.split(' ').chain(["--config", "gaitd.toml"]));
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let (started, mut writing) = (Instant::now(), None::<Instant>);
        while child.try_wait().unwrap().is_none() && !is_due(started.elapsed(), writing.map(|since| since.elapsed())) {
            if self.site.path("state/store.db-wal").metadata().is_ok_and(|log| log.len() > 0) {
                writing.get_or_insert_with(Instant::now);
            }
            std::thread::sleep(Duration::from_micros(100));
        }
        let times = (started.elapsed(), writing.map_or(Duration::ZERO, |since| since.elapsed()));
        drop(daemon);
        let _ = child.kill();
        child.wait().unwrap();
        times
    }

    /// The gallery, once the store has been found sound both as it was left and after a further change.
    fn gallery(&self) -> Vec<String> {
        let gallery = self.site.gallery();
        self.site.admin("subject disable bob-example").succeeds();
        self.site.admin("check").succeeds();
        gallery
    }
}

fn kill_at_random(times: usize) {
    let (trial, mut rng) = (Trial::new(), rand_chacha::ChaCha8Rng::seed_from_u64(5));
    for change in CHANGES {
        let (whole, writing) = trial.run(change, |_, _| false);
        let new = trial.gallery();
        assert_eq!(new == trial.old, change == "key rotate", "{change}");
        let mut kept_old = 0;
        for round in 0..times / CHANGES.len() {
            // Writing is a small part of the whole, so every other kill is aimed at it.
            let share = rng.random::<f64>().powi(1 + round as i32 % 2);
            match round % 2 {
                0 => trial.run(change, |elapsed, _| elapsed > whole.mul_f64(share)),
                _ => trial.run(change, |_, written_for| written_for >= Some(writing.mul_f64(share))),
            };
            let found = trial.gallery();
            assert!(found == trial.old || found == new, "{change}, round {round}: {found:?}");
            kept_old += usize::from(found == trial.old);
        }
        eprintln!("{change}: {kept_old} of {} kills left the gallery as it was", times / CHANGES.len());
    }
}

#[test]
fn a_few_kills() {
    kill_at_random(12);
}

#[test]
#[ignore = "takes a minute or two"]
fn kills_by_the_hundred() {
    kill_at_random(280);
}

#[test]
fn a_disk_that_fills_at_any_point() {
    let trial = Trial::new();
    for change in CHANGES.into_iter().filter(|&change| change != "reload") {
        trial.run(change, |_, _| false);
        let (new, mut failures) = (trial.gallery(), 0);
        for blocks in [0, 80, 300, 1000] {
            trial.reset();
            trial.change_config();
            // Past this size every write fails, as on a full disk, and no privilege is needed.
            let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {change} --config gaitd.toml");
            let mut shell = Command::new("sh");
            let run =
                Run::of(shell.args(["-c", &script, env!("CARGO_BIN_EXE_gaitd")]).current_dir(trial.site.path("")));
            let found = trial.gallery();
            assert!(
                found == new || (found == trial.old && run.status == Some(1)),
                "{change} {blocks}: {found:?} {run:?}"
            );
            failures += usize::from(run.status == Some(1));
        }
        assert!(failures > 0, "{change} never met the limit");
    }
}
