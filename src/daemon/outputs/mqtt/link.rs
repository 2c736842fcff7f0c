//! One MQTT 5 connection, on which each packet is answered before the next is sent.
//!
//! This uses only the packets of `rumqttc`. Its client queues what it is given and sends it after a reconnection, which
//! an admit must never be.

use bytes::BytesMut;
use rumqttc::v5::mqttbytes::v5::{
    ConnAck, Connect, ConnectReturnCode, Disconnect, DisconnectReasonCode, LastWill, Login, Packet, PingReq,
    PubAckReason, Publish, PublishProperties,
};
use rumqttc::v5::mqttbytes::{Error as PacketError, QoS};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::Instant;

use super::limits::{Limits, RAISE_SIZE_LIMIT};
use crate::config::outputs::Mqtt;
use crate::daemon::net::{self, Certificates, Reset, Stream, secret};
use crate::daemon::outputs::message::Failure;

/// The broker publishes the last will after half as long again in silence.
const KEEP_ALIVE_S: u16 = 20;
/// A client with no subscriptions is sent only short answers.
const MAX_INCOMING_BYTES: u32 = 64 << 10;
/// The first byte of a DISCONNECT packet.
const DISCONNECT: u8 = 0xe0;
/// The reason code with which mosquitto refuses a payload over a limit that it does not state.
const PACKET_TOO_LARGE: u8 = DisconnectReasonCode::PacketTooLarge as u8;

pub struct BrokerLink {
    pub limits: Limits,
    stream: Box<dyn Stream>,
    reset: Reset,
    incoming: BytesMut,
    packet_id: u16,
}

impl BrokerLink {
    /// Logs in with a clean session, which ends with the connection. If it ends abruptly, the broker publishes
    /// "offline" to `will_topic`.
    pub async fn open(settings: &Mqtt, client_id: &str, will_topic: Option<&str>) -> Result<Self, Failure> {
        // A broker states its limits only in its answer, so the last will may ask too much at first.
        let mut limits = Limits::NONE;
        loop {
            let will = will_topic.map(|topic| LastWill::new(topic, "offline", limits.qos, limits.retains, None));
            let (mut link, answer) = Self::log_in(settings, client_id, will).await?;
            if answer.code == ConnectReturnCode::Success {
                link.limits = answer.properties.map_or(limits, |properties| limits.stated(&properties));
                return Ok(link);
            }
            limits = limits.after_refusal(answer.code).ok_or_else(|| refused_connection(answer.code))?;
        }
    }

    async fn log_in(settings: &Mqtt, client_id: &str, will: Option<LastWill>) -> Result<(Self, ConnAck), Failure> {
        let password = secret::fetch(settings.password.as_ref(), settings.password_file.as_deref()).await?;
        let password = password.as_ref().map_or("", |password| password.expose());
        let login = settings.username.as_deref().map(|username| Login::new(username, password));
        let identity = settings.cert_file.as_deref().zip(settings.key_file.as_deref());
        let certificates = Certificates { authorities: settings.ca_file.as_deref(), identity };
        let (stream, reset) = net::connect(&settings.url, certificates).await?;

        let mut link = Self { limits: Limits::NONE, stream, reset, incoming: BytesMut::new(), packet_id: 0 };
        let hello =
            Connect { keep_alive: KEEP_ALIVE_S, client_id: client_id.into(), clean_start: true, properties: None };
        let failure = match link.ask(&Packet::Connect(hello, will, login)).await {
            Ok(Packet::ConnAck(answer)) => return Ok((link, answer)),
            Ok(_) => out_of_turn(),
            Err(failure) => failure,
        };
        let advice = "check that it speaks MQTT 5, whether it wants TLS or a client certificate, and its limit on \
                      packet size";
        Err(Failure::Unsent(format!("{failure}; {advice}")))
    }

    /// Proves that the broker is there, and has read all that came before.
    pub async fn ping(&mut self) -> Result<(), Failure> {
        match self.ask(&Packet::PingReq(PingReq)).await? {
            Packet::PingResp(_) => Ok(()),
            _ => Err(out_of_turn()),
        }
    }

    /// Publishes at least once and retains if asked to, as far as the broker allows either.
    pub async fn publish(&mut self, topic: &str, payload: String, retain: bool) -> Result<(), Failure> {
        let mut publish = Publish::new(topic, self.limits.qos, payload, None);
        publish.retain = retain && self.limits.retains;
        self.send_confirmed(topic, publish).await
    }

    /// Publishes at most once, which brokers do not keep for absent subscribers. The expiry binds those set to do so.
    pub async fn publish_fleeting(&mut self, topic: &str, payload: String, expires: Instant) -> Result<(), Failure> {
        // The expiry is in whole seconds. One would outlast the admit, and to some brokers zero means never.
        let left_s = expires.saturating_duration_since(Instant::now()).as_secs() as u32;
        if left_s == 0 {
            return Err(Failure::late());
        }
        let properties = PublishProperties { message_expiry_interval: Some(left_s), ..PublishProperties::default() };
        self.send_confirmed(topic, Publish::new(topic, QoS::AtMostOnce, payload, Some(properties))).await
    }

    async fn send_confirmed(&mut self, topic: &str, mut publish: Publish) -> Result<(), Failure> {
        let is_acknowledged = publish.qos != QoS::AtMostOnce;
        if is_acknowledged {
            self.packet_id = self.packet_id.checked_add(1).unwrap_or(1);
            publish.pkid = self.packet_id;
        }
        self.limits.check_size(topic, publish.size())?;
        self.send(&Packet::Publish(publish)).await?;
        if !is_acknowledged {
            return self.ping().await;
        }
        let answer = match self.receive().await? {
            Packet::PubAck(answer) if answer.pkid == self.packet_id => answer,
            _ => return Err(out_of_turn()),
        };
        let advice = match answer.reason {
            PubAckReason::Success | PubAckReason::NoMatchingSubscribers => return Ok(()),
            PubAckReason::NotAuthorized => "check its access list",
            PubAckReason::QuotaExceeded => "raise its quota for this client",
            _ => "see its log",
        };
        Err(Failure::Refused(format!("the broker refused {topic} ({:?}); {advice}", answer.reason)))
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
        self.receive().await
    }

    async fn receive(&mut self) -> Result<Packet, Failure> {
        loop {
            // The library cannot read the shortest form, in which the reason has no properties after it.
            if let [DISCONNECT, 1, code, ..] = self.incoming[..] {
                return Err(code.try_into().map_or_else(lost, disconnected));
            }
            match Packet::read(&mut self.incoming, Some(MAX_INCOMING_BYTES)) {
                Ok(Packet::Disconnect(goodbye)) => return Err(disconnected(goodbye.reason_code)),
                Err(PacketError::InvalidConnectReturnCode(PACKET_TOO_LARGE)) => return Err(too_large()),
                Err(PacketError::InsufficientBytes(_)) => {}
                packet => return packet.map_err(lost),
            }
            if self.stream.read_buf(&mut self.incoming).await.map_err(lost)? == 0 {
                return Err(lost("it hung up"));
            }
        }
    }
}

fn refused_connection(code: ConnectReturnCode) -> Failure {
    use ConnectReturnCode as Code;
    let (what, advice) = match code {
        Code::BadUserNamePassword | Code::NotAuthorized => ("login", "check `username` and the password"),
        Code::ClientIdentifierNotValid => ("connection", "set a `client_id` that it accepts"),
        Code::TopicNameInvalid => ("connection", "set a `topic` that it accepts"),
        Code::UnsupportedProtocolVersion => ("connection", "it must speak MQTT 5"),
        Code::PacketTooLarge => ("connection", RAISE_SIZE_LIMIT),
        Code::UseAnotherServer | Code::ServerMoved => ("connection", "correct `url`"),
        _ => ("connection", "see its log"),
    };
    Failure::Unsent(format!("the broker refused the {what} ({code:?}); {advice}"))
}

fn disconnected(reason: DisconnectReasonCode) -> Failure {
    match reason {
        DisconnectReasonCode::PacketTooLarge => too_large(),
        DisconnectReasonCode::SessionTakenOver => lost("another client has the same id; set `client_id`"),
        reason => lost(format_args!("it ended the connection ({reason:?})")),
    }
}

fn too_large() -> Failure {
    Failure::Refused(format!("the broker refused a message as too large; {RAISE_SIZE_LIMIT}"))
}

fn lost(cause: impl std::fmt::Display) -> Failure {
    Failure::Unconfirmed(format!("lost the broker: {cause}"))
}

fn out_of_turn() -> Failure {
    lost("it answered out of turn")
}
