//! Stores that exchange records in every order, through a table that behaves as a site's does.

use std::collections::{BTreeMap, BTreeSet};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tempfile::TempDir;

use crate::packed::tests::arbitrary_walk;
use crate::store::log::tests::passage;
use crate::store::pages::tests::plan;
use crate::store::tests::{enrol, site};
use crate::store::{Actor, PassageQuery, Store, WalkChoice, Walks};
use crate::{Edit, Error, LoggedPassage, Membership, PackedWalk, Parcel, Record, SiteKey, StoredWalk, Subject, Uid};

const IDS: [&str; 2] = ["ada", "bob"];

#[derive(Default)]
struct Table {
    rows: BTreeMap<Uid, (u64, Parcel, Walks)>,
    latest: u64,
}

struct Door {
    store: Store,
    seen: u64,
    _folder: TempDir,
}

impl Door {
    fn new(name: &str) -> Self {
        let (_folder, config) = site();
        let mut store = Store::open(&config).unwrap();
        store.db.pragma_update(None, "synchronous", "OFF").unwrap();
        store.join(Actor::Command, &Membership::new(name.parse().unwrap(), Some(SiteKey::generate()))).unwrap();
        Self { store, seen: 0, _folder }
    }

    /// Takes in all that is new, and sends up to `limit` records. Says whether it sent any.
    fn exchange(&mut self, table: &mut Table, limit: usize) -> bool {
        let news = table.rows.values().filter(|(number, ..)| *number > self.seen);
        let (differing, mut wanted) = self.store.sift(news.map(|(_, parcel, _)| parcel.clone()).collect()).unwrap();
        let bare = differing.into_iter().map(|parcel| (parcel, Walks::new()));
        wanted.extend(self.store.receive(bare.collect()).unwrap().wanting_walks);
        for (_, parcel, walks) in wanted.iter().map(|uid| table.rows[uid].clone()) {
            assert_eq!(self.store.receive(vec![(parcel, walks)]).unwrap().wanting_walks, []);
        }
        self.seen = table.latest;

        let records = self.store.unsent(limit, 0).unwrap().records;
        for (turn, parcel) in &records {
            let uid = parcel.record.uid();
            let walk = |walk| self.store.walk_to_send(uid, &walk).unwrap().map(|packed| (walk, packed));
            let walks = parcel.record.walks().into_iter().filter_map(walk).collect();
            table.latest += 1;
            table.rows.insert(uid.clone(), (table.latest, parcel.clone(), walks));
            self.store.change(Actor::Site, |change| change.dequeue_sent(&[*turn])).unwrap();
        }
        !records.is_empty()
    }

    /// Tries one of the things that an operator or learning does, and gives the uid of a subject or walk that it ended.
    fn act(&mut self, rng: &mut ChaCha8Rng) -> Option<Uid> {
        let (store, by, id) = (&mut self.store, Actor::Command, IDS[rng.random_range(0..IDS.len())]);
        match (store.find(id).unwrap(), rng.random_range(0..10)) {
            (None, _) => drop(store.change(by, |change| change.readmit(id)).and_then(|()| enrol(store, id)).unwrap()),
            (Some(subject), 0) => return store.erase(by, id).map(|_| Some(subject.uid)).unwrap(),
            (Some(_), 1) => {
                let name = Some(rng.random::<u8>().to_string().parse().ok());
                store.edit(by, id, Edit { name, ..Edit::default() }).unwrap();
            }
            (Some(subject), choice @ 5..8) => drop(add_walk(store, subject, choice > 5)),
            (Some(subject), 8..) => {
                let walk = subject.walks.get(rng.random_range(0..5))?.uid.clone();
                return match store.drop_walks(by, id, &WalkChoice::Walk(walk.to_string())) {
                    Err(Error::Refused(_)) => None,
                    dropped => dropped.map(|_| Some(walk)).unwrap(),
                };
            }
            (Some(_), choice) => drop(store.set_enabled(by, id, choice > 2).unwrap()),
        }
        None
    }
}

/// A learnt walk takes the place of any other.
fn add_walk(store: &mut Store, mut subject: Subject, is_learnt: bool) -> Uid {
    let walk = StoredWalk { is_learnt, ..StoredWalk::new(None) };
    subject.walks.retain(|walk| !(is_learnt && walk.is_learnt));
    subject.walks.push(walk.clone());
    let fresh = Walks::from([(walk.uid.clone(), PackedWalk::new(&arbitrary_walk(3)))]);
    store.change(Actor::Daemon, |change| change.put(&subject, &fresh, "walks added")).unwrap();
    walk.uid
}

#[test]
fn doors_that_drop_walks_at_once_keep_both_drops_and_say_if_too_few_are_left() {
    let (mut doors, mut table) = (["a", "b"].map(Door::new), Table::default());
    let ada = enrol(&mut doors[0].store, "ada").unwrap();
    let third = add_walk(&mut doors[0].store, ada.clone(), false);
    let mut settle = |doors: &mut [Door; 2]| [0, 1, 0].map(|door| doors[door].exchange(&mut table, 9));
    settle(&mut doors);
    for (door, walk) in doors.iter_mut().zip(&ada.walks) {
        door.store.drop_walks(Actor::Command, "ada", &WalkChoice::Walk(walk.uid.to_string())).unwrap();
    }
    settle(&mut doors);
    for Door { store, .. } in &doors {
        let walks: Vec<_> = store.subject("ada").unwrap().walks.into_iter().map(|walk| walk.uid).collect();
        assert_eq!(walks, std::slice::from_ref(&third));
        assert!(store.check().unwrap()[0].contains("too few walks"));
    }
}

#[test]
fn doors_converge_and_the_erased_stay_so_whatever_happens_in_whatever_order() {
    for seed in 0..40 {
        let (mut rng, mut table) = (ChaCha8Rng::seed_from_u64(seed), Table::default());
        let (mut doors, mut erased) = (["a", "b", "c"].map(Door::new), BTreeSet::new());
        for _ in 0..40 {
            let door = &mut doors[rng.random_range(0..3)];
            match rng.random_range(0..30) {
                0..16 => erased.extend(door.act(&mut rng)),
                16..29 => drop(door.exchange(&mut table, rng.random_range(0..3))),
                _ => {
                    table.rows.clear();
                    for door in &mut doors {
                        door.store.change(Actor::Site, |change| change.queue_everything(false)).unwrap();
                    }
                }
            }
        }
        let is_quiet = |_: &u32| !doors.iter_mut().fold(false, |sent, door| door.exchange(&mut table, 100) | sent);
        assert!((0..10).find(is_quiet).is_some(), "seed {seed} never settles");

        let standing = table.rows.values().filter(|(_, parcel, _)| matches!(parcel.record, Record::Enrolment(_)));
        let subjects = doors[0].store.subjects().unwrap();
        assert_eq!(standing.count(), subjects.len(), "seed {seed}");
        assert!(subjects.iter().all(|subject| !erased.contains(&subject.uid)), "seed {seed}");
        assert!(
            subjects.iter().flat_map(|subject| &subject.walks).all(|walk| !erased.contains(&walk.uid)),
            "seed {seed}"
        );
        assert!(subjects.iter().all(|subject| subject.learnt_walks().count() <= 1), "seed {seed}");
        for Door { store, .. } in &doors {
            assert_eq!(store.subjects().unwrap(), subjects, "seed {seed}");
            assert_eq!(IDS.map(|id| store.is_erased(id).unwrap()), IDS.map(|id| doors[0].store.is_erased(id).unwrap()));
            assert!(store.check().unwrap().iter().all(|problem| problem.contains("too few walks")), "seed {seed}");
        }
    }
}

#[test]
fn a_page_of_one_doors_passages_reads_one_index() {
    let Door { store, .. } = &mut Door::new("front");
    enrol(store, "ada").unwrap();
    store.db.execute("DELETE FROM unsent", []).unwrap();
    store.log([passage(0, Some("ada"))]).unwrap();
    let (_, theirs) = store.unsent(1, 1).unwrap().passages.pop().unwrap();
    store.receive_passages(vec![LoggedPassage { id: "1".into(), door: "back".into(), ..theirs }]).unwrap();
    for (door, subject, id, index) in
        [("front", "", "0", "door"), ("back", "", "1", "door"), ("back", "ada", "1", "subject")]
    {
        let query = PassageQuery { door: door.parse().ok(), subject: subject.parse().ok(), ..PassageQuery::default() };
        assert_eq!(store.passages(&query).unwrap().iter().map(|passage| &passage.id).collect::<Vec<_>>(), [id]);
        let plan = plan(store, &query);
        assert!(plan.contains(&format!("passages_by_{index}")) && plan.contains("time_ms>?"), "{plan}");
    }
}
