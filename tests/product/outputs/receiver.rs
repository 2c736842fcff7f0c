//! A web server that keeps what is posted to it.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::sync::{Arc, Mutex};

use serde::Serialize;
use serde_json::Value;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::support::Sandbox;
use crate::support::daemon::eventually;

pub const SECRET: &str = "whsec_b25seSBmb3IgdGhlIHRlc3RzIG9mIGdhaXRkLg==";
const ANY_PORT: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 0);

#[derive(Debug, Clone, Serialize)]
pub struct Post {
    pub target: String,
    pub headers: HashMap<String, String>,
    pub body: String,
}

impl Post {
    pub fn event(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}

pub struct Receiver {
    scheme: &'static str,
    address: SocketAddr,
    posts: Arc<Mutex<Vec<Post>>>,
}

impl Receiver {
    /// `answer` gives the status for an event, or nothing to leave the request hanging.
    pub fn new(answer: impl Fn(&Value) -> Option<u16> + Send + Sync + 'static) -> Self {
        Self::with_header("Server: test", answer)
    }

    /// The same, with this line in each answer.
    pub fn with_header(header: &'static str, answer: impl Fn(&Value) -> Option<u16> + Send + Sync + 'static) -> Self {
        let head = move |event: &Value| answer(event).map(|status| format!("{status} Said\r\n{header}"));
        Self::start(ANY_PORT, None, Arc::new(head))
    }

    /// Accepts everything, at this address.
    pub fn at(address: SocketAddr) -> Self {
        Self::start(address, None, Arc::new(accept))
    }

    /// Accepts everything, with the site's `host.pem`.
    pub fn with_tls(site: &Sandbox) -> Self {
        let certificate = CertificateDer::from_pem_file(site.path("host.pem")).unwrap();
        let key = PrivateKeyDer::from_pem_file(site.path("host.key")).unwrap();
        #[allow(deprecated, reason = "ring is the only provider built in")]
        let tls = ServerConfig::builder().with_no_client_auth().with_single_cert(vec![certificate], key).unwrap();
        Self::start(ANY_PORT, Some(Arc::new(tls)), Arc::new(accept))
    }

    fn start(address: SocketAddr, tls: Option<Arc<ServerConfig>>, answer: Arc<Answer>) -> Self {
        let listener = TcpListener::bind(address).unwrap();
        let scheme = if tls.is_some() { "https" } else { "http" };
        let receiver = Self { scheme, address: listener.local_addr().unwrap(), posts: Arc::default() };
        let posts = receiver.posts.clone();
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let (tls, posts, answer) = (tls.clone(), posts.clone(), answer.clone());
                std::thread::spawn(move || match tls {
                    Some(tls) => serve(StreamOwned::new(ServerConnection::new(tls).unwrap(), socket), &posts, &*answer),
                    None => serve(socket, &posts, &*answer),
                });
            }
        });
        receiver
    }

    /// A `[[webhook]]` entry that posts here.
    pub fn entry(&self, name: &str, more: &str) -> String {
        let url = format!("{}://{}/private-token?door=1", self.scheme, self.address);
        format!("[[webhook]]\nname = \"{name}\"\nurl = \"{url}\"\nsecret = \"{SECRET}\"\n{more}\n")
    }

    pub fn posts(&self) -> Vec<Post> {
        self.posts.lock().unwrap().clone()
    }

    /// One field of each event so far.
    pub fn fields(&self, field: &str) -> Vec<String> {
        self.posts().iter().map(|post| post.event()[field].as_str().unwrap().into()).collect()
    }

    #[track_caller]
    pub fn await_post(&self, kind: &str) -> Post {
        eventually(kind, || self.posts().into_iter().find(|post| post.event()["event"] == kind))
    }
}

/// Gives the head of an answer, from its status on.
type Answer = dyn Fn(&Value) -> Option<String> + Send + Sync;

fn accept(_: &Value) -> Option<String> {
    Some("204 No Content".into())
}

fn serve(stream: impl Read + Write, posts: &Mutex<Vec<Post>>, answer: &Answer) -> Option<()> {
    let mut stream = BufReader::new(stream);
    let mut head = stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let target = head.next()?.strip_prefix("POST ")?.strip_suffix(" HTTP/1.1")?.to_owned();
    let header = |line: String| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()));
    let headers: HashMap<_, _> = head.filter_map(header).collect();
    let mut body = vec![0; headers.get("content-length")?.parse().ok()?];
    stream.read_exact(&mut body).ok()?;
    let post = Post { target, headers, body: String::from_utf8(body).unwrap() };
    let status = answer(&post.event());
    posts.lock().unwrap().push(post);
    match status {
        Some(status) => write!(stream.get_mut(), "HTTP/1.1 {status}\r\nContent-Length: 0\r\n\r\n").ok(),
        None => stream.read(&mut [0]).ok().map(drop),
    }
}
