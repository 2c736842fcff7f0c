//! Addresses and certificates for the servers that tests start.

use std::net::Ipv4Addr;
use std::process::Command;

use super::{Run, Sandbox};

/// A loopback address for one server, so that no other test can take its ports while it is down.
pub fn own_loopback() -> Ipv4Addr {
    Ipv4Addr::new(127, rand::random_range(1..255), rand::random(), rand::random_range(1..255))
}

/// Makes `ca.pem`, and `host.pem` with `host.key` for this address.
pub fn certify(site: &Sandbox, host: Ipv4Addr) {
    let new = "req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1";
    let leaf = format!("-addext basicConstraints=CA:FALSE -addext subjectAltName=IP:{host} -CA ca.pem -CAkey ca.key");
    let openssl = |args: String| Run::of(Command::new("openssl").args(args.split(' ')).current_dir(site.path("")));
    openssl(format!("{new} -subj /CN=authority -keyout ca.key -out ca.pem")).succeeds();
    openssl(format!("{new} -subj /CN=host -keyout host.key -out host.pem {leaf}")).succeeds();
}
