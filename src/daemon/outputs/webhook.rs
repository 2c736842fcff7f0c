//! Posts events, signed as the Standard Webhooks specification says.

use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use hyper::header::{AUTHORIZATION, CONNECTION, CONTENT_TYPE, DATE, HOST, HeaderValue, RETRY_AFTER, USER_AGENT};
use hyper::http::response::Parts;
use hyper::{HeaderMap, Request};
use hyper_util::rt::TokioIo;
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use sha2::Sha256;
use tokio::time::{Instant, timeout_at};
use zeroize::Zeroizing;

use super::message::{Failure, Message};
use crate::config::outputs::{Secret, Webhook};
use crate::daemon::lock;
use crate::daemon::net::{self, Certificates, Reset, Stream, secret};

/// The specification's bounds on a key.
const KEY_BYTES: std::ops::RangeInclusive<usize> = 24..=64;
/// A longer `Retry-After` is taken for a mistake, which would otherwise outlast the records themselves.
const LONGEST_PAUSE: Duration = Duration::from_secs(24 * 3600);

/// Each post has a connection of its own, so none waits behind another.
pub struct Poster {
    settings: Webhook,
    /// Held from an admit's check of the receiver until it has connected, so that no other post gets in between.
    next_in_line: tokio::sync::Mutex<()>,
    /// The moment before which the receiver has asked for no more.
    paused_until: Mutex<Option<Instant>>,
    /// Set once the receiver has answered 410.
    gone: OnceLock<Failure>,
}

struct Credentials {
    /// More than one while a secret is being replaced.
    keys: Vec<Zeroizing<Vec<u8>>>,
    authorization: Option<HeaderValue>,
}

impl Poster {
    pub fn new(settings: Webhook) -> Self {
        Self { settings, next_in_line: Default::default(), paused_until: Mutex::new(None), gone: OnceLock::new() }
    }

    pub async fn post(&self, message: &Message) -> Result<(), Failure> {
        if let Some(gone) = self.gone.get() {
            return Err(gone.clone());
        }
        let Webhook { url, timeout, .. } = &self.settings;
        let deadline = message.give_up_at(timeout.0);
        let (credentials, stream, reset) = self.connect(deadline, message.deadline().is_some()).await?;
        let exchange = timeout_at(deadline, exchange(stream, self.request(message, credentials)));
        let answer = match message.hand_over(exchange).await? {
            Ok(Ok(answer)) => answer,
            Ok(Err(error)) => return Err(Failure::Unconfirmed(format!("{url} gave no HTTP answer: {error}"))),
            Err(_) => return Err(Failure::Unconfirmed(net::silence(url))),
        };
        reset.release();
        if answer.status.is_success() { Ok(()) } else { Err(self.note_failure(&answer)) }
    }

    fn note_failure(&self, answer: &Parts) -> Failure {
        let mut said = format!("{} answered {}", self.settings.url, answer.status);
        if let Some(wait) = retry_after(&answer.headers, Timestamp::now()) {
            *lock(&self.paused_until) = Some(Instant::now() + wait);
            said += ", and asked for a pause";
        }
        match answer.status.as_u16() {
            300..400 => Failure::Refused(format!("{said}; redirects are not followed, so correct `url`")),
            408 | 429 | 502..=504 => Failure::Unconfirmed(said),
            410 => {
                let gone = Failure::Gone(format!("{said}, so nothing more is sent; correct `url`, and reload"));
                self.gone.get_or_init(|| gone).clone()
            }
            _ => Failure::Refused(said),
        }
    }

    pub fn paused_until(&self) -> Option<Instant> {
        *lock(&self.paused_until)
    }

    /// Does all that an admit would, short of the request.
    pub async fn probe(&self) -> Result<(), Failure> {
        self.connect(Instant::now() + self.settings.timeout.0, true).await.map(|(_, _, reset)| reset.release())
    }

    pub async fn check_files(&self) -> Result<(), Failure> {
        self.credentials().await?;
        if self.settings.url.tls {
            self.certificates().connector().await?;
        }
        Ok(())
    }

    /// The kernel accepts connections for a receiver that is stopped or busy, which would read an admit whenever it
    /// woke. So an admit needs a sign of life first. A TLS handshake is one.
    async fn connect(
        &self,
        deadline: Instant,
        for_admit: bool,
    ) -> Result<(Credentials, Box<dyn Stream>, Reset), Failure> {
        let Webhook { url, check_first, .. } = &self.settings;
        let silence = |_| Failure::Unsent(net::silence(url));
        let credentials = timeout_at(deadline, self.credentials()).await.map_err(silence)??;
        let place = timeout_at(deadline, self.next_in_line.lock()).await.map_err(silence)?;
        let place = (for_admit && *check_first && !url.tls).then_some(place);
        if place.is_some() {
            net::check_awake(url, deadline).await?;
        }
        let (stream, reset) = timeout_at(deadline, net::connect(url, self.certificates())).await.map_err(silence)??;
        Ok((credentials, stream, reset))
    }

    fn certificates(&self) -> Certificates<'_> {
        Certificates { authorities: self.settings.ca_file.as_deref(), identity: None }
    }

    async fn credentials(&self) -> Result<Credentials, Failure> {
        let Webhook { secret, secret_file, authorization_file, .. } = &self.settings;
        let secret = secret::fetch(secret.as_ref(), secret_file.as_deref()).await?;
        let keys = secret.as_ref().and_then(parse_keys).ok_or_else(|| {
            let problem = format!("it must be whsec_ and 24 to 64 bytes in base64, as from: {}", Webhook::NEW_SECRET);
            secret::bad(secret_file.as_deref().unwrap_or("`secret`".as_ref()), problem)
        })?;
        let mut authorization = None;
        if let Some(file) = authorization_file {
            let value = secret::read(file).await?.expose().trim().parse();
            authorization = Some(value.map_err(|_| secret::bad(file, "it must be one line, such as: Bearer TOKEN"))?);
        }
        Ok(Credentials { keys, authorization })
    }

    fn request(&self, message: &Message, Credentials { keys, authorization }: Credentials) -> Request<String> {
        let (id, time_s, body) = (message.field("id"), Timestamp::now().as_second(), message.event.to_string());
        let signatures: Vec<_> = keys.iter().map(|key| sign(key, id, time_s, &body)).collect();
        let mut request = Request::post(self.settings.url.target.expose())
            .header(HOST, &self.settings.url.authority)
            .header(USER_AGENT, concat!("gaitd/", env!("CARGO_PKG_VERSION")))
            .header(CONTENT_TYPE, "application/json")
            .header(CONNECTION, "close")
            .header("webhook-id", id)
            .header("webhook-timestamp", time_s)
            .header("webhook-signature", signatures.join(" "));
        if let Some(authorization) = authorization {
            request = request.header(AUTHORIZATION, authorization);
        }
        request.body(body).expect("the target and the host come from a parsed URL, and the rest is ASCII")
    }
}

/// The answer's body is never read.
async fn exchange(stream: Box<dyn Stream>, request: Request<String>) -> hyper::Result<Parts> {
    // Small relay boards tend to match header names by case.
    let mut http = hyper::client::conn::http1::Builder::new();
    let (mut sender, connection) = http.title_case_headers(true).handshake(TokioIo::new(stream)).await?;
    let mut answer = std::pin::pin!(sender.send_request(request));
    let answer = tokio::select! {
        answer = &mut answer => answer,
        _ = connection => answer.await,
    };
    answer.map(|answer| answer.into_parts().0)
}

/// The wait that `Retry-After` asks for. A date is measured from the receiver's own, in case the clocks differ.
fn retry_after(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let date = |value: &HeaderValue| DateTimeParser::new().parse_timestamp(value.as_bytes()).ok();
    let value = headers.get(RETRY_AFTER)?;
    let wait = match value.to_str().ok()?.trim().parse() {
        Ok(seconds) => Duration::from_secs(seconds),
        Err(_) => date(value)?.duration_since(headers.get(DATE).and_then(date).unwrap_or(now)).try_into().ok()?,
    };
    Some(wait.min(LONGEST_PAUSE))
}

fn parse_keys(secret: &Secret) -> Option<Vec<Zeroizing<Vec<u8>>>> {
    let key = |word: &str| {
        let key = BASE64_STANDARD_NO_PAD.decode(word.trim_start_matches("whsec_").trim_end_matches('=')).ok()?;
        KEY_BYTES.contains(&key.len()).then(|| Zeroizing::new(key))
    };
    secret.expose().split_whitespace().map(key).collect::<Option<Vec<_>>>().filter(|keys| !keys.is_empty())
}

fn sign(key: &[u8], id: &str, time_s: i64, body: &str) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    format!("v1,{}", BASE64_STANDARD.encode(mac.chain_update(format!("{id}.{time_s}.{body}")).finalize().into_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys(text: &str) -> Option<Vec<Zeroizing<Vec<u8>>>> {
        parse_keys(&text.to_owned().into())
    }

    /// The vector with which the specification's reference libraries test themselves.
    #[test]
    fn the_signature_matches_the_reference_vector() {
        let key = &keys("whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw").unwrap()[0];
        let signature = sign(key, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1_614_265_330, r#"{"test": 2432232314}"#);
        assert_eq!(signature, "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=");
    }

    #[test]
    fn retry_after_is_seconds_or_a_date_and_is_bounded() {
        let wait_s = |headers: &[(&str, &str)]| {
            let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
            retry_after(&headers.collect(), Timestamp::UNIX_EPOCH).map(|wait| wait.as_secs())
        };
        let (minute, two_minutes) = ("Thu, 01 Jan 1970 00:01:00 GMT", "Thu, 01 Jan 1970 00:02:00 GMT");
        assert_eq!(wait_s(&[("retry-after", "30")]), Some(30));
        assert_eq!(wait_s(&[("retry-after", two_minutes)]), Some(120));
        assert_eq!(wait_s(&[("retry-after", two_minutes), ("date", minute)]), Some(60));
        assert_eq!(wait_s(&[("retry-after", minute), ("date", two_minutes)]), None);
        assert_eq!(wait_s(&[("retry-after", "18446744073709551615")]), Some(86_400));
        assert_eq!(wait_s(&[("retry-after", "soon")]), None);
    }

    #[test]
    fn a_weak_or_garbled_secret_is_refused() {
        for secret in [" ", "whsec_", "whsec_c2hvcnQ=", "a password", "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw !"] {
            assert!(keys(secret).is_none(), "{secret}");
        }
    }
}
