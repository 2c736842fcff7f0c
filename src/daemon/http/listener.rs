//! Connections: how many, for how long, and with what certificate.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

use super::HttpError;
use crate::config::Http;
use crate::daemon::Throttle;
use crate::daemon::context::DaemonContext;

const USUAL_PORT: u16 = 8470;
/// Well under the 1,024 files that a service may have open.
const MAX_CONNECTIONS: usize = 400;
const MAX_PER_ADDRESS: usize = 200;
const MAX_HEAD_BYTES: usize = 32 * 1024;
/// For the TLS handshake, and for each request's head from the end of the last response.
const HEAD_WITHIN: Duration = Duration::from_secs(10);
/// A client that takes nothing for this long is cut off.
const STALLED_AFTER: Duration = Duration::from_secs(30);
/// What the kernel holds for a client that is not reading, which would otherwise grow to megabytes.
const UNSENT_BYTES: usize = 128 * 1024;
/// How long responses under way get to finish once the daemon is stopping.
const GRACE: Duration = Duration::from_secs(1);

pub struct Listener {
    socket: TcpListener,
    tls: Option<TlsAcceptor>,
}

impl Listener {
    pub fn bind(http: &Http) -> Result<Self, HttpError> {
        let bind = |address| {
            let socket = std::net::TcpListener::bind(address).and_then(|socket| {
                socket.set_nonblocking(true)?;
                TcpListener::from_std(socket)
            });
            socket.map_err(|cause| HttpError::Listen(address, cause))
        };
        let tls = http.tls().map(acceptor).transpose()?;
        let socket = match http.listen {
            Some(address) => bind(address)?,
            None => bind((Ipv4Addr::LOCALHOST, USUAL_PORT).into()).or_else(|_| {
                tracing::warn!("port {USUAL_PORT} is taken, so the console and API are on another");
                bind((Ipv4Addr::LOCALHOST, 0).into())
            })?,
        };
        Ok(Self { socket, tls })
    }

    /// Where a browser finds the console.
    pub fn url(&self, http: &Http) -> std::io::Result<String> {
        let address = self.socket.local_addr()?;
        Ok(match (&self.tls, http.hosts.first()) {
            (None, _) => format!("http://{address}"),
            (Some(_), Some(host)) => format!("https://{host}:{}", address.port()),
            (Some(_), None) if address.ip().is_unspecified() => format!("https://localhost:{}", address.port()),
            (Some(_), None) => format!("https://{address}"),
        })
    }

    /// Serves until the daemon stops. A reload reads the certificate again.
    pub async fn serve(mut self, routes: Router, context: &DaemonContext) {
        let (mut connections, shutdown, mut config) = (JoinSet::new(), GracefulShutdown::new(), context.watch_config());
        let (mut seats, mut crowding) = (Seats::default(), Throttle::default());
        loop {
            tokio::select! {
                () = context.stopped() => break,
                Some(_) = connections.join_next() => {}
                Ok(()) = config.changed() => match context.config().http.tls().map(acceptor) {
                    Some(Ok(renewed)) => self.tls = Some(renewed),
                    Some(Err(error)) => tracing::error!("the old certificate stays in use: {error}"),
                    None => {}
                },
                accepted = self.socket.accept() => match accepted {
                    Ok((stream, peer)) => match seats.take(peer.ip()) {
                        Some(seat) => {
                            let visit = HttpConnection { peer, routes: routes.clone(), watcher: shutdown.watcher(), _seat: seat };
                            connections.spawn(visit.serve(stream, self.tls.clone()));
                        }
                        None => if let Some(remark) = crowding.allow(Instant::now()) {
                            tracing::warn!("too many HTTP connections, so one from {} was closed{remark}", peer.ip());
                        },
                    },
                    // Descriptors have run out, which takes a while to mend.
                    Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
                },
            }
        }
        drop(self);
        drop(timeout(GRACE, shutdown.shutdown()).await);
    }
}

fn acceptor((certificate, key): (&Path, &Path)) -> Result<TlsAcceptor, HttpError> {
    let fault = |path: &Path, cause: &dyn ToString| HttpError::Tls { path: path.to_owned(), cause: cause.to_string() };
    let chain = CertificateDer::pem_file_iter(certificate).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let chain = chain.map_err(|cause| fault(certificate, &cause))?;
    let secret = PrivateKeyDer::from_pem_file(key).map_err(|cause| fault(key, &cause))?;
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but needs nothing more than a C compiler")]
    let config = ServerConfig::builder_with_provider(ring::default_provider().into())
        .with_safe_default_protocol_versions()
        .and_then(|config| config.with_no_client_auth().with_single_cert(chain, secret));
    Ok(Arc::new(config.map_err(|cause| fault(certificate, &cause))?).into())
}

/// The open connections. Each holds a reference to its address's entry.
#[derive(Default)]
struct Seats(HashMap<IpAddr, Arc<()>>);

impl Seats {
    fn take(&mut self, address: IpAddr) -> Option<Arc<()>> {
        let taken = |seats: &Arc<()>| Arc::strong_count(seats) - 1;
        self.0.retain(|_, seats| taken(seats) > 0);
        let in_all: usize = self.0.values().map(taken).sum();
        let seats = self.0.entry(address).or_default();
        (in_all < MAX_CONNECTIONS && taken(seats) < MAX_PER_ADDRESS).then(|| seats.clone())
    }
}

/// One connection. Its faults are the client's, and are not logged.
struct HttpConnection {
    peer: SocketAddr,
    routes: Router,
    watcher: Watcher,
    _seat: Arc<()>,
}

impl HttpConnection {
    async fn serve(self, stream: TcpStream, tls: Option<TlsAcceptor>) {
        // The connection works without these options.
        let _ = stream.set_nodelay(true);
        let _ = rustix::net::sockopt::set_socket_send_buffer_size(&stream, UNSENT_BYTES);
        #[cfg(target_os = "linux")]
        let _ = rustix::net::sockopt::set_tcp_user_timeout(&stream, STALLED_AFTER.as_millis() as u32);
        let Some(tls) = tls else { return self.converse(stream).await };
        if let Ok(Ok(stream)) = timeout(HEAD_WITHIN, tls.accept(stream)).await {
            self.converse(stream).await;
        }
    }

    async fn converse(self, stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static) {
        let (routes, peer) = (TowerToHyperService::new(self.routes), self.peer);
        let service = service_fn(move |mut request: hyper::Request<hyper::body::Incoming>| {
            request.extensions_mut().insert(peer);
            routes.call(request)
        });
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(HEAD_WITHIN).max_header_size(MAX_HEAD_BYTES);
        drop(self.watcher.watch(http.serve_connection(TokioIo::new(stream), service)).await);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_address_cannot_take_every_seat() {
        let mut seats = Seats::default();
        let mut rush = |host| (0..300).filter_map(|_| seats.take([10, 0, 0, host].into())).collect::<Vec<_>>();
        let crowds = [rush(1), rush(2), rush(3)];
        assert_eq!(crowds.each_ref().map(Vec::len), [MAX_PER_ADDRESS, MAX_CONNECTIONS - MAX_PER_ADDRESS, 0]);
        drop(crowds);
        assert_eq!(rush(3).len(), MAX_PER_ADDRESS);
    }
}
