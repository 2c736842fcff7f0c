//! Brokers and web servers that set limits.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::broker::Broker;
use super::receiver::Receiver;
use super::{await_output, configure, leave_records, reload};
use crate::support::door::{ADA, ADA_ENTRY, kinect, walk};
use crate::support::{Run, Sandbox, assert_contains};

fn test_outputs(site: &Sandbox) -> Run {
    site.gaitd(["outputs", "test", "--config", "gaitd.toml"])
}

#[needs(kinect, mosquitto)]
#[test]
fn a_door_works_with_a_broker_that_retains_nothing_and_has_only_qos_0() {
    let site = Sandbox::new();
    let (rig, mut broker) = (kinect(), Broker::new(&site, "retain_available false"));
    broker.limit_tls_port("max_qos 0");
    site.record_ada();
    configure(&site, &format!("{}home_assistant = true\n{ADA_ENTRY}", broker.tls_section()));
    let (subscriber, mut daemon) = (broker.subscribe(None), site.daemon(Some(&rig)));
    subscriber.await_latest("gaitd/east/availability", "online");
    test_outputs(&site).succeeds().prints(&["retains nothing", "only QoS 0"]);

    site.await_frames(1);
    rig.play(walk(ADA, 0).frames());
    let (passage, admit) = (daemon.await_event("passage"), daemon.await_event("admit"));
    assert_eq!(subscriber.await_json("gaitd/east/admit"), admit);
    assert_eq!(subscriber.await_json("gaitd/east/passage")["id"], passage["id"]);
    assert_eq!(await_output(&site, "mqtt", "delivered", 2)["state"], "working");
    let bytes = |leaf| subscriber.on(&format!("gaitd/east/{leaf}"))[0].len();
    assert!(bytes("test") >= bytes("passage"), "a trial must need as much of the broker as a passage does");
    drop(daemon);
    subscriber.await_latest("gaitd/east/availability", "offline");
}

#[needs(kinect, mosquitto)]
#[test]
fn a_limit_on_size_fails_the_trial_and_holds_up_only_what_is_too_large() {
    for (limit, said) in [("max_packet_size 300", "the broker allows 300"), ("message_size_limit 300", "too large")] {
        let site = Sandbox::new();
        let (rig, broker) = (kinect(), Broker::new(&site, limit));
        configure(&site, &broker.open_section());
        test_outputs(&site).exits(1).prints(&["FAILED", said, "max_packet_size"]);

        leave_records(&site, "mqtt", ["x".repeat(300), "small".into()]);
        let (subscriber, _daemon) = (broker.subscribe(None), site.daemon(Some(&rig)));
        assert_eq!(subscriber.await_json("gaitd/east/sensor")["id"], "small");
        await_output(&site, "mqtt", "pending", 1);
        assert_contains(await_output(&site, "mqtt", "state", "failing")["fault"].as_str().unwrap(), &[said]);
        assert_eq!(subscriber.on("gaitd/east/availability"), ["online"]);
    }
}

#[needs(kinect)]
#[test]
fn a_webhook_waits_for_as_long_as_it_is_asked_to() {
    static CALLS: Mutex<Vec<Instant>> = Mutex::new(Vec::new());
    let (site, rig) = (Sandbox::new(), kinect());
    let receiver = Receiver::with_header("Retry-After: 4", |_| {
        let mut calls = CALLS.lock().unwrap();
        calls.push(Instant::now());
        Some(if calls.len() == 1 { 429 } else { 200 })
    });
    configure(&site, &receiver.entry("hook", "events = [\"sensor\"]"));
    leave_records(&site, "hook", ["a", "b"]);
    let _daemon = site.daemon(Some(&rig));
    await_output(&site, "hook", "delivered", 2);
    assert_eq!(receiver.fields("id"), ["a", "a", "b"]);
    let calls = CALLS.lock().unwrap();
    assert!(calls[1] - calls[0] >= Duration::from_secs(4));
}

#[needs(kinect)]
#[test]
fn a_webhook_that_is_gone_gets_nothing_more_until_a_reload() {
    let (site, rig, statuses) = (Sandbox::new(), kinect(), Mutex::new([410].into_iter()));
    let receiver = Receiver::new(move |_| statuses.lock().unwrap().next().or(Some(200)));
    let sections = receiver.entry("hook", "events = [\"sensor\"]");
    configure(&site, &sections);
    leave_records(&site, "hook", ["a", "b"]);
    let _daemon = site.daemon(Some(&rig));
    await_output(&site, "hook", "state", "failing");
    // Long enough for two retries.
    site.await_frames(100);
    let status = await_output(&site, "hook", "pending", 2);
    assert_contains(status["fault"].as_str().unwrap(), &["410 Gone", "reload"]);
    assert_eq!(receiver.fields("id"), ["a"]);

    reload(&site, &sections);
    await_output(&site, "hook", "delivered", 2);
    assert_eq!(receiver.fields("id"), ["a", "a", "b"]);
}
