//! The samples that the store keeps only save time: whatever becomes of them, the scores are the same.

use rusqlite::Connection;

use crate::support::Sandbox;
use crate::support::gallery::PEOPLE;

fn database(site: &Sandbox) -> Connection {
    Connection::open(site.path("state/store.db")).unwrap()
}

fn kept(site: &Sandbox) -> Vec<Vec<u8>> {
    let database = database(site);
    let mut select = database.prepare("SELECT sealed FROM samples ORDER BY walk").unwrap();
    select.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

#[test]
fn samples_that_are_lost_damaged_swapped_or_another_builds_are_made_again() {
    let site = Sandbox::with_people(&PEOPLE[..2]);
    site.admin("enroll").succeeds();
    let (passage, samples) = (site.probe(PEOPLE[0]), kept(&site));
    assert_eq!((passage["subject"].as_str(), samples.len()), (Some(PEOPLE[0]), 6));
    site.daemon(None).stop().succeeds();
    assert_eq!(kept(&site), samples, "a start measured the walks again");

    for mishap in [
        "DELETE FROM samples",
        "UPDATE samples SET sealed = zeroblob(100)",
        "UPDATE samples SET sealed = (SELECT max(sealed) FROM samples)",
        "UPDATE samples SET recipe = 'older'",
    ] {
        database(&site).execute(mishap, []).unwrap();
        assert_eq!(site.probe(PEOPLE[0]), passage, "{mishap}");
        site.daemon(None).stop().succeeds();
        assert_eq!(kept(&site).len(), 6);
        site.admin("check").succeeds();
    }
}

#[test]
fn samples_outlive_a_rotation_and_go_with_an_erasure() {
    let site = Sandbox::with_people(&PEOPLE[..2]);
    site.admin("enroll").succeeds();
    site.admin("key rotate").succeeds();
    let before = kept(&site);
    site.admin("enroll").succeeds();
    assert_eq!(kept(&site), before);

    site.admin(&format!("subject erase {} --yes", PEOPLE[0])).succeeds();
    let files = site.state();
    let is_on_disk =
        |sample: &&Vec<u8>| files.values().any(|file| file.windows(32).any(|bytes| *bytes == sample[..32]));
    assert_eq!(before.iter().filter(is_on_disk).count(), 3);
}
