//! The figures of `docs/site.md`. Run these with `--ignored --nocapture`, one at a time.

use std::time::{Duration, Instant};

use gaitd::daemon::Status;
use gaitd::daemon::control::{Connection, Request};
use gaitd::daemon::site::DoorState;

use super::*;
use crate::support::gallery::multiply;

/// Asks over the control socket, since starting a command each time would take more processor than the doors do.
fn status(door: &Door) -> Status {
    Connection::request(&door.path("state"), &Request::Status).unwrap().unwrap().receive().unwrap()
}

/// The time from the start of `change` until every door's recogniser has this many subjects.
fn time_until(doors: &mut [Door], subjects: usize, change: impl FnOnce(&mut [Door])) -> Duration {
    let started = Instant::now();
    change(doors);
    for door in &*doors {
        while status(door).subjects != subjects {
            assert!(started.elapsed() < Duration::from_mins(20), "{} has not got there", door.name);
            std::thread::sleep(Duration::from_millis(10));
        }
    }
    started.elapsed()
}

fn print(what: &str, mut times: Vec<Duration>) {
    times.sort();
    println!(
        "{what}: {:.2?} at the median, {:.2?} at most, of {}",
        times[times.len() / 2],
        times[times.len() - 1],
        times.len()
    );
}

#[needs(postgres)]
#[test]
#[ignore = "a measurement"]
fn a_change_reaches_five_doors() {
    let (mut postgres, mut doors) = site::<5>();
    time_until(&mut doors, 1, |doors| drop(doors[0].list(&[(ADA, ADA)]).succeeds()));
    // Each walk is rendered when it is first used, which must not be timed.
    (0..3).for_each(|number| doors[0].save_walk("rendered.mcap", BOB, number));
    let (mut enrolments, mut erasures, mut recoveries) = (Vec::new(), Vec::new(), Vec::new());
    for turn in 0..30 {
        let (id, home) = (format!("person-{turn}"), 1 + turn % 4);
        enrolments.push(time_until(&mut doors, 2, |doors| drop(doors[home].list(&[(&id, BOB)]).succeeds())));
        let erase = |doors: &mut [Door]| drop(doors[turn % 5].admin(&format!("subject erase {id} --yes")).succeeds());
        if turn < 20 {
            erasures.push(time_until(&mut doors, 1, erase));
        } else {
            postgres.crash();
            erase(&mut doors);
            std::thread::sleep(Duration::from_secs(3));
            postgres.start(false);
            recoveries.push(time_until(&mut doors, 1, |_| {}));
        }
    }
    print("an enrolment, with the processing of its three recordings", enrolments);
    print("an erasure", erasures);
    print("an erasure made in an outage, from the database's return", recoveries);
}

#[needs(postgres)]
#[test]
#[ignore = "a measurement"]
fn a_new_door_fetches_a_large_site() {
    const SUBJECTS: usize = 1000;
    const PASSAGES: usize = 1_000_000;
    let (postgres, [mut first]) = site();
    // At the Kinect's full size, so that the walks weigh what real ones do.
    first.record_ada();
    first.list(&[("ada", ADA)]).succeeds();
    first.stop();
    multiply(&mut first.store(), "ada", SUBJECTS);
    first.log_passages(PASSAGES, "ada", Timestamp::now());

    let await_contact = |what: &str, door: &Door, started: Instant| {
        while status(door).site.unwrap().state != DoorState::InContact {
            std::thread::sleep(Duration::from_millis(100));
        }
        let memory = fs::read_to_string(format!("/proc/{}/status", door.daemon.as_ref().unwrap().pid())).unwrap();
        println!(
            "{what}: {:.1?}, {}",
            started.elapsed(),
            memory.lines().find(|line| line.starts_with("VmHWM")).unwrap()
        );
    };
    first.start();
    await_contact("sending it all", &first, Instant::now());
    println!("the database: {}", postgres.sql("SELECT pg_size_pretty(pg_database_size('gaitd'))"));
    let mut second = Door::new(&postgres, "second");
    second.join(&first, "").succeeds();
    second.start();
    await_contact("fetching it all", &second, Instant::now());

    let mut doors = [first, second];
    println!("recognising everyone, after that: {:.1?}", time_until(&mut doors, SUBJECTS, |_| {}));
    let erase = |number| {
        let erase = |doors: &mut [Door]| drop(doors[0].admin(&format!("subject erase copy-{number} --yes")).succeeds());
        time_until(&mut doors, SUBJECTS - number, erase)
    };
    print("an erasure", (1..=10).map(erase).collect());
}
