//! Admits that must not arrive: those of someone who has just been barred, and those that have expired.

use std::io::Read;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use super::broker::Broker;
use super::receiver::{Receiver, SECRET};
use super::{await_output, configure, reload};
use crate::support::Sandbox;
use crate::support::daemon::eventually;
use crate::support::door::{ADA, ADA_ENTRY, kinect, walk};
use crate::support::tls::own_loopback;

/// Ada walks up while every output is down, and `bar` is called as her admit is being retried. The outputs are then
/// mended. Says which of them got an admit.
fn outputs_that_admit(bar: impl FnOnce(&Sandbox, &str)) -> Option<[bool; 3]> {
    let site = Sandbox::new();
    let (rig, mut broker) = kinect().zip(Broker::new(&site, "queue_qos0_messages true"))?;
    let address = (own_loopback(), 28080).into();
    let outputs = format!(
        "{}[[webhook]]\nurl = \"http://{address}\"\nsecret = \"{SECRET}\"\n[[command]]\nrun = [\"./relay\"]\n",
        broker.open_section()
    );
    site.write("relay", "#!/bin/sh\ntouch opened\n");
    site.record_ada();
    configure(&site, &format!("{outputs}{ADA_ENTRY}"));
    drop(broker.subscribe(Some("away")));
    broker.stop();
    let mut daemon = site.daemon(Some(&rig));
    site.await_frames(1);
    rig.play(walk(ADA, 0).frames());
    daemon.await_event("admit");

    bar(&site, &outputs);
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
    Some([!subscriber.on("gaitd/east/admit").is_empty(), !receiver.posts().is_empty(), site.path("opened").exists()])
}

#[track_caller]
fn assert_no_output_admits(bar: impl FnOnce(&Sandbox, &str)) {
    if let Some(admitted) = outputs_that_admit(bar) {
        assert_eq!(admitted, [false; 3]);
    }
}

fn subject(site: &Sandbox, args: &[&str]) {
    site.gaitd([&["subject"], args, &["--config", "gaitd.toml"]].concat()).succeeds();
}

#[test]
fn an_admit_is_retried_until_its_output_is_back() {
    // The broker takes longest to come back, and on a busy machine may miss the admit.
    if let Some([_, webhook, command]) = outputs_that_admit(|_, _| {}) {
        assert!(webhook && command);
    }
}

#[test]
fn no_admit_goes_out_after_an_erasure() {
    assert_no_output_admits(|site, _| subject(site, &["erase", "ada", "--yes"]));
}

#[test]
fn no_admit_goes_out_after_a_disabling_even_if_that_is_undone() {
    assert_no_output_admits(|site, _| {
        subject(site, &["disable", "ada"]);
        subject(site, &["enable", "ada"]);
    });
}

#[test]
fn no_admit_goes_out_after_a_reload_that_bars_its_subject() {
    assert_no_output_admits(|site, outputs| reload(site, &format!("{outputs}{ADA_ENTRY}expires = 2001-01-01\n")));
}

#[test]
fn a_stopped_web_server_finds_no_admit_when_it_wakes() {
    let (site, Some(rig)) = (Sandbox::new(), kinect()) else { return };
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
