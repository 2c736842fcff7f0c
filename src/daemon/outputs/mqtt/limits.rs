//! What a broker allows, which gaitd keeps within.

use rumqttc::v5::mqttbytes::QoS;
use rumqttc::v5::mqttbytes::v5::{ConnAckProperties, ConnectReturnCode};

use crate::daemon::outputs::message::Failure;

pub const RAISE_SIZE_LIMIT: &str = "raise its limit (in mosquitto, `max_packet_size` and `message_size_limit`)";

/// A broker ends the connection of a client that goes beyond these.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Limits {
    /// The highest that gaitd wants and the broker allows.
    pub qos: QoS,
    pub retains: bool,
    max_packet_bytes: Option<u32>,
}

impl Limits {
    pub const NONE: Self = Self { qos: QoS::AtLeastOnce, retains: true, max_packet_bytes: None };

    /// Takes in what a broker said of itself when it accepted a connection.
    pub fn stated(mut self, properties: &ConnAckProperties) -> Self {
        if properties.max_qos == Some(0) {
            self.qos = QoS::AtMostOnce;
        }
        self.retains &= properties.retain_available != Some(0);
        self.max_packet_bytes = properties.max_packet_size;
        self
    }

    /// The limits to try next, if a connection was refused for asking too much of its last will.
    pub fn after_refusal(self, code: ConnectReturnCode) -> Option<Self> {
        let lower = match code {
            ConnectReturnCode::RetainNotSupported => Self { retains: false, ..self },
            ConnectReturnCode::QoSNotSupported => Self { qos: QoS::AtMostOnce, ..self },
            _ => self,
        };
        (lower != self).then_some(lower)
    }

    pub fn check_size(self, topic: &str, packet_bytes: usize) -> Result<(), Failure> {
        match self.max_packet_bytes {
            Some(most) if packet_bytes > most as usize => Err(Failure::Refused(format!(
                "{topic} needs a packet of {packet_bytes} bytes, and the broker allows {most}; {RAISE_SIZE_LIMIT}"
            ))),
            _ => Ok(()),
        }
    }

    /// What the door goes without, as clauses to follow a sentence.
    pub fn consequences(self) -> String {
        let mut clauses = String::new();
        if !self.retains {
            clauses += "; the broker retains nothing, so the door's state is repeated each minute";
        }
        if self.qos == QoS::AtMostOnce {
            clauses += "; the broker allows only QoS 0, so an absent subscriber misses records";
        }
        clauses
    }
}
