//! Backups, restored into an empty store.
//!
//! An input is a backup, or a backup's header and then the database in the clear, which is sealed here.

use std::io::Read;
use std::path::Path;

use gait_core::Intrinsics;
use gait_core::scene::Floor;
use gait_core::walker::{Walk, WalkKind};
use gait_store::{Actor, Envelope, Origin, PackedWalk, PassageQuery, Passphrase, Store, StoredWalk, Subject};
use gaitd::config::Config;
use serde_json::json;

use super::{Target, seed};

pub struct Backup {
    config: Config,
    words: Passphrase,
}

impl Target for Backup {
    fn new(folder: &Path) -> Self {
        let config = Config { state_dir: folder.join("state"), ..Config::default() };
        Self { config, words: String::from("seven wet stairs").try_into().unwrap() }
    }

    fn seeds(&self) -> Vec<Vec<u8>> {
        let mut store = self.empty_store();
        let floor = Floor { height_m: 1.2, pitch_deg: 8.0, roll_deg: 0.0 };
        let walk = Walk { kind: WalkKind::Approach, intrinsics: Intrinsics::kinect(4, 3), floor, surfaces: Vec::new() };
        let _ = ["ada", "eve"].map(|id| enrol(&mut store, id, &PackedWalk::new(&walk)));
        let passage = json!({
            "id": "1", "time": "2030-01-01T09:00:00Z", "door": "front", "live": true, "verdict": "identified",
            "subject": "ada", "admit": true, "alerts": [],
        });
        store.log([serde_json::from_value(passage).unwrap()]).unwrap();
        store.erase(Actor::Command, "eve").unwrap();
        let mut file = Vec::new();
        store.backup(Actor::Command, &self.words).unwrap().read_to_end(&mut file).unwrap();

        let mut sealed = &file[..];
        let envelope = Envelope::read(&self.words, &mut sealed).unwrap();
        let mut plain = file[..file.len() - sealed.len()].to_vec();
        let opened = envelope.open(sealed, |chunk| {
            plain.extend(chunk);
            Ok(())
        });
        opened.unwrap();
        vec![seed(0, &file), seed(1, plain)]
    }

    fn run(&mut self, input: &[u8]) -> bool {
        let Some((&way, mut body)) = input.split_first() else { return false };
        let mut sealed = Vec::new();
        if way % 2 == 1 {
            let Ok(envelope) = Envelope::read(&self.words, &mut body) else { return false };
            envelope.seal(body, &mut sealed).unwrap();
            body = &sealed;
        }
        let mut store = self.empty_store();
        let restored = store.restore(Actor::Command, &self.words, body).map(|restoration| restoration.restored);
        // Whatever came of it, the store is sound and holds just those whom the restore named.
        let ids: Vec<_> = store.subjects().unwrap().into_iter().map(|subject| subject.id).collect();
        assert_eq!(ids, restored.as_deref().unwrap_or_default());
        assert_eq!(store.check().unwrap(), [""; 0]);
        store.audit_trail(None, 100).unwrap();
        store.passages(&PassageQuery::default()).unwrap();
        restored.is_ok()
    }
}

impl Backup {
    fn empty_store(&self) -> Store {
        let _ = std::fs::remove_dir_all(&self.config.state_dir);
        Store::open(&self.config.for_store()).unwrap()
    }
}

/// Stores a subject who has this walk twice.
pub fn enrol(store: &mut Store, id: &str, walk: &PackedWalk) {
    let mut subject = Subject::new(id.parse().unwrap(), Origin::Live);
    subject.walks = vec![StoredWalk::new(None), StoredWalk::new(None)];
    let fresh = subject.walks.iter().map(|stored| (stored.uid.clone(), walk.clone())).collect();
    store.change(Actor::Command, |change| change.put(&subject, &fresh, "enrolled")).unwrap();
}
