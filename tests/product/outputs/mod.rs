//! MQTT, webhooks and commands, through the real binary.

mod admits;
mod broker;
mod limits;
pub mod receiver;
mod records;
mod relay;
mod wiring;
mod withdrawal;

use gait_store::{Outgoing, Store};
use gaitd::config::Config;
use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::daemon::eventually;
use crate::support::door::PATIENT_KINECT;

/// Special to HTML, SQL, MQTT, CSV, shells and templates.
const AWKWARD: &str = "<b>O'Neil/#+,=1 $(id) {{door}}";

/// Writes the configuration of a door called `east`.
fn configure(site: &Sandbox, sections: &str) {
    site.write("gaitd.toml", format!("door = \"east\"\n{PATIENT_KINECT}{sections}"));
}

fn reload(site: &Sandbox, sections: &str) {
    configure(site, sections);
    site.gaitd(["reload", "--config", "gaitd.toml"]).succeeds();
}

/// Waits until an output's status has this value in this field, and gives that status.
#[track_caller]
fn await_output(site: &Sandbox, name: &str, field: &str, value: impl Into<Value>) -> Value {
    let value = value.into();
    let matches = |output: &&Value| output["name"] == name && output[field] == value;
    eventually(&format!("{field} = {value} for {name}"), || {
        site.status()["outputs"].as_array()?.iter().find(matches).cloned()
    })
}

/// Leaves sensor records with these ids in an output's outbox, as an earlier run of the daemon might have.
fn leave_records(site: &Sandbox, output: &str, ids: impl IntoIterator<Item = impl ToString>) {
    let record = |id: String| Outgoing {
        output: output.into(),
        time: jiff::Timestamp::now(),
        event: json!({ "event": "sensor", "id": id, "state": "back" }),
    };
    let records: Vec<_> = ids.into_iter().map(|id| record(id.to_string())).collect();
    Store::open(&Config::load(&site.path("gaitd.toml")).unwrap().for_store())
        .unwrap()
        .enqueue(&records, records.len() + 9)
        .unwrap();
}

fn read(site: &Sandbox, file: &str) -> String {
    std::fs::read_to_string(site.path(file)).unwrap_or_default()
}
