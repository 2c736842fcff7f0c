//! A revocation reaches every door, and holds at one that cannot store it.

use super::*;
use crate::support::disk::Disk;
use crate::support::visits::FOR_EVER;

#[needs(postgres)]
#[test]
fn a_door_does_not_leave_with_a_revocation_unsent() {
    let (_postgres, [mut front, mut back]) = site();
    front.list(&[(ADA, ADA), (BOB, BOB)]).succeeds();
    back.await_gallery(&["ada-example active 3", "bob-example active 3"]);
    back.settle();
    back.stop();
    for command in ["subject disable bob-example", "subject erase ada-example --yes"] {
        back.admin(command).succeeds();
        back.admin("site leave").exits(1).says(&["yet to get revocations", "--drop-unsent"]);
    }
    back.start();
    back.settle();
    back.admin("site leave").succeeds();
    front.await_gallery(&["bob-example disabled 3"]);

    front.cable.set(Wire::Cut);
    front.admin("subject erase bob-example --yes").succeeds();
    front.admin("site leave").exits(1);
    front.admin("site leave --drop-unsent").succeeds();
}

#[needs(postgres, tmpfs)]
#[test]
fn a_door_whose_disk_is_full_keeps_out_whomever_the_site_bars() {
    let (postgres, [mut front]) = site();
    front.list(&[(ADA, ADA), (BOB, BOB), (CYD, CYD)]).succeeds();
    let mut back = Door::new(&postgres, "back");
    let disk = Disk::for_state_of(&back);
    back.film_visits(&PEOPLE);
    back.source = FOR_EVER.into();
    back.join(&front, "").succeeds();
    back.start();
    let admitted = |door: &mut Door| door.folder.admitted_by(door.daemon.as_mut().unwrap());
    eventually("everyone", || (admitted(&mut back) == PEOPLE).then_some(()));

    back.admin("key rotate").succeeds();
    disk.fill();
    back.daemon.as_ref().unwrap().await_log("nothing can be stored");
    front.admin("subject erase ada-example --yes").succeeds();
    front.admin("subject disable bob-example").succeeds();
    back.await_gallery(&["bob-example disabled 3", "cyd-example active 3"]);
    assert_eq!(admitted(&mut back), [CYD]);
    back.cable.set(Wire::Cut);
    back.daemon = None;
    disk.fill();
    back.start();
    assert_eq!(admitted(&mut back), [CYD]);

    disk.free();
    back.cable.set(Wire::Whole);
    front.admin("subject enable bob-example").succeeds();
    back.await_gallery(&["bob-example active 3", "cyd-example active 3"]);
    back.admin("check").succeeds();
}
