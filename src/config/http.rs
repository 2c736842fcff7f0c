//! `[http]`: the API and console.

use std::net::{Ipv4Addr, SocketAddr};

use serde::Deserialize;

/// The `[http]` section.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Http {
    /// The address and port to serve on.
    pub listen: SocketAddr,
}

impl Default for Http {
    fn default() -> Self {
        Self { listen: (Ipv4Addr::LOCALHOST, 8470).into() }
    }
}
