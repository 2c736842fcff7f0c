//! Connections, with or without TLS, that take back what they have not yet delivered.

pub mod secret;

use std::fmt::Display;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rustix::net::sockopt::set_socket_linger;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::OnceCell;
use tokio::time::{Instant, timeout_at};
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use tokio_rustls::rustls::{self, CertificateError, ClientConfig, RootCertStore};

use crate::config::outputs::Address;

/// Why no connection was made. The text holds no secret.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unreachable(pub String);

impl Unreachable {
    pub fn connecting(server: impl Display, error: &io::Error) -> Self {
        Self(format!("cannot connect to {server}: {error}{}", advice(error)))
    }
}

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// A connection is reset when it is dropped, unless this is released first.
///
/// After an ordinary close the kernel goes on resending for minutes, so an admit that was written just as a cable was
/// pulled would arrive when it was plugged in again. A reset discards it.
pub struct Reset(OwnedFd);

impl Reset {
    fn arm(socket: &TcpStream) -> io::Result<Self> {
        set_socket_linger(socket, Some(Duration::ZERO))?;
        socket.as_fd().try_clone_to_owned().map(Self)
    }

    /// Everything has been answered, so the connection may close politely.
    pub fn release(self) {
        let _ = set_socket_linger(&self.0, None);
    }
}

/// Whom to trust, and who to be.
#[derive(Clone, Copy)]
pub struct Certificates<'a> {
    pub authorities: Option<&'a Path>,
    /// A certificate and its key.
    pub identity: Option<(&'a Path, &'a Path)>,
}

impl Certificates<'_> {
    pub async fn connector(self) -> Result<TlsConnector, Unreachable> {
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds with a C compiler alone")]
        let config = ClientConfig::builder();
        let config = config.with_root_certificates(self.roots().await?);
        let Some((certificate, key_file)) = self.identity else {
            return Ok(Arc::new(config.with_no_client_auth()).into());
        };
        let key = PrivateKeyDer::from_pem_slice(secret::read(key_file).await?.expose().as_bytes());
        let key = key.map_err(|_| secret::bad(key_file, "it holds no unencrypted private key in PEM form"))?;
        let config = config.with_client_auth_cert(read_certificates(certificate).await?, key);
        Ok(Arc::new(config.map_err(|error| secret::bad(key_file, error))?).into())
    }

    async fn roots(self) -> Result<Arc<RootCertStore>, Unreachable> {
        static SYSTEM: OnceCell<Arc<RootCertStore>> = OnceCell::const_new();
        let trust = |certificates| {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(certificates);
            Arc::new(roots)
        };
        let load = async || {
            let found = tokio::task::spawn_blocking(rustls_native_certs::load_native_certs).await;
            trust(found.map(|found| found.certs).unwrap_or_default())
        };
        match self.authorities {
            Some(file) => read_certificates(file).await.map(trust),
            None => Ok(SYSTEM.get_or_init(load).await.clone()),
        }
    }
}

async fn read_certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>, Unreachable> {
    let found =
        CertificateDer::pem_slice_iter(secret::read(file).await?.expose().as_bytes()).collect::<Result<Vec<_>, _>>();
    found.ok().filter(|found| !found.is_empty()).ok_or_else(|| secret::bad(file, "it holds no certificate in PEM form"))
}

/// Sets no time limit of its own.
pub async fn connect(
    address: &Address,
    certificates: Certificates<'_>,
) -> Result<(Box<dyn Stream>, Reset), Unreachable> {
    let tls = if address.tls { Some(certificates.connector().await?) } else { None };
    let connected = async {
        let socket = TcpStream::connect((address.host.as_str(), address.port)).await?;
        socket.set_nodelay(true)?;
        let reset = Reset::arm(&socket)?;
        let Some(tls) = tls else { return Ok((Box::new(socket) as Box<dyn Stream>, reset)) };
        Ok((secure(&tls, &address.host, socket).await?, reset))
    };
    connected.await.map_err(|error| Unreachable::connecting(address, &error))
}

/// Proves that a server's program is taking connections, by ending an empty one and waiting for it to do the same.
/// No request is made, since a relay may act on any.
pub async fn check_awake(address: &Address, deadline: Instant) -> Result<(), Unreachable> {
    let connected = timeout_at(deadline, TcpStream::connect((address.host.as_str(), address.port))).await;
    let connected = connected.map_err(|_| Unreachable(silence(address)))?;
    let mut socket = connected.map_err(|error| Unreachable::connecting(address, &error))?;
    let reaction = async {
        socket.shutdown().await?;
        socket.read(&mut [0]).await
    };
    // Small boards close by a reset, so an error is a sign of life too.
    timeout_at(deadline, reaction).await.map(drop).map_err(|_| {
        let advice = "it is stopped or busy, or leaves empty connections open (see `check_first`)";
        Unreachable(format!("{}: {advice}", silence(address)))
    })
}

/// Starts TLS, and verifies that the other end is `host`.
pub async fn secure(tls: &TlsConnector, host: &str, socket: TcpStream) -> io::Result<Box<dyn Stream>> {
    let name = ServerName::try_from(host.to_owned()).map_err(io::Error::other)?;
    Ok(Box::new(tls.connect(name, socket).await?))
}

fn advice(error: &io::Error) -> &'static str {
    match error.get_ref().and_then(|cause| cause.downcast_ref()) {
        Some(rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer)) => {
            "; give the certificate of the authority that signed it as `ca_file`"
        }
        Some(rustls::Error::InvalidCertificate(_)) => {
            "; it must be in date, signed by a separate authority, and list this host as a subject alternative name"
        }
        Some(_) => "; check that this port uses TLS",
        None => "",
    }
}

pub fn silence(address: &Address) -> String {
    format!("{address} did not answer in time")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::outputs::Secret;

    #[tokio::test]
    async fn an_abandoned_connection_is_reset_and_a_finished_one_is_closed() {
        let server = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = Secret::from(format!("http://{}", server.local_addr().unwrap())).try_into().unwrap();
        for (finished, seen) in [(false, Err(io::ErrorKind::ConnectionReset)), (true, Ok(0))] {
            let (stream, reset) = connect(&address, Certificates { authorities: None, identity: None }).await.unwrap();
            let (mut far_end, _) = server.accept().await.unwrap();
            if finished {
                reset.release();
            } else {
                drop(reset);
            }
            drop(stream);
            assert_eq!(far_end.read(&mut [0]).await.map_err(|error| error.kind()), seen);
        }
    }
}
