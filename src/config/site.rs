//! `[site]`: the database through which a site's doors share one gallery.

use std::fmt;
use std::net::IpAddr;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use jiff::SignedDuration;
use serde::Deserialize;
use tokio_postgres::config::{Host, SslMode};

use super::outputs::Secret;

const USUAL_PORT: u16 = 5432;
const STALE_AFTER_S: RangeInclusive<u32> = 2..=366 * 86_400;

/// The `[site]` section.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SiteSection {
    /// The PostgreSQL server, the role and the database.
    pub url: DatabaseUrl,
    /// The password itself.
    pub password: Option<Secret>,
    /// A file that holds the password.
    pub password_file: Option<PathBuf>,
    /// The authorities to trust in place of the system's.
    pub ca_file: Option<PathBuf>,
    /// How long the door goes on admitting after it last caught up.
    #[serde(default = "a_day")]
    pub stale_after_s: u32,
}

fn a_day() -> u32 {
    86_400
}

impl SiteSection {
    /// Whether the connection uses TLS, which always verifies the server. Nothing turns it off beyond this computer.
    pub fn uses_tls(&self) -> bool {
        !self.url.server.is_local() || self.url.ssl_mode == SslMode::Require || self.ca_file.is_some()
    }

    /// How long the door goes on admitting after it last caught up.
    pub fn stale_after(&self) -> SignedDuration {
        SignedDuration::from_secs(self.stale_after_s.into())
    }

    pub(super) fn check(&self, has_door_name: bool) -> Result<(), String> {
        let (least, most) = STALE_AFTER_S.into_inner();
        let range = format!("`stale_after_s` must be from {least} to {most}");
        let mistakes = [
            (!has_door_name, "needs a name for this door; put a line such as door = \"front\" above the first section"),
            (
                self.password.is_some() && self.password_file.is_some(),
                "has both `password` and `password_file`; keep one",
            ),
            (
                self.uses_tls() && self.url.ssl_mode == SslMode::Disable,
                "needs TLS with `ca_file`, and for any address but loopback; take `sslmode` out of `url`",
            ),
            (
                self.uses_tls() && matches!(self.url.server, DatabaseAddress::Socket(_)),
                "cannot use TLS on a Unix socket; remove `ca_file` and any `sslmode`",
            ),
            (!STALE_AFTER_S.contains(&self.stale_after_s), &range),
        ];
        mistakes.into_iter().find(|(made, _)| *made).map_or(Ok(()), |(_, problem)| Err(format!("[site] {problem}")))
    }
}

/// A PostgreSQL URL, with no password in it.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(try_from = "Secret")]
pub struct DatabaseUrl {
    /// Where the server listens.
    pub server: DatabaseAddress,
    /// Who to log in as.
    pub role: String,
    /// The database's name.
    pub database: String,
    ssl_mode: SslMode,
}

/// Where a PostgreSQL server listens.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum DatabaseAddress {
    /// A name or IP address, and a port.
    Tcp(String, u16),
    /// A Unix socket.
    Socket(PathBuf),
}

impl DatabaseAddress {
    fn is_local(&self) -> bool {
        match self {
            Self::Tcp(host, _) => host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()),
            Self::Socket(_) => true,
        }
    }
}

impl fmt::Display for DatabaseAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp(host, port) if host.contains(':') => write!(f, "[{host}]:{port}"),
            Self::Tcp(host, port) => write!(f, "{host}:{port}"),
            Self::Socket(path) => path.display().fmt(f),
        }
    }
}

impl TryFrom<Secret> for DatabaseUrl {
    type Error = &'static str;

    fn try_from(url: Secret) -> Result<Self, Self::Error> {
        const FORM: &str =
            "write the URL as postgresql://ROLE@HOST/DATABASE, with one host, an optional :PORT and no spaces";
        // TLS here is always what libpq calls verify-full, a word that the driver does not know.
        let url = Secret::from(url.expose().trim().replace("sslmode=verify-full", "sslmode=require"));
        let is_url = ["postgresql://", "postgres://"].iter().any(|scheme| url.expose().starts_with(scheme));
        if !is_url || url.expose().contains(char::is_whitespace) {
            return Err(FORM);
        }
        let mut settings = url.expose().split_once('?').into_iter().flat_map(|(_, query)| query.split('&'));
        if !settings.all(|setting| ["host=", "port=", "sslmode="].iter().any(|known| setting.starts_with(known))) {
            return Err("the URL may set only `host`, `port` and `sslmode`; see `password_file` and `ca_file`");
        }
        let parts: tokio_postgres::Config = url.expose().parse().map_err(|_| FORM)?;
        if parts.get_password().is_some() {
            return Err("a URL must not hold a password; use `password_file`");
        }
        let port =
            Some(parts.get_ports().last().copied().unwrap_or(USUAL_PORT)).filter(|&port| port > 0).ok_or(FORM)?;
        let server = match parts.get_hosts() {
            [Host::Tcp(host)] if !host.is_empty() => DatabaseAddress::Tcp(host.clone(), port),
            [Host::Unix(folder)] => DatabaseAddress::Socket(folder.join(format!(".s.PGSQL.{port}"))),
            _ => return Err(FORM),
        };
        let named = |name: Option<&str>| name.filter(|name| !name.is_empty()).map(str::to_owned).ok_or(FORM);
        Ok(Self {
            server,
            role: named(parts.get_user())?,
            database: named(parts.get_dbname())?,
            ssl_mode: parts.get_ssl_mode(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The server and whether it gets TLS, unless the section is refused.
    fn reached(url: &str) -> Option<(String, bool)> {
        let site: SiteSection = toml::from_str(&format!("url = {url:?}")).ok()?;
        site.check(true).ok().map(|()| (site.url.server.to_string(), site.uses_tls()))
    }

    #[test]
    fn no_url_reaches_another_computer_without_tls() {
        for (url, server, tls) in [
            ("postgresql://a@db.example/b", "db.example:5432", true),
            ("postgres://a@192.0.2.1:6/b?sslmode=prefer", "192.0.2.1:6", true),
            ("postgresql://a@/b?host=127.0.0.1.example&port=7", "127.0.0.1.example:7", true),
            ("postgresql://a@localhost/b?sslmode=verify-full", "localhost:5432", true),
            ("postgresql://a@[::1]/b?sslmode=disable", "[::1]:5432", false),
            ("postgresql://a@/b?host=/run/postgresql", "/run/postgresql/.s.PGSQL.5432", false),
        ] {
            assert_eq!(reached(url), Some((server.into(), tls)), "{url}");
        }
        for url in [
            "postgresql://a@db.example/b?sslmode=disable",
            "postgresql://a@db.example/b?sslmode=allow",
            "postgresql://a@localhost/b?hostaddr=192.0.2.1",
            "postgresql://a@localhost/b?host=db.example",
            "postgresql://a@localhost,db.example/b",
            "postgresql://a:secret@localhost/b",
            "postgresql://a@localhost/b?password=secret",
            "postgresql://localhost/b",
            "postgresql://a@localhost",
            "host=localhost user=a dbname=b",
        ] {
            assert_eq!(reached(url), None, "{url}");
        }
    }
}
