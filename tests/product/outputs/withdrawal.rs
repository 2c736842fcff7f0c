//! Admits that must not arrive: those of someone who has just been barred, and those that have expired.

use std::fs::File;
use std::io::{Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use super::broker::Broker;
use super::receiver::{Receiver, SECRET};
use super::{await_output, configure, reload};
use crate::site::postgres::{PASSWORD, Postgres};
use crate::support::daemon::{Running, eventually};
use crate::support::door::{ADA, ADA_ENTRY, kinect, walk};
use crate::support::gallery::EMPTY_ROOM;
use crate::support::tls::own_loopback;
use crate::support::{Sandbox, make_pipe};

/// Ada walks up while every output is down, and `bar` is called as her admit is being retried. The outputs are then
/// mended. Says which of them got an admit.
fn outputs_that_admit(bar: impl FnOnce(&Sandbox, &str)) -> [bool; 3] {
    outputs_that_admit_at(&Sandbox::new(), "", |_| {}, bar)
}

/// The same at a door with more in its configuration. `prepare` is called once its daemon is running.
fn outputs_that_admit_at(
    site: &Sandbox,
    sections: &str,
    prepare: impl FnOnce(&Sandbox),
    bar: impl FnOnce(&Sandbox, &str),
) -> [bool; 3] {
    let (rig, mut broker) = (kinect(), Broker::new(site, "queue_qos0_messages true"));
    let address = (own_loopback(), 28080).into();
    let outputs = format!(
        "{sections}{}[[webhook]]\nurl = \"http://{address}\"\nsecret = \"{SECRET}\"\n[[command]]\nrun = [\"./relay\"]\n",
        broker.open_section()
    );
    site.write("relay", "#!/bin/sh\ntouch opened\n");
    site.record_ada();
    configure(site, &format!("{outputs}{ADA_ENTRY}"));
    drop(broker.subscribe(Some("away")));
    broker.stop();
    let mut daemon = site.daemon(Some(&rig));
    prepare(site);
    site.await_frames(1);
    rig.play(walk(ADA, 0).frames());
    daemon.await_event("admit");

    bar(site, &outputs);
    let receiver = Receiver::at(address);
    std::fs::set_permissions(site.path("relay"), PermissionsExt::from_mode(0o755)).unwrap();
    broker.start();
    let subscriber = broker.subscribe(Some("away"));
    let settled = |name: &str| {
        let status = site.status();
        let output = status["outputs"].as_array()?.iter().find(|output| output["name"] == name)?;
        (output["missed_admits"] == 1 || output["delivered"] != 0).then_some(())
    };
    for name in ["mqtt", "webhook", "command"] {
        eventually(name, || settled(name));
    }
    daemon.stop().succeeds();
    broker.catch_up(&subscriber);
    [!subscriber.on("gaitd/east/admit").is_empty(), !receiver.posts().is_empty(), site.path("opened").exists()]
}

#[track_caller]
fn assert_no_output_admits(bar: impl FnOnce(&Sandbox, &str)) {
    assert_eq!(outputs_that_admit(bar), [false; 3]);
}

fn subject(site: &Sandbox, args: &[&str]) {
    site.gaitd([&["subject"], args, &["--config", "gaitd.toml"]].concat()).succeeds();
}

#[needs(kinect, mosquitto)]
#[test]
fn an_admit_is_retried_until_its_output_is_back() {
    // The broker takes longest to come back, and on a busy machine may miss the admit.
    let [_, webhook, command] = outputs_that_admit(|_, _| {});
    assert!(webhook && command);
}

#[needs(kinect, mosquitto)]
#[test]
fn no_admit_goes_out_after_an_erasure() {
    assert_no_output_admits(|site, _| subject(site, &["erase", "ada", "--yes"]));
}

#[needs(kinect, mosquitto)]
#[test]
fn no_admit_goes_out_after_a_disabling_even_if_that_is_undone() {
    assert_no_output_admits(|site, _| {
        subject(site, &["disable", "ada"]);
        subject(site, &["enable", "ada"]);
    });
}

#[needs(kinect, mosquitto)]
#[test]
fn no_admit_goes_out_after_a_reload_that_bars_its_subject() {
    assert_no_output_admits(|site, outputs| reload(site, &format!("{outputs}{ADA_ENTRY}expires = 2001-01-01\n")));
}

#[needs(kinect, mosquitto, postgres)]
#[test]
fn no_admit_goes_out_after_news_of_an_erasure_at_another_door() {
    let postgres = Postgres::new();
    let section = format!("[site]\nurl = 'postgresql://gaitd@{}/gaitd'\npassword_file = 'db'\n", postgres.address);
    let (east, west) = (Sandbox::new(), Sandbox::with_people(&[]));
    east.write("db", PASSWORD);
    west.write("db", PASSWORD);
    configure(&east, &section);
    west.write("gaitd.toml", format!("door = 'west'\n{EMPTY_ROOM}{section}"));
    east.admin("site create").succeeds();
    west.write("key", east.admin("site key").succeeds().stdout);
    west.admin("site join --key-file key").succeeds();
    let _west = west.daemon(None);

    let await_subjects =
        |door: &Sandbox, count| eventually("news", || (door.status()["subjects"] == count).then_some(()));
    let erase = |east: &Sandbox, _: &str| {
        subject(&west, &["erase", "ada", "--yes"]);
        await_subjects(east, 0);
    };
    assert_eq!(outputs_that_admit_at(&east, &section, |_| await_subjects(&west, 1), erase), [false; 3]);
}

#[needs(kinect)]
#[test]
fn standard_output_that_was_full_is_not_given_an_admit_that_is_void() {
    let (site, rig) = (Sandbox::new(), kinect());
    site.record_ada();
    configure(&site, &format!("[[command]]\nrun = [\"true\"]\n{ADA_ENTRY}"));
    make_pipe(&site.path("events"));
    let mut pipe = File::options().read(true).write(true).open(site.path("events")).unwrap();
    rustix::io::ioctl_fionbio(&pipe, true).unwrap();
    while pipe.write(b"\n").is_ok() {}
    let mut command = Command::new("sh");
    command.args(["-c", "exec \"$0\" run --config gaitd.toml --json >events", env!("CARGO_BIN_EXE_gaitd")]);
    let daemon = Running::start(rig.attach(command.current_dir(site.path(""))));
    daemon.await_log("ready");
    site.await_frames(1);
    rig.play(walk(ADA, 0).frames());
    await_output(&site, "command", "delivered", 1);
    subject(&site, &["disable", "ada"]);

    rig.fail("unplugged");
    let mut printed = String::new();
    eventually("the event after the admit", || {
        // This ends with an error once the pipe is empty.
        drop(pipe.read_to_string(&mut printed));
        printed.contains(r#""event":"sensor""#).then_some(())
    });
    assert!(printed.contains(r#""event":"passage""#) && !printed.contains(r#""event":"admit""#), "{}", printed.trim());
}

#[needs(kinect)]
#[test]
fn a_stopped_web_server_finds_no_admit_when_it_wakes() {
    let (site, rig) = (Sandbox::new(), kinect());
    // As for a stopped process, the kernel takes connections and their data, and nothing accepts them.
    let stopped = TcpListener::bind("127.0.0.1:0").unwrap();
    let hook = format!("[[webhook]]\nurl = \"http://{}\"\nsecret = \"{SECRET}\"\n", stopped.local_addr().unwrap());
    site.record_ada();
    configure(&site, &format!("{hook}{ADA_ENTRY}"));
    let _daemon = site.daemon(Some(&rig));
    site.await_frames(1);
    rig.play(walk(ADA, 0).frames());
    let status = await_output(&site, "webhook", "missed_admits", 1);
    assert!(status["fault"].as_str().unwrap().contains("stopped or busy"), "{status}");

    stopped.set_nonblocking(true).unwrap();
    let waiting = || {
        let mut bytes = Vec::new();
        for (mut socket, _) in std::iter::from_fn(|| stopped.accept().ok()) {
            // A connection that was reset gives what it holds, and then an error.
            drop(socket.read_to_end(&mut bytes));
        }
        String::from_utf8(bytes).unwrap()
    };
    assert_eq!(waiting(), "");

    configure(&site, &format!("{hook}check_first = false\n{ADA_ENTRY}"));
    site.gaitd(["reload", "--config", "gaitd.toml"]).succeeds();
    site.gaitd(["outputs", "admit", "webhook", "--config", "gaitd.toml"]).exits(1);
    assert!(waiting().starts_with("POST"));
}
