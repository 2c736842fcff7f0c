//! A real mosquitto, and its own subscriber.

use std::fs::{self, File};
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::process::{Child, Command};

use serde_json::Value;
use tempfile::NamedTempFile;

use crate::support::daemon::{Running, eventually};
use crate::support::tls::{certify, own_loopback};
use crate::support::{Run, Sandbox, assert_declared};

const MOSQUITTO: &str = "/usr/sbin/mosquitto";
pub const PASSWORD: &str = "correct-horse-battery";
const OPEN_PORT: u16 = 21883;
const TLS_PORT: u16 = 28883;

/// Has an open port for the test, and one that wants TLS, a client certificate and a password.
pub struct Broker {
    host: Ipv4Addr,
    folder: PathBuf,
    process: Option<Running>,
}

impl Broker {
    /// A running broker, with `extra` among its settings.
    pub fn new(site: &Sandbox, extra: &str) -> Self {
        assert_declared("mosquitto");
        let host = own_loopback();
        certify(site, host);
        site.write("password", format!("\u{feff}{PASSWORD}\r\n"));
        site.write("acl", "user door\ntopic gaitd/#\ntopic homeassistant/#\n");
        let mut add_user = Command::new("mosquitto_passwd");
        Run::of(add_user.args(["-c", "-b", "users", "door", PASSWORD]).current_dir(site.path(""))).succeeds();
        let settings = format!(
            "per_listener_settings true\nuser root\npersistence true\nset_tcp_nodelay true\n{extra}\n\
             listener {OPEN_PORT} {host}\nallow_anonymous true\n\
             listener {TLS_PORT} {host}\ncafile ca.pem\ncertfile host.pem\nkeyfile host.key\n\
             require_certificate true\npassword_file users\nacl_file acl\n"
        );
        site.write("mosquitto.conf", settings);
        let mut broker = Self { host, folder: site.path(""), process: None };
        broker.start();
        broker
    }

    pub fn start(&mut self) {
        let process = Running::start(Command::new(MOSQUITTO).args(["-c", "mosquitto.conf"]).current_dir(&self.folder));
        // Its ports open sooner than this, and before it would stop cleanly.
        process.await_log(" running");
        self.process = Some(process);
    }

    /// Restarts it with one more setting for the port that wants TLS, which is the last in its file.
    pub fn limit_tls_port(&mut self, setting: &str) {
        self.stop();
        let file = self.folder.join("mosquitto.conf");
        fs::write(&file, fs::read_to_string(&file).unwrap() + setting + "\n").unwrap();
        self.start();
    }

    /// Its sessions and retained messages are there when it starts again.
    pub fn stop(&mut self) {
        self.process.take().unwrap().stop().succeeds();
    }

    pub fn pid(&self) -> u32 {
        self.process.as_ref().unwrap().pid()
    }

    pub fn open_section(&self) -> String {
        format!("[mqtt]\nurl = \"mqtt://{}:{OPEN_PORT}\"\n", self.host)
    }

    pub fn tls_section(&self) -> String {
        let files =
            "ca_file = \"ca.pem\"\ncert_file = \"host.pem\"\nkey_file = \"host.key\"\npassword_file = \"password\"";
        format!("[mqtt]\nurl = \"mqtts://{}:{TLS_PORT}\"\nusername = \"door\"\n{files}\n", self.host)
    }

    /// Subscribes to everything. The broker keeps messages for a `session` while it is away.
    pub fn subscribe(&self, session: Option<&str>) -> Subscriber {
        let heard = NamedTempFile::new().unwrap();
        let mut command = self.client("mosquitto_sub");
        command.args(["-t", "#", "-F", "%t %p"]).args(session.iter().flat_map(|id| ["-c", "-i", id]));
        let child = command.stdout(File::create(heard.path()).unwrap()).spawn().unwrap();
        let subscriber = Subscriber { child, heard };
        self.catch_up(&subscriber);
        subscriber
    }

    /// Waits until a subscriber has all that was published or retained before now.
    pub fn catch_up(&self, subscriber: &Subscriber) {
        let mark = rand::random::<u64>().to_string();
        eventually("the subscriber", || {
            Run::of(self.client("mosquitto_pub").args(["-t", "mark", "-m", &mark])).succeeds();
            subscriber.on("mark").contains(&mark).then_some(())
        });
    }

    /// Each retained topic with its payload.
    pub fn retained(&self) -> Vec<(String, String)> {
        self.subscribe(None).all().into_iter().filter(|(topic, _)| topic != "mark").collect()
    }

    fn client(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.args(["-h", &self.host.to_string(), "-p", &OPEN_PORT.to_string(), "-q", "1"]);
        command
    }
}

pub struct Subscriber {
    child: Child,
    heard: NamedTempFile,
}

impl Subscriber {
    fn all(&self) -> Vec<(String, String)> {
        let text = fs::read_to_string(self.heard.path()).unwrap();
        let lines = text.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n')?.split_once(' '));
        lines.map(|(topic, payload)| (topic.into(), payload.into())).collect()
    }

    /// The payloads so far on a topic.
    pub fn on(&self, topic: &str) -> Vec<String> {
        self.all().into_iter().filter(|(heard, _)| heard == topic).map(|(_, payload)| payload).collect()
    }

    #[track_caller]
    pub fn await_json(&self, topic: &str) -> Value {
        serde_json::from_str(&eventually(topic, || self.on(topic).into_iter().next())).unwrap()
    }

    /// Waits until the latest payload on a topic is this one.
    #[track_caller]
    pub fn await_latest(&self, topic: &str, payload: &str) {
        eventually(payload, || self.on(topic).pop().filter(|latest| latest == payload));
    }
}

impl Drop for Subscriber {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
