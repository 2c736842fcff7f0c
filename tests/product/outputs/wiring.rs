//! `gaitd outputs`, and mistakes in setting outputs up.

use std::net::Ipv4Addr;

use serde_json::json;

use super::broker::{Broker, PASSWORD};
use super::receiver::{Receiver, SECRET};
use super::{await_output, configure, read};
use crate::support::door::kinect;
use crate::support::tls::certify;
use crate::support::{Run, Sandbox};

fn outputs(site: &Sandbox, args: &[&str]) -> Run {
    site.gaitd([&["outputs"], args, &["--config", "gaitd.toml"]].concat())
}

#[needs(kinect, mosquitto)]
#[test]
fn a_test_opens_no_door_and_an_admit_opens_only_the_one_named() {
    let site = Sandbox::new();
    let (rig, broker) = (kinect(), Broker::new(&site, ""));
    let [lock, log] = [(); 2].map(|()| Receiver::new(|_| Some(200)));
    let hooks = lock.entry("lock", "") + &log.entry("log", "events = [\"passage\"]");
    configure(&site, &format!("{}{hooks}[[command]]\nrun = [\"tee\", \"opened\"]\n", broker.tls_section()));
    let (subscriber, _daemon) = (broker.subscribe(None), site.daemon(Some(&rig)));
    subscriber.await_latest("gaitd/east/availability", "online");

    outputs(&site, &["test"]).succeeds().prints(&["connected; sent nothing", "found the program", "delivered a test"]);
    assert_eq!(subscriber.await_json("gaitd/east/test")["door"], "east");
    assert_eq!(log.fields("event"), ["test"]);
    assert!(lock.posts().is_empty() && !site.path("opened").exists());

    outputs(&site, &["admit", "command"]).succeeds();
    assert!(read(&site, "opened").contains(r#""test":true"#) && lock.posts().is_empty());
    site.gaitd(["audit", "--config", "gaitd.toml"]).succeeds().prints(&["sent a test admit"]);
    outputs(&site, &["admit", "log"]).exits(2).says(&["`events`"]);
    outputs(&site, &["admit", "lok"]).exits(2).says(&["mqtt, lock, log, command"]);
    broker.catch_up(&subscriber);
    assert!(subscriber.on("gaitd/east/admit").is_empty());
    assert_eq!(subscriber.on("gaitd/east/availability"), ["online"]);
}

#[needs(mosquitto)]
#[test]
fn a_broker_that_cannot_be_used_says_why() {
    let site = Sandbox::new();
    let broker = Broker::new(&site, "");
    site.write("wrong", "wrong-password");
    let faults = [
        ("\"password\"", "\"wrong\"", "refused the login"),
        ("\"password\"", "\"absent\"", "absent: No such file"),
        ("ca_file", "#", "`ca_file`"),
        ("\"ca.pem\"", "\"wrong\"", "holds no certificate"),
        ("\"host.key\"", "\"ca.key\"", "ca.key"),
        ("cert_file = \"host.pem\"\nkey_file", "#", "client certificate"),
        ("username", "topic = \"forbidden\"\nusername", "refused forbidden/test"),
        (":28883", ":21883", "cannot connect"),
    ];
    for (from, to, said) in faults {
        configure(&site, &broker.tls_section().replace(from, to));
        let run = outputs(&site, &["test"]).exits(1).prints(&["FAILED", said]);
        assert!(!format!("{run:?}").contains(PASSWORD) && !format!("{run:?}").contains("wrong-password"));
    }
}

#[needs(openssl, python)]
#[test]
fn a_webhook_uses_tls_a_token_and_two_secrets_from_files() {
    let site = Sandbox::new();
    certify(&site, Ipv4Addr::LOCALHOST);
    let (receiver, newer) = (Receiver::with_tls(&site), "whsec_YSBuZXdlciBzZWNyZXQgZm9yIHRoZSB0ZXN0cy4=");
    configure(&site, &receiver.entry("hook", ""));
    outputs(&site, &["admit", "hook"]).exits(1).prints(&["UnknownIssuer", "`ca_file`"]);

    site.write("secrets", format!("\u{feff}{newer}\r\n\r\n{SECRET}\r\n"));
    site.write("token", "Bearer abc\n");
    let files = "secret_file = \"secrets\"\nauthorization_file = \"token\"\nca_file = \"ca.pem\"";
    configure(&site, &receiver.entry("hook", files).replace("secret =", "#"));
    outputs(&site, &["admit", "hook"]).succeeds();
    let [post] = &receiver.posts()[..] else { panic!("one post") };
    assert_eq!(post.headers["authorization"], "Bearer abc");
    site.write("post.json", json!(post).to_string());
    let _ = [newer, SECRET].map(|secret| site.python("verify_webhook.py", &[secret, "post.json"]));
}

#[needs(kinect)]
#[test]
fn a_missing_file_shows_before_anyone_is_at_the_door_and_a_trial_quotes_the_program() {
    let (site, rig) = (Sandbox::new(), kinect());
    let hook = Receiver::new(|_| Some(200)).entry("hook", "secret_file = \"absent\"").replace("secret =", "#");
    let stuck = "[[command]]\nname = \"stuck\"\nrun = [\"sh\", \"-c\", \"echo jammed >&2; exit 3\"]\n";
    configure(&site, &format!("{hook}{stuck}[[command]]\nrun = [\"./relay on\"]\n"));
    let daemon = site.daemon(Some(&rig));
    let _ = ["hook", "command"].map(|name| await_output(&site, name, "state", "failing"));
    site.gaitd(["status", "--config", "gaitd.toml"]).succeeds().prints(&["absent: No such file", "separate item"]);
    outputs(&site, &["admit", "stuck"]).exits(1).prints(&["exit status: 3", "it said: jammed"]);
    site.write("absent", SECRET);
    await_output(&site, "hook", "state", "working");
    assert!(!daemon.stop().succeeds().stderr.contains("jammed"));
}

#[test]
fn each_mistake_is_named_and_no_secret_is_repeated() {
    let site = Sandbox::new();
    let (mqtt, hook) = ("[mqtt]\nurl = 'mqtt://door.invalid'\n", "[[webhook]]\nurl = 'http://door.invalid'\n");
    let mistakes = [
        (format!("{mqtt}password = 7654321"), "in quotes"),
        (format!("{mqtt}password = \"7654321"), "line 3"),
        (format!("{mqtt}pasword = '7654321'"), "`password`"),
        (format!("{mqtt}password = '7654321'"), "`username`"),
        (format!("{mqtt}topic = 'a/#'"), "+ or #"),
        (format!("{mqtt}ca_file = 'ca.pem'"), "mqtts://"),
        ("[mqtt]\nurl = 'mqtt://me:7654321@door.invalid'".into(), "login"),
        ("[[webhook]]\nurl = 'door.invalid/7654321'".into(), "not a URL"),
        ("webhook = [{ secret = '7654321', uri = '' }]".into(), "`url`"),
        (hook.into(), "whsec_"),
        (format!("{hook}secret = '7654321'\nevents = ['admitt']"), "`admit`"),
        (format!("{hook}secret = '7654321'\ntimeout_s = nan"), "timeout_s"),
        (format!("{hook}secret = ''\n{hook}secret = ''"), "`name`"),
        ("[[mqtt]]\nurl = 'mqtt://door.invalid'".into(), "write [mqtt]"),
        ("[command]\nrun = ['true']".into(), "[[double brackets]]"),
        ("[[command]]\nrun = 'open door'".into(), "must be a list"),
        ("[[command]]\nrun = []".into(), "a program"),
        ("[[command]]\nrun = ['true']\nafter = []".into(), "`after` must start"),
        ("[[command]]\nrun = ['true']\nafter = ['true', '{subject}']".into(), "told of no event"),
        ("[[command]]\nrun = ['true']\nevents = []".into(), "`events` is empty"),
        ("[[command]]\nrun = ['true', '{name}']".into(), "the fields are"),
        ("[[command]]\nrun = ['sh', '-c', 'echo {subject}']".into(), "GAITD_SUBJECT"),
    ];
    for (text, said) in mistakes {
        site.write("gaitd.toml", text);
        let run = site.gaitd(["status", "--config", "gaitd.toml"]).exits(2).says(&["gaitd.toml", said]);
        assert!(!run.stderr.contains("7654321"), "{}", run.stderr);
    }
}
