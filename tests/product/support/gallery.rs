//! A site whose gallery a test changes and looks into.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::{LazyLock, OnceLock};

use gait_sim::{Scene, Sensor};
use gait_store::{Actor, Change, Origin, Store, StoredWalk, Subject};
use gaitd::config::Config;
use serde_json::Value;

use super::door::{empty_room, walk};
use super::{Run, Sandbox};

/// The people whose walks [`Sandbox::save_walk`] has. Their ids are too long to turn up in random bytes.
pub const PEOPLE: [&str; 3] = ["ada-example", "bob-example", "cyd-example"];
const WALKS: usize = 5;
/// Keeps a daemon running with nobody in view.
pub const EMPTY_ROOM: &str = "[source]\nkind = \"replay\"\nrecordings = [\"room.mcap\"]\nrepeat = true\n";

/// The scene at a quarter of the pixels, which is quicker to render and to enrol.
pub fn small(scene: Scene) -> Scene {
    Scene { sensor: Sensor { width: 320, height: 240, ..scene.sensor }, ..scene }
}

/// An entry that enrols the recordings in the folder of the same name.
pub fn entry(id: &str) -> String {
    format!("[[subject]]\nid = \"{id}\"\nrecordings = [\"{id}/*\"]\n")
}

/// Makes this many subjects of one, by enrolling "copy-1" and so on with four copies of their first walk.
pub fn multiply(store: &mut Store, id: &str, subjects: usize) {
    let original = store.subject(id).unwrap();
    let packed = store.walk(&original, &original.walks[0].uid).unwrap();
    let copy = |change: &Change, number| {
        let walks: Vec<_> = (0..4).map(|_| StoredWalk::new(None)).collect();
        let fresh = walks.iter().map(|walk| (walk.uid.clone(), packed.clone())).collect();
        let id = format!("copy-{number}").parse().unwrap();
        change.put(&Subject { walks, ..Subject::new(id, Origin::Live) }, &fresh, "enrolled")
    };
    store.change(Actor::Command, |change| (1..subjects).try_for_each(|number| copy(change, number))).unwrap();
}

impl Sandbox {
    /// A site with three walks of each of these people and a config that lists them, not yet enrolled.
    pub fn with_people(ids: &[&str]) -> Self {
        let site = Self::new();
        for id in ids {
            (0..3).for_each(|number| site.save_walk(&format!("{id}/{number}.mcap"), id, number));
        }
        site.record("room.mcap", &small(empty_room()));
        site.list(EMPTY_ROOM, ids);
        site
    }

    /// Writes one of a person's walks, which is rendered once for all tests.
    pub fn save_walk(&self, relative: &str, id: &str, number: usize) {
        static RECORDINGS: LazyLock<[[OnceLock<Vec<u8>>; WALKS]; PEOPLE.len()]> = LazyLock::new(Default::default);
        let person = PEOPLE.iter().position(|known| *known == id).unwrap();
        let recording = RECORDINGS[person][number].get_or_init(|| {
            let studio = Self::new();
            studio.record("walk.mcap", &small(walk(person as u64 + 1, number as u64)));
            fs::read(studio.path("walk.mcap")).unwrap()
        });
        self.write(relative, recording);
    }

    /// Writes `gaitd.toml` as these settings and then an entry for each id.
    pub fn list(&self, settings: &str, ids: &[&str]) {
        self.write("gaitd.toml", ids.iter().fold(settings.to_owned(), |text, id| text + &entry(id)));
    }

    /// Runs a command, given as words, on `gaitd.toml`.
    pub fn admin(&self, words: &str) -> Run {
        self.gaitd(words.split(' ').chain(["--config", "gaitd.toml"]))
    }

    /// Each stored subject as "id standing walks".
    pub fn gallery(&self) -> Vec<String> {
        let describe = |subject: Value| {
            let (id, standing) = (subject["id"].as_str().unwrap(), subject["standing"].as_str().unwrap());
            format!("{id} {standing} {}", subject["walks"].as_array().unwrap().len())
        };
        self.admin("subject list --json").succeeds().objects().into_iter().map(describe).collect()
    }

    /// What `replay` makes of a walk of this person's that no test enrols.
    pub fn probe(&self, id: &str) -> Value {
        self.save_walk("probe.mcap", id, WALKS - 1);
        self.admin("replay --json probe.mcap").succeeds().events("passage").remove(0)
    }

    /// The store of `gaitd.toml`, whose daemon must be stopped.
    pub fn store(&self) -> Store {
        Store::open(&Config::load(&self.path("gaitd.toml")).unwrap().for_store()).unwrap()
    }

    /// The state folder's files.
    pub fn state(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let paths = fs::read_dir(self.path("state")).unwrap().map(|entry| entry.unwrap().path());
        paths.filter(|path| path.is_file()).map(|path| (path.clone(), fs::read(path).unwrap())).collect()
    }
}

impl Run {
    /// Each line of standard output, as JSON.
    pub fn objects(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}
