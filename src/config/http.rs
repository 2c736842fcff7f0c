//! `[http]`: the API and console.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use serde::Deserialize;

/// The `[http]` section.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Http {
    /// Whether to serve at all.
    pub enabled: bool,
    /// The address and port to serve on. Without one it is loopback, on the usual port if that is free.
    pub listen: Option<SocketAddr>,
    /// Names by which browsers reach the daemon, such as a reverse proxy's.
    pub hosts: Vec<String>,
    /// The certificate chain, in PEM.
    pub tls_certificate: Option<PathBuf>,
    /// Its private key, in PEM.
    pub tls_key: Option<PathBuf>,
}

impl Default for Http {
    fn default() -> Self {
        Self { enabled: true, listen: None, hosts: Vec::new(), tls_certificate: None, tls_key: None }
    }
}

impl Http {
    /// The certificate and its key, if TLS is on.
    pub fn tls(&self) -> Option<(&Path, &Path)> {
        self.tls_certificate.as_deref().zip(self.tls_key.as_deref())
    }

    pub(super) fn check(&self) -> Result<(), String> {
        if self.tls_certificate.is_some() != self.tls_key.is_some() {
            return Err("[http] needs `tls_certificate` and `tls_key` together; give both or neither".into());
        }
        if let Some(address) = self.listen.filter(|address| !address.ip().to_canonical().is_loopback())
            && self.tls().is_none()
        {
            return Err(format!(
                "[http] would send tokens and names in the clear on {address}; give `tls_certificate` and `tls_key`, \
                 or listen on 127.0.0.1"
            ));
        }
        let in_name = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
        match self.hosts.iter().find(|host| host.is_empty() || !host.chars().all(in_name)) {
            Some(host) => Err(format!("[http] `hosts` has {host:?}; give a name alone, such as \"door.example.org\"")),
            None => Ok(()),
        }
    }
}
