//! A connection to PostgreSQL on which nothing waits for ever.

use std::future::poll_fn;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpStream, UnixStream};
use tokio::sync::Notify;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_postgres::config::SslMode;
use tokio_postgres::types::ToSql;
use tokio_postgres::{AsyncMessage, Client, NoTls, Row};

use super::{Result, SiteError};
use crate::config::{DatabaseAddress, SiteSection};
use crate::daemon::net::{self, Certificates, Stream, Unreachable, secret};

/// A server that takes longer than this over one statement is taken to be out of reach.
const PATIENCE: Duration = Duration::from_secs(10);
/// The server's side of that. A door that vanishes while it holds the site's lock loses it before the others give up.
const SETTINGS: &str = "SET idle_in_transaction_session_timeout = '5s'; SET statement_timeout = '10s';
    SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
    SET tcp_user_timeout = '30s'; SET default_transaction_isolation = 'read committed'";
/// The protocol's `SSLRequest`: its length, and then the code 1234.5679.
const TLS_REQUEST: [u8; 8] = [0, 0, 0, 8, 0x04, 0xd2, 0x16, 0x2f];

/// After any error it must be dropped, which ends any transaction.
pub struct SiteConnection {
    client: Client,
    driver: JoinHandle<()>,
    news: Arc<Notify>,
}

impl SiteConnection {
    pub async fn open(site: &SiteSection) -> Result<Self> {
        let mut login = tokio_postgres::Config::new();
        // The stream has whatever TLS it needs before the driver sees it.
        login.user(&site.url.role).dbname(&site.url.database).application_name("gaitd").ssl_mode(SslMode::Disable);
        if let Some(password) = secret::fetch(site.password.as_ref(), site.password_file.as_deref()).await? {
            login.password(password.expose());
        }
        let stream = patiently(reach(site)).await?;
        let (client, mut messages) = patiently(login.connect_raw(stream, NoTls)).await?;

        let news = Arc::new(Notify::new());
        let bell = news.clone();
        let driver = tokio::spawn(async move {
            while let Some(Ok(message)) = poll_fn(|context| messages.poll_message(context)).await {
                if matches!(message, AsyncMessage::Notification(_)) {
                    bell.notify_one();
                }
            }
            bell.notify_one();
        });
        let connection = Self { client, driver, news };
        connection.run(SETTINGS).await?;
        Ok(connection)
    }

    /// Waits for a notification, or for the connection to close.
    pub async fn news(&self) {
        self.news.notified().await;
    }

    /// Runs statements that have no parameters.
    pub async fn run(&self, sql: &str) -> Result<()> {
        patiently(self.client.batch_execute(sql)).await
    }

    /// Runs one statement, and counts the rows that it changed.
    pub async fn execute(&self, sql: &str, params: &[&(dyn ToSql + Sync)]) -> Result<u64> {
        patiently(self.client.execute(sql, params)).await
    }

    /// Runs one statement, and reads each row that it gives.
    pub async fn query<T>(
        &self,
        sql: &str,
        params: &[&(dyn ToSql + Sync)],
        read: impl Fn(&Row) -> Result<T, tokio_postgres::Error>,
    ) -> Result<Vec<T>> {
        Ok(patiently(self.client.query(sql, params)).await?.iter().map(read).collect::<Result<_, _>>()?)
    }
}

impl Drop for SiteConnection {
    fn drop(&mut self) {
        self.driver.abort();
    }
}

async fn patiently<T, E: Into<SiteError>>(work: impl Future<Output = Result<T, E>>) -> Result<T> {
    timeout(PATIENCE, work).await.map_err(|_| SiteError::Silent)?.map_err(Into::into)
}

async fn reach(site: &SiteSection) -> Result<Box<dyn Stream>, Unreachable> {
    let certificates = Certificates { authorities: site.ca_file.as_deref(), identity: None };
    let tls = if site.uses_tls() { Some(certificates.connector().await?) } else { None };
    let connected = async {
        let (host, port) = match &site.url.server {
            DatabaseAddress::Tcp(host, port) => (host.as_str(), *port),
            DatabaseAddress::Socket(path) => return Ok(Box::new(UnixStream::connect(path).await?) as Box<dyn Stream>),
        };
        let mut socket = TcpStream::connect((host, port)).await?;
        socket.set_nodelay(true)?;
        match tls {
            Some(tls) => {
                socket.write_all(&TLS_REQUEST).await?;
                if socket.read_u8().await? != b'S' {
                    return Err(io::Error::other("it does not offer TLS; set `ssl = on` in its postgresql.conf"));
                }
                net::secure(&tls, host, socket).await
            }
            None if socket.peer_addr()?.ip().is_loopback() => Ok(Box::new(socket)),
            None => Err(io::Error::other("this name does not lead to loopback; write 127.0.0.1")),
        }
    };
    connected.await.map_err(|error| Unreachable::connecting(&site.url.server, &error))
}
