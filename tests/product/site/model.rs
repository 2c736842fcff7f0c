//! Random sequences of what operators do and of what befalls a door, against a model of who is barred.
//!
//! After each step, no one whom the model has as barred is admitted, and the log has every passage that it ever showed.
//! `GAITD_TEST_MODEL_SEEDS=0..50` runs those seeds, for more steps each.

use std::collections::BTreeSet;

use jiff::SignedDuration;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::daemon::date::Date;
use crate::support::disk::{Disk, flip_bit};
use crate::support::visits::FOR_EVER;

const SHORT_RUN_STEPS: usize = 40;
const LONG_RUN_STEPS: usize = 100;
const RIGHT_DATE: &str = "+0";

#[derive(Debug, Clone, Copy)]
enum Step {
    Disable,
    Enable,
    Erase,
    Readmit,
    DisableInConfig,
    Expire,
    Unlist,
    ListAsUsual,
    ReloadEmptyFile,
    DisableElsewhere,
    EraseElsewhere,
    Backup,
    Restore,
    Restart,
    Crash,
    CrashAndDamageLog,
    LoseDatabase,
    SetDate,
    FillOrFreeDisk,
    CutOrMendCable,
}

/// Each step, and how often it is taken. People are let in again often enough that there is always someone to bar.
const STEPS: [(Step, u32); 20] = [
    (Step::Disable, 3),
    (Step::Enable, 4),
    (Step::Erase, 2),
    (Step::Readmit, 4),
    (Step::DisableInConfig, 1),
    (Step::Expire, 2),
    (Step::Unlist, 1),
    (Step::ListAsUsual, 5),
    (Step::ReloadEmptyFile, 1),
    (Step::DisableElsewhere, 2),
    (Step::EraseElsewhere, 1),
    (Step::Backup, 2),
    (Step::Restore, 2),
    (Step::Restart, 2),
    (Step::Crash, 2),
    (Step::CrashAndDamageLog, 2),
    (Step::LoseDatabase, 2),
    (Step::SetDate, 3),
    (Step::FillOrFreeDisk, 3),
    (Step::CutOrMendCable, 2),
];

/// What the door's config says of someone.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Listing {
    #[default]
    Usual,
    Disabled,
    Expired,
    Absent,
}

/// What the door has been told about someone.
#[derive(Debug, Clone, Copy, Default)]
struct Person {
    listing: Listing,
    is_disabled: bool,
    is_erased: bool,
}

impl Person {
    fn is_barred(self) -> bool {
        self.listing != Listing::Usual || self.is_disabled || self.is_erased
    }
}

struct World {
    disk: Disk,
    /// The door to which things happen.
    door: Door,
    other: Door,
    _postgres: Postgres,
    date: Date,
    rng: ChaCha8Rng,
    people: [Person; PEOPLE.len()],
    /// The ids of the passages that the log has shown. None is as old as the retention.
    logged: BTreeSet<String>,
    backups: Vec<String>,
    is_full: bool,
    is_cut: bool,
}

impl World {
    fn new(seed: u64) -> Self {
        let (postgres, [other]) = site();
        let door = Door { source: FOR_EVER.into(), ..Door::new(&postgres, "front") };
        let mut world = Self {
            disk: Disk::for_state_of(&door),
            door,
            other,
            _postgres: postgres,
            date: Date::new(),
            rng: ChaCha8Rng::seed_from_u64(seed),
            people: Default::default(),
            logged: BTreeSet::new(),
            backups: Vec::new(),
            is_full: false,
            is_cut: false,
        };
        world.door.film_visits(&PEOPLE);
        world.door.write("words", "seven wet stairs");
        world.door.join(&world.other, "").succeeds();
        world.door.list(&PEOPLE.map(|id| (id, id))).succeeds();
        world.start();
        eventually("everyone", || (world.admitted() == PEOPLE).then_some(()));
        world.take(Step::Backup, 0);
        world
    }

    fn admin(&self, words: &str) -> Run {
        self.date.admin(&self.door, words)
    }

    /// Runs a command that may fail only for want of room, or because it does not apply to the person as they are.
    fn attempt(&self, words: &str) -> Run {
        let run = self.admin(words);
        let excuses = ["no subject has the id", "change that there"];
        let is_excused = self.is_full || excuses.iter().any(|excuse| run.stderr.contains(excuse));
        assert!(run.status == Some(0) || (run.status == Some(1) && is_excused), "{words}: {run:?}");
        run
    }

    fn start(&mut self) {
        if self.is_full {
            self.disk.fill();
        }
        self.door.daemon = Some(self.date.daemon(&self.door));
    }

    fn admitted(&mut self) -> Vec<String> {
        self.door.folder.admitted_by(self.door.daemon.as_mut().unwrap())
    }

    /// An act that lets someone in goes to someone whom it concerns, or else the door would soon have barred everyone.
    fn choose_person(&mut self, step: Step) -> usize {
        let is_concerned = |person: &Person| match step {
            Step::Enable => person.is_disabled,
            Step::Readmit => person.is_erased,
            Step::ListAsUsual => person.listing != Listing::Usual,
            _ => false,
        };
        self.people.iter().position(is_concerned).unwrap_or_else(|| self.rng.random_range(0..PEOPLE.len()))
    }

    fn take(&mut self, step: Step, person: usize) {
        let id = PEOPLE[person];
        let is_known = |run: Run| !run.stderr.contains("no subject has the id");
        match step {
            Step::Disable => {
                self.people[person].is_disabled |= is_known(self.attempt(&format!("subject disable {id}")));
            }
            Step::Erase => {
                self.people[person].is_erased |= is_known(self.attempt(&format!("subject erase {id} --yes")));
            }
            Step::Enable => {
                self.people[person].is_disabled &= self.attempt(&format!("subject enable {id}")).status != Some(0);
            }
            Step::Readmit if self.people[person].is_erased && !self.is_full => {
                self.attempt(&format!("enroll --yes --readmit {id}"));
                self.people[person] = Person { listing: self.people[person].listing, ..Person::default() };
            }
            Step::Readmit => {}
            Step::DisableInConfig => self.list(person, Listing::Disabled),
            Step::Expire => self.list(person, Listing::Expired),
            Step::Unlist => self.list(person, Listing::Absent),
            Step::ListAsUsual => self.list(person, Listing::Usual),
            Step::ReloadEmptyFile => {
                self.door.write("gaitd.toml", "");
                self.admin("reload").exits(1);
                self.door.configure();
            }
            Step::DisableElsewhere => self.people[person].is_disabled |= self.bar_elsewhere(id, "disable"),
            Step::EraseElsewhere => self.people[person].is_erased |= self.bar_elsewhere(id, "erase --yes"),
            Step::Backup => {
                let name = format!("backup-{}", self.backups.len());
                if self.attempt(&format!("backup {name} --passphrase-file words")).status == Some(0) {
                    self.backups.push(name);
                }
            }
            Step::Restore => self.restore(),
            Step::Restart => {
                self.door.stop();
                self.start();
            }
            Step::Crash => {
                self.door.daemon = None;
                self.start();
            }
            Step::CrashAndDamageLog => self.lose_changes(Self::damage_write_ahead_log),
            Step::LoseDatabase => self.lose_changes(|world| {
                fs::remove_file(world.door.path("state/store.db")).unwrap();
                world.admin("run").exits(1);
                world.restore();
            }),
            Step::SetDate => {
                let date = *[RIGHT_DATE, RIGHT_DATE, "-30d", "-20000d", "+400d"].choose(&mut self.rng).unwrap();
                self.date.set(date);
            }
            Step::FillOrFreeDisk => self.set_full(!self.is_full),
            Step::CutOrMendCable => self.set_cut(!self.is_cut),
        }
    }

    fn set_full(&mut self, is_full: bool) {
        self.is_full = is_full;
        if is_full { self.disk.fill() } else { self.disk.free() }
    }

    fn set_cut(&mut self, is_cut: bool) {
        self.is_cut = is_cut;
        self.door.cable.set(if is_cut { Wire::Cut } else { Wire::Whole });
    }

    fn list(&mut self, person: usize, listing: Listing) {
        self.people[person].listing = listing;
        let last_week = Timestamp::now() - SignedDuration::from_hours(7 * 24);
        let entries = PEOPLE.iter().zip(self.people).map(|(id, person)| match person.listing {
            Listing::Usual => entry(id),
            Listing::Disabled => entry(id) + "enabled = false\n",
            Listing::Expired => entry(id) + &format!("expires = {last_week}\n"),
            Listing::Absent => String::new(),
        });
        self.door.entries = entries.collect();
        self.door.configure();
        self.attempt("reload --yes");
    }

    fn restore(&mut self) {
        let backup = self.backups.choose(&mut self.rng).unwrap();
        self.attempt(&format!("restore {backup} --passphrase-file words"));
    }

    /// Bars someone at the other door, if both doors have them as active, and waits until this one has heard.
    fn bar_elsewhere(&mut self, id: &str, action: &str) -> bool {
        let show = format!("subject show {id} --json");
        let before = self.admin(&show).stdout;
        let enrolment = |shown: &str| {
            let shown: Value = serde_json::from_str(shown).ok()?;
            (shown["standing"] == "active").then(|| shown["walks"][0]["uid"].clone())
        };
        if enrolment(&before).is_none() || enrolment(&before) != enrolment(&self.other.admin(&show).stdout) {
            return false;
        }
        self.other.admin(&format!("subject {action} {id}")).succeeds();
        self.set_cut(false);
        eventually("news of the bar", || enrolment(&self.admin(&show).stdout).is_none().then_some(()));
        true
    }

    fn damage_write_ahead_log(&mut self) {
        let path = self.door.path("state/store.db-wal");
        let length = path.metadata().unwrap().len() as usize;
        if length > 0 {
            flip_bit(&path, self.rng.random_range(0..length));
        }
    }

    /// Kills the daemon and takes its database back in time. The door must then join the site again, but is first seen
    /// to keep out the barred by itself.
    fn lose_changes(&mut self, mishap: impl FnOnce(&mut Self)) {
        self.set_full(false);
        self.date.set(RIGHT_DATE);
        self.set_cut(true);
        self.door.daemon = None;
        mishap(self);
        // Passages are stored once, so those in what was destroyed are gone.
        self.logged.clear();
        self.start();
        self.assert_barred_stay_out();
        self.set_cut(false);
        self.door.join(&self.other, "--merge --replace").succeeds();
    }

    /// Gives the number who were admitted. A door that is stale admits no one, so its gallery is looked at too.
    fn assert_barred_stay_out(&mut self) -> usize {
        let (admitted, gallery) = (self.admitted(), self.admin("subject list --json").succeeds().objects());
        for (id, person) in PEOPLE.iter().zip(self.people) {
            assert!(!person.is_barred() || !admitted.iter().any(|it| it == id), "{id} was admitted: {person:?}");
            let is_active = gallery.iter().any(|subject| subject["id"] == *id && subject["standing"] == "active");
            assert!(!is_active || !(person.is_disabled || person.is_erased), "{id} is active: {person:?}");
        }
        admitted.len()
    }

    fn assert_log_is_whole(&mut self) {
        let passages = self.admin("passages --json").succeeds().objects();
        let now: BTreeSet<_> = passages.iter().map(|passage| passage["id"].as_str().unwrap().to_owned()).collect();
        assert_eq!(self.logged.difference(&now).count(), 0, "passages are lost");
        self.logged = now;
    }

    /// A door that shut everyone out would pass all else, so at the end an operator must be able to let them in.
    fn assert_everyone_can_be_let_in(&mut self) {
        self.set_full(false);
        self.set_cut(false);
        self.date.set(RIGHT_DATE);
        (0..PEOPLE.len()).for_each(|person| self.list(person, Listing::Usual));
        eventually("everyone", || {
            for id in PEOPLE {
                self.admin(&format!("enroll --readmit {id}"));
                self.admin(&format!("subject enable {id}"));
            }
            (self.admitted() == PEOPLE).then_some(())
        });
        self.admin("check").succeeds();
    }
}

#[needs(faketime, postgres, tmpfs)]
#[test]
fn the_barred_stay_out_and_the_log_stays_whole_whatever_happens() {
    let (seeds, steps) = match std::env::var("GAITD_TEST_MODEL_SEEDS") {
        Ok(range) => {
            let (first, end) = range.split_once("..").expect("a range such as 0..50");
            (first.parse().unwrap()..end.parse().unwrap(), LONG_RUN_STEPS)
        }
        Err(_) => (0..1, SHORT_RUN_STEPS),
    };
    for seed in seeds {
        let mut world = World::new(seed);
        for number in 0..steps {
            let (step, _) = *STEPS.choose_weighted(&mut world.rng, |&(_, weight)| weight).unwrap();
            let person = world.choose_person(step);
            eprint!("seed {seed}, step {number}: {step:?} {}", PEOPLE[person]);
            world.take(step, person);
            eprintln!(", {} admitted", world.assert_barred_stay_out());
            world.assert_log_is_whole();
        }
        world.assert_everyone_can_be_let_in();
    }
}
