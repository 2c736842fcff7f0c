//! A door's topics, and how it describes itself to Home Assistant. Nothing that is retained names a person.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::config::outputs::{EventName, Mqtt};
use crate::daemon::Status;

/// What is escaped in a door's name, so that it is one level of a topic and no wildcard.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

pub struct Topics {
    base: String,
    /// The door's id for the broker and Home Assistant, both of which allow few characters.
    pub id: String,
    /// Topics and their retained payloads.
    pub discovery: Vec<(String, String)>,
}

impl Topics {
    pub fn new(settings: &Mqtt, door: &str) -> Self {
        let usual = || format!("gaitd/{}", utf8_percent_encode(door, ESCAPED));
        let base = settings.topic.as_ref().map_or_else(usual, ToString::to_string);
        let hash: String = Sha256::digest(&base)[..6].iter().map(|byte| format!("{byte:02x}")).collect();
        let mut topics = Self { base, id: format!("gaitd{hash}"), discovery: Vec::new() };
        if settings.home_assistant {
            let prefix = settings.discovery_prefix.as_deref().unwrap_or("homeassistant");
            let parts =
                parts().into_iter().filter(|part| part.needs.is_none_or(|name| settings.events.contains(&name)));
            topics.discovery = parts.map(|part| topics.describe(part, prefix, door)).collect();
        }
        topics
    }

    pub fn of(&self, leaf: &str) -> String {
        format!("{}/{leaf}", self.base)
    }

    pub fn availability(&self) -> String {
        self.of("availability")
    }

    pub fn state(&self) -> String {
        self.of("state")
    }

    pub fn retained(&self) -> Vec<String> {
        self.discovery.iter().map(|(topic, _)| topic.clone()).chain([self.state(), self.availability()]).collect()
    }

    /// The door's name is only ever a value. Templates are fixed text.
    fn describe(
        &self,
        DeviceComponent { component, object, leaf, mut config, .. }: DeviceComponent,
        prefix: &str,
        door: &str,
    ) -> (String, String) {
        let (id, version) = (&self.id, env!("CARGO_PKG_VERSION"));
        config["device"] = json!({ "identifiers": [id], "name": door, "model": "gaitd", "sw_version": version });
        config["origin"] = json!({ "name": "gaitd", "sw_version": version });
        if component == TRIGGER {
            config["topic"] = self.of(leaf).into();
        } else {
            config["state_topic"] = self.of(leaf).into();
            config["availability_topic"] = self.availability().into();
            config["unique_id"] = format!("{id}_{object}").into();
        }
        (format!("{prefix}/{component}/{id}/{object}/config"), config.to_string())
    }
}

/// What is retained under [`Topics::state`].
pub fn state_of(status: &Status) -> String {
    let (healthy, problems) = (status.failure().is_none(), status.problem_kinds());
    json!({ "sensor": status.state, "subjects": status.subjects, "healthy": healthy, "problems": problems }).to_string()
}

const TRIGGER: &str = "device_automation";

/// An entity or a trigger of the door's device.
struct DeviceComponent {
    component: &'static str,
    object: &'static str,
    /// The last level of the topic that feeds it.
    leaf: &'static str,
    needs: Option<EventName>,
    config: Value,
}

fn parts() -> [DeviceComponent; 7] {
    let part = |component, object, leaf, needs, config| DeviceComponent { component, object, leaf, needs, config };
    // A trigger, because an entity's state is restored after an outage, and an automation could take that for an admit.
    let admit = json!({
        "automation_type": "trigger",
        "type": "admit",
        "subtype": "door",
        "value_template": "{{ 'admit' if as_datetime(value_json.expires) > now() else 'expired' }}",
        "payload": "admit",
    });
    let passage = json!({
        "name": "Passage",
        "icon": "mdi:walk",
        "event_types": ["identified", "unknown", "ambiguous", "not_acquired"],
        "value_template": "{{ {'event_type': value_json.verdict, 'subject': value_json.subject, \
            'admit': value_json.admit, 'reason': value_json.reason, 'time': value_json.time} | to_json }}",
    });
    let alert = json!({
        "name": "Alert",
        "icon": "mdi:alert",
        "event_types": ["alert"],
        "value_template": "{{ {'event_type': 'alert', 'reason': value_json.reason, 'time': value_json.time} | to_json }}",
    });
    let walker = json!({
        "name": "Last walker",
        "icon": "mdi:account",
        "value_template": "{{ value_json.subject or '(' ~ value_json.verdict ~ ')' }}",
    });
    let kinect = json!({
        "name": "Kinect",
        "device_class": "connectivity",
        "entity_category": "diagnostic",
        "value_template": "{{ 'ON' if value_json.sensor == 'streaming' else 'OFF' }}",
    });
    let enrolled = json!({
        "name": "Enrolled",
        "icon": "mdi:account-group",
        "entity_category": "diagnostic",
        "state_class": "measurement",
        "value_template": "{{ value_json.subjects }}",
    });
    let problem = json!({
        "name": "Problem",
        "device_class": "problem",
        "entity_category": "diagnostic",
        "value_template": "{{ 'OFF' if value_json.healthy else 'ON' }}",
    });
    [
        part(TRIGGER, "admit", "admit", Some(EventName::Admit), admit),
        part("event", "passage", "passage", Some(EventName::Passage), passage),
        part("event", "alert", "alert", Some(EventName::Alert), alert),
        part("sensor", "walker", "passage", Some(EventName::Passage), walker),
        part("binary_sensor", "kinect", "state", None, kinect),
        part("sensor", "enrolled", "state", None, enrolled),
        part("binary_sensor", "problem", "state", None, problem),
    ]
}
