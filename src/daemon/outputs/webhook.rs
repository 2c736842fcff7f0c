//! Posts events, signed as the Standard Webhooks specification says.

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use hyper::header::{AUTHORIZATION, CONNECTION, CONTENT_TYPE, HOST, HeaderValue, USER_AGENT};
use hyper::{Request, StatusCode};
use hyper_util::rt::TokioIo;
use jiff::Timestamp;
use sha2::Sha256;
use tokio::time::{Instant, timeout_at};
use zeroize::Zeroizing;

use super::message::{Failure, Message};
use crate::config::outputs::{Secret, Webhook};
use crate::daemon::net::{self, Certificates, Reset, Stream, secret};

/// The specification's bounds on a key.
const KEY_BYTES: std::ops::RangeInclusive<usize> = 24..=64;

/// Each post has a connection of its own, so none waits behind another.
pub struct Poster(pub Webhook);

struct Credentials {
    /// More than one while a secret is being replaced.
    keys: Vec<Zeroizing<Vec<u8>>>,
    authorization: Option<HeaderValue>,
}

impl Poster {
    pub async fn post(&self, message: &Message) -> Result<(), Failure> {
        let Webhook { url, timeout, .. } = &self.0;
        let deadline = message.give_up_at(timeout.0);
        let (credentials, stream, reset) = self.connect(deadline).await?;
        let exchange = timeout_at(deadline, exchange(stream, self.request(message, credentials)));
        let status = match message.hand_over(exchange).await? {
            Ok(Ok(status)) => status,
            Ok(Err(error)) => return Err(Failure::Unconfirmed(format!("{url} gave no HTTP answer: {error}"))),
            Err(_) => return Err(Failure::Unconfirmed(net::silence(url))),
        };
        reset.release();
        let answer = format!("{url} answered {status}");
        match status.as_u16() {
            200..300 => Ok(()),
            300..400 => Err(Failure::Refused(format!("{answer}; redirects are not followed, so correct `url`"))),
            408 | 429 | 502..=504 => Err(Failure::Unconfirmed(answer)),
            _ => Err(Failure::Refused(answer)),
        }
    }

    pub async fn probe(&self) -> Result<(), Failure> {
        self.connect(Instant::now() + self.0.timeout.0).await.map(|(_, _, reset)| reset.release())
    }

    pub async fn check_files(&self) -> Result<(), Failure> {
        self.credentials().await?;
        if self.0.url.tls {
            self.certificates().connector().await?;
        }
        Ok(())
    }

    async fn connect(&self, deadline: Instant) -> Result<(Credentials, Box<dyn Stream>, Reset), Failure> {
        let connect = async {
            let credentials = self.credentials().await?;
            let (stream, reset) = net::connect(&self.0.url, self.certificates()).await?;
            Ok((credentials, stream, reset))
        };
        timeout_at(deadline, connect).await.map_err(|_| Failure::Unsent(net::silence(&self.0.url)))?
    }

    fn certificates(&self) -> Certificates<'_> {
        Certificates { authorities: self.0.ca_file.as_deref(), identity: None }
    }

    async fn credentials(&self) -> Result<Credentials, Failure> {
        let Webhook { secret, secret_file, authorization_file, .. } = &self.0;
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
        let mut request = Request::post(self.0.url.target.expose())
            .header(HOST, &self.0.url.authority)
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
async fn exchange(stream: Box<dyn Stream>, request: Request<String>) -> hyper::Result<StatusCode> {
    // Small relay boards tend to match header names by case.
    let mut http = hyper::client::conn::http1::Builder::new();
    let (mut sender, connection) = http.title_case_headers(true).handshake(TokioIo::new(stream)).await?;
    let mut answer = std::pin::pin!(sender.send_request(request));
    let answer = tokio::select! {
        answer = &mut answer => answer,
        _ = connection => answer.await,
    };
    answer.map(|answer| answer.status())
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
    fn a_weak_or_garbled_secret_is_refused() {
        for secret in [" ", "whsec_", "whsec_c2hvcnQ=", "a password", "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw !"] {
            assert!(keys(secret).is_none(), "{secret}");
        }
    }
}
