//! Where a broker or a web server is.

use std::fmt;

use hyper::Uri;
use serde::Deserialize;

use super::Secret;

/// Each scheme with its protocol, whether it uses TLS, and its usual port.
const SCHEMES: [(&str, &str, bool, u16); 4] = [
    ("http", "http", false, 80),
    ("https", "http", true, 443),
    ("mqtt", "mqtt", false, 1883),
    ("mqtts", "mqtt", true, 8883),
];

/// A URL. It displays as its host and port alone, since many services put a token in the path.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Secret")]
pub struct Address {
    protocol: String,
    /// Whether the connection uses TLS.
    pub tls: bool,
    /// The name or IP address.
    pub host: String,
    /// The TCP port.
    pub port: u16,
    /// The host and any port, as written.
    pub authority: String,
    /// The path and query.
    pub target: Secret,
}

impl Address {
    /// `has_certificates` says whether the section names any, which a plain connection would silently ignore.
    pub(super) fn check(&self, protocol: &str, has_certificates: bool) -> Result<(), String> {
        if self.protocol != protocol {
            Err(format!("`url` must start with {protocol}s:// or {protocol}://"))
        } else if has_certificates && !self.tls {
            Err(format!("certificates are given, but `url` does not use TLS; start it with {protocol}s://"))
        } else {
            Ok(())
        }
    }
}

impl TryFrom<Secret> for Address {
    type Error = &'static str;

    fn try_from(url: Secret) -> Result<Self, Self::Error> {
        const FORM: &str = "this is not a URL; write it as mqtts://host:8883 or https://host/path, with no spaces";
        let url: Uri = url.expose().trim().parse().map_err(|_| FORM)?;
        let scheme = SCHEMES.into_iter().find(|scheme| Some(scheme.0) == url.scheme_str());
        let ((_, protocol, tls, usual_port), authority) = scheme.zip(url.authority()).ok_or(FORM)?;
        if authority.as_str().contains('@') {
            return Err("a URL must not hold a login; use `username` and `password_file`, or `authorization_file`");
        }
        let port = if authority == authority.host() { Some(usual_port) } else { authority.port_u16() };
        let host = Some(authority.host().trim_matches(['[', ']'])).filter(|host| !host.is_empty());
        Ok(Self {
            protocol: protocol.into(),
            tls,
            host: host.ok_or(FORM)?.into(),
            port: port.filter(|&port| port > 0).ok_or("a port is a number from 1 to 65535")?,
            authority: authority.to_string(),
            target: [url.path()].into_iter().chain(url.query()).collect::<Vec<_>>().join("?").into(),
        })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.authority.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(url: &str) -> Option<(bool, String, u16, String)> {
        let Address { tls, host, port, target, .. } = Secret::from(url.to_owned()).try_into().ok()?;
        Some((tls, host, port, target.expose().into()))
    }

    #[test]
    fn a_url_is_taken_apart_or_refused() {
        assert_eq!(parts("mqtts://broker"), Some((true, "broker".into(), 8883, "/".into())));
        assert_eq!(parts("http://[::1]:81?on=1"), Some((false, "::1".into(), 81, "/?on=1".into())));
        assert_eq!(parts(" HTTPS://a.test/b/c "), Some((true, "a.test".into(), 443, "/b/c".into())));
        for bad in ["broker:1883", "ftp://a", "http://a:99999", "http://a:x", "http://:80", "http://a/b c", ""] {
            assert_eq!(parts(bad), None, "{bad}");
        }
    }
}
