//! Real daemons that share a gallery through a real PostgreSQL.

mod backlog;
mod conflicts;
mod dates;
mod joining;
mod model;
mod outages;
pub mod postgres;
mod revocations;
mod secrecy;
mod speed;

use std::fs;
use std::ops::Deref;

use gait_core::admission::{Measures, Passage};
use gait_store::{LoggedPassage, Store};
use gaitd::config::Config;
use jiff::Timestamp;
use serde_json::Value;

use self::postgres::{Cable, PASSWORD, Postgres, Wire};
use crate::support::api::{ANY_PORT, Api};
use crate::support::daemon::{Running, eventually};
use crate::support::gallery::{EMPTY_ROOM, PEOPLE, entry};
use crate::support::{Run, Sandbox};

const ADA: &str = PEOPLE[0];
const BOB: &str = PEOPLE[1];
const CYD: &str = PEOPLE[2];

/// One door's computer.
struct Door {
    // Stopped before its folder goes.
    daemon: Option<Running>,
    folder: Sandbox,
    cable: Cable,
    name: String,
    /// The parts of its configuration, as [`Self::configure`] writes them.
    source: String,
    site: String,
    entries: String,
}

impl Deref for Door {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.folder
    }
}

impl Door {
    /// Configured for the site, which it has not joined.
    fn new(postgres: &Postgres, name: &str) -> Self {
        let (folder, cable) = (Sandbox::with_people(&[]), Cable::to(postgres.address));
        folder.write("password", format!("{PASSWORD}\n"));
        let site = format!("[site]\nurl = 'postgresql://gaitd@{}/gaitd'\npassword_file = 'password'\n", cable.address);
        let (name, source) = (name.into(), EMPTY_ROOM.into());
        let door = Self { daemon: None, folder, cable, name, source, site, entries: String::new() };
        door.configure();
        door
    }

    fn configure(&self) {
        let Self { name, source, site, entries, .. } = self;
        self.write("gaitd.toml", format!("door = '{name}'\n{ANY_PORT}{source}{site}{entries}"));
    }

    /// Joins the site of another door.
    fn join(&self, member: &Self, flags: &str) -> Run {
        self.write("key", member.admin("site key").succeeds().stdout);
        self.admin(format!("site join --key-file key {flags}").trim())
    }

    fn start(&mut self) {
        self.configure();
        self.daemon = Some(self.folder.daemon(None));
    }

    fn stop(&mut self) -> Run {
        self.daemon.take().unwrap().stop().succeeds()
    }

    fn api(&self, role: &str) -> Api {
        self.folder.api(self.daemon.as_ref().unwrap(), role)
    }

    /// Makes these the config's entries, each with the walks of the person beside it, and applies them.
    fn list(&mut self, entries: &[(&str, &str)]) -> Run {
        for (id, person) in entries.iter().filter(|(id, _)| !self.path(id).exists()) {
            (0..3).for_each(|number| self.save_walk(&format!("{id}/{number}.mcap"), person, number));
        }
        self.entries = entries.iter().map(|(id, _)| entry(id)).collect();
        self.configure();
        self.admin("enroll --yes")
    }

    /// Takes two walks live. The daemon must be stopped.
    fn enrol_live(&mut self, id: &str) {
        (0..2).for_each(|number| self.save_walk(&format!("live/{number}.mcap"), id, number));
        let usual = std::mem::replace(&mut self.source, replaying("live/*", "paced = false"));
        self.configure();
        self.admin(&format!("enroll --live {id} --walks 2")).succeeds();
        self.source = usual;
        self.configure();
    }

    /// The daemon must be stopped.
    fn store(&self) -> Store {
        Store::open(&Config::load(&self.path("gaitd.toml")).unwrap().for_store()).unwrap()
    }

    /// Logs made-up passages, and gives their ids. The daemon must be stopped.
    fn log_passages(&self, count: usize, subject: &str, time: Timestamp) -> Vec<String> {
        let ids: Vec<_> = (0..count).map(|_| uuid::Uuid::now_v7().to_string()).collect();
        let passage = |id: &String| {
            let measures = Measures { height_m: Some(1.75), ..Default::default() };
            let passage = Passage { admit: true, measures, ..Passage::new(Ok(subject.to_owned())) };
            LoggedPassage::new(id.clone(), time, self.name.clone(), true, passage)
        };
        self.store().log(ids.iter().map(passage)).unwrap();
        ids
    }

    fn passages(&self, flags: &str) -> Vec<Value> {
        self.admin(format!("passages --json {flags}").trim()).succeeds().objects()
    }

    /// Waits until it has sent everything and is in contact.
    #[track_caller]
    fn settle(&self) {
        self.await_site("contact", |site| site["state"] == "in_contact" && site["unsent"] == 0);
    }

    #[track_caller]
    fn await_fault(&self, phrase: &str) {
        self.await_site(phrase, |site| site["fault"].as_str().is_some_and(|fault| fault.contains(phrase)));
    }

    #[track_caller]
    fn await_site(&self, what: &str, is_so: impl Fn(&Value) -> bool) {
        eventually(&format!("{what} at {}", self.name), || is_so(&self.status()["site"]).then_some(()));
    }

    /// Waits until its subjects are these, each as "id standing walks".
    #[track_caller]
    fn await_gallery(&self, expected: &[&str]) {
        eventually(&format!("{expected:?} at {}", self.name), || (self.gallery() == expected).then_some(()));
    }

    fn copy_state_from(&self, other: &Sandbox) {
        let _ = fs::remove_dir_all(self.path("state"));
        for (path, bytes) in other.state() {
            self.write(format!("state/{}", path.file_name().unwrap().display()), bytes);
        }
    }
}

fn replaying(recordings: &str, how: &str) -> String {
    format!("[source]\nkind = 'replay'\nrecordings = ['{recordings}']\n{how}\n")
}

/// A new site whose doors are all running and in contact.
fn site<const DOORS: usize>() -> (Postgres, [Door; DOORS]) {
    let postgres = Postgres::new();
    let mut doors = std::array::from_fn(|number| Door::new(&postgres, &format!("entrance-{number}")));
    doors[0].admin("site create").succeeds();
    doors[1..].iter().for_each(|door| drop(door.join(&doors[0], "").succeeds()));
    doors.iter_mut().for_each(Door::start);
    doors.iter().for_each(Door::settle);
    (postgres, doors)
}

#[track_caller]
fn await_galleries(doors: &[Door], expected: &[&str]) {
    doors.iter().for_each(|door| door.await_gallery(expected));
}

fn set_cables(doors: &[Door], wire: Wire) {
    doors.iter().for_each(|door| door.cable.set(wire));
}
