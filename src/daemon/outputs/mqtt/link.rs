//! One MQTT 5 connection, on which each packet is answered before the next is sent.
//!
//! This uses only the packets of `rumqttc`. Its client queues what it is given and sends it after a reconnection, which
//! an admit must never be.

use bytes::BytesMut;
use rumqttc::v5::mqttbytes::v5::{
    Connect, ConnectReturnCode, Disconnect, DisconnectReasonCode, LastWill, Login, Packet, PingReq, PubAckReason,
    Publish, PublishProperties,
};
use rumqttc::v5::mqttbytes::{Error as PacketError, QoS};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::Instant;

use crate::config::outputs::Mqtt;
use crate::daemon::net::{self, Certificates, Reset, Stream, secret};
use crate::daemon::outputs::message::Failure;

/// The broker publishes the last will after half as long again in silence.
const KEEP_ALIVE_S: u16 = 20;
/// A client with no subscriptions is sent only short answers.
const MAX_INCOMING_BYTES: u32 = 64 << 10;

pub struct Link {
    stream: Box<dyn Stream>,
    reset: Reset,
    incoming: BytesMut,
    packet_id: u16,
}

impl Link {
    /// Logs in with a clean session, which ends with the connection.
    pub async fn open(settings: &Mqtt, client_id: &str, will: Option<LastWill>) -> Result<Self, Failure> {
        let password = secret::fetch(settings.password.as_ref(), settings.password_file.as_deref()).await?;
        let password = password.as_ref().map_or("", |password| password.expose());
        let login = settings.username.as_deref().map(|username| Login::new(username, password));
        let identity = settings.cert_file.as_deref().zip(settings.key_file.as_deref());
        let certificates = Certificates { authorities: settings.ca_file.as_deref(), identity };
        let (stream, reset) = net::connect(&settings.url, certificates).await?;

        let mut link = Self { stream, reset, incoming: BytesMut::new(), packet_id: 0 };
        let hello =
            Connect { keep_alive: KEEP_ALIVE_S, client_id: client_id.into(), clean_start: true, properties: None };
        let problem = match link.ask(&Packet::Connect(hello, will, login)).await {
            Ok(Packet::ConnAck(answer)) if answer.code == ConnectReturnCode::Success => return Ok(link),
            Ok(Packet::ConnAck(answer)) => {
                format!("the broker refused the login ({:?}); check `username` and the password", answer.code)
            }
            other => {
                let failure = other.map_or_else(|failure| failure, |_| out_of_turn());
                format!("{failure}; check that it speaks MQTT 5, and whether it wants TLS or a client certificate")
            }
        };
        Err(Failure::Unsent(problem))
    }

    /// Proves that the broker is there, and has read all that came before.
    pub async fn ping(&mut self) -> Result<(), Failure> {
        match self.ask(&Packet::PingReq(PingReq)).await? {
            Packet::PingResp(_) => Ok(()),
            _ => Err(out_of_turn()),
        }
    }

    /// Publishes at least once.
    pub async fn publish(&mut self, topic: &str, payload: String, retain: bool) -> Result<(), Failure> {
        self.packet_id = self.packet_id.checked_add(1).unwrap_or(1);
        let publish = Publish { pkid: self.packet_id, retain, ..Publish::new(topic, QoS::AtLeastOnce, payload, None) };
        match self.ask(&Packet::Publish(publish)).await? {
            Packet::PubAck(answer) if answer.pkid == self.packet_id => match answer.reason {
                PubAckReason::Success | PubAckReason::NoMatchingSubscribers => Ok(()),
                reason => {
                    Err(Failure::Refused(format!("the broker refused {topic} ({reason:?}); check its access list")))
                }
            },
            _ => Err(out_of_turn()),
        }
    }

    /// Publishes at most once, which brokers do not keep for absent subscribers. The expiry binds those set to do so.
    pub async fn publish_fleeting(&mut self, topic: &str, payload: String, expires: Instant) -> Result<(), Failure> {
        // To some brokers zero means never.
        let left_s = expires.saturating_duration_since(Instant::now()).as_secs().max(1) as u32;
        let properties = PublishProperties { message_expiry_interval: Some(left_s), ..PublishProperties::default() };
        self.send(&Packet::Publish(Publish::new(topic, QoS::AtMostOnce, payload, Some(properties)))).await?;
        self.ping().await
    }

    /// Leaves without the last will being published.
    pub async fn close(mut self) {
        if self.send(&Packet::Disconnect(Disconnect::new(DisconnectReasonCode::NormalDisconnection))).await.is_ok() {
            self.reset.release();
        }
    }

    async fn send(&mut self, packet: &Packet) -> Result<(), Failure> {
        let mut bytes = BytesMut::new();
        packet.write(&mut bytes, None).map_err(lost)?;
        self.stream.write_all(&bytes).await.map_err(lost)?;
        self.stream.flush().await.map_err(lost)
    }

    async fn ask(&mut self, packet: &Packet) -> Result<Packet, Failure> {
        self.send(packet).await?;
        loop {
            match Packet::read(&mut self.incoming, Some(MAX_INCOMING_BYTES)) {
                Ok(Packet::Disconnect(goodbye)) => return Err(lost(format_args!("{:?}", goodbye.reason_code))),
                Err(PacketError::InsufficientBytes(_)) => {}
                packet => return packet.map_err(lost),
            }
            if self.stream.read_buf(&mut self.incoming).await.map_err(lost)? == 0 {
                return Err(lost("it hung up"));
            }
        }
    }
}

fn lost(cause: impl std::fmt::Display) -> Failure {
    Failure::Unconfirmed(format!("lost the broker: {cause}"))
}

fn out_of_turn() -> Failure {
    lost("it answered out of turn")
}
