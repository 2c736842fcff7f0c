//! Who may call the API, from where, and how much.

use std::io::Read;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::json;

use crate::support::api::{ANY_PORT, Api};
use crate::support::daemon::{Running, eventually};
use crate::support::gallery::EMPTY_ROOM;
use crate::support::tls::certify;
use crate::support::{Run, Sandbox, assert_contains};

fn site_with(http: &str) -> Sandbox {
    let site = Sandbox::with_people(&[]);
    site.list(&format!("{EMPTY_ROOM}{http}"), &[]);
    site
}

fn door(http: &str) -> (Sandbox, Running, Api) {
    let site = site_with(&format!("{ANY_PORT}{http}"));
    let daemon = site.daemon(None);
    let api = site.api(&daemon, "operator");
    (site, daemon, api)
}

#[test]
fn each_route_takes_exactly_the_tokens_that_its_description_lists() {
    let (site, daemon, operator) = door("");
    let (anyone, guesser) = (operator.with("authorization", ""), operator.bearing(&"a".repeat(43)));
    let others = ["read-only", "badge"].map(|role| (role, site.api(&daemon, role)));
    for (path, operations) in operator.get("openapi.json")["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            // The query spares the event stream from running for ever.
            let request = format!("{} {}?after=x", method.to_uppercase(), path.replace(['{', '}'], ""));
            let is_public = operation["security"] == json!([]);
            assert_eq!(is_public, path == "/healthz");
            // No one is enrolled, so the door is not healthy.
            for stranger in [&anyone, &guesser] {
                stranger.call(&request).is(if is_public { 503 } else { 401 });
            }
            for (role, api) in &others {
                let is_listed = is_public || operation["security"].to_string().contains(role);
                let reply = api.call(&request);
                assert_eq!(reply.status != 403, is_listed, "{role} {request}");
                assert!(!reply.text().contains("lists what there is"), "{request} is no route");
            }
        }
    }
    assert_eq!(anyone.call("GET nothing").is(401).header("www-authenticate"), "Bearer");
    assert_contains(anyone.call("GET /").is(200).header("content-security-policy"), &["default-src 'none'"]);
}

#[test]
fn each_path_takes_exactly_the_methods_that_its_description_lists() {
    let (_site, _daemon, operator) = door("");
    for (path, operations) in operator.get("openapi.json")["paths"].as_object().unwrap() {
        let refusal = operator.call(&format!("OPTIONS {}", path.replace(['{', '}'], ""))).is(405);
        let allowed = refusal.header("allow").to_lowercase();
        let mut methods: Vec<_> = allowed.split(',').filter(|&method| method != "head").collect();
        methods.sort_unstable();
        assert_eq!(methods, operations.as_object().unwrap().keys().collect::<Vec<_>>(), "{path}");
    }
}

#[test]
fn tokens_last_until_rotated_and_a_link_signs_in_once() {
    let (site, daemon, api) = door("");
    assert_eq!(site.path("state/operator.token").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let link = site.admin("console --read-only").succeeds().stdout;
    let invited = api.bearing(link.trim().strip_prefix(&format!("{}/#login=", daemon.url())).unwrap());
    invited.call("GET status").is(401);
    let session = api.bearing(invited.call("POST session").is(201).json()["secret"].as_str().unwrap());
    invited.call("POST session").is(401);
    session.call("POST session").is(401);
    assert_eq!(session.get("status")["role"], "read-only");

    let old = site.api(&daemon, "read-only");
    let new = site.admin("token read-only --rotate").succeeds().stdout;
    assert_eq!([&old, &session, &api.bearing(new.trim())].map(|api| api.call("GET status").status), [401, 401, 200]);
    let log = daemon.stop().succeeds().stderr;
    let _daemon = site.daemon(None);
    assert_eq!(site.token("read-only"), new.trim());
    assert!(!log.contains(&site.token("operator")));
}

#[test]
fn other_web_pages_are_refused_even_with_a_token() {
    let (_site, daemon, api) = door("hosts = [\"door.example\"]\n");
    for (header, value, status) in [
        ("host", "localhost:9000", 200),
        ("host", "[::1]:9000", 200),
        ("host", "Door.example", 200),
        ("host", "other.example", 403),
        ("host", "localhost.other.example", 403),
        ("host", "", 403),
        ("origin", &daemon.url(), 200),
        ("origin", "https://door.example", 200),
        ("origin", "http://127.0.0.1:1", 403),
        ("origin", "https://other.example", 403),
        ("origin", "null", 403),
        ("sec-fetch-site", "same-origin", 200),
        ("sec-fetch-site", "same-site", 403),
        ("sec-fetch-site", "cross-site", 403),
    ] {
        let reply = api.with(header, value).call("GET subjects");
        assert_eq!((reply.status, reply.header("access-control-allow-origin")), (status, ""), "{header}: {value}");
    }
    api.with("host", "other.example").call("GET /").refuses(403, "`hosts`");
}

#[test]
fn headers_streams_connections_and_changes_are_limited() {
    let (_site, daemon, api) = door("");
    let streams: Vec<_> = (0..128).map(|_| api.events("")).collect();
    api.call("GET events").refuses(429, "128 streams");
    let mut idle: Vec<_> = (0..73).map(|_| TcpStream::connect(&api.address).unwrap()).collect();
    assert_eq!(idle[72].read(&mut [0]).unwrap(), 0);
    daemon.await_log("too many HTTP connections");
    drop((streams, idle));
    let answers = || api.begin("GET /healthz", "").read(&mut [0]).ok().filter(|&read| read > 0);
    eventually("a free connection", answers);
    eventually("free streams", || api.call("GET /metrics").text().contains("gaitd_http_streams 0.0").then_some(()));

    let refused = (0..5000).map(|_| api.call("DELETE session")).find(|reply| reply.status != 204).unwrap();
    assert_eq!(refused.is(429).header("retry-after"), "1");
    api.with("authorization", "").call("GET /healthz").is(503);
    api.with("padding", &"a".repeat(32 * 1024)).call("GET status").is(431);
}

#[test]
fn daemons_with_no_address_run_side_by_side_but_a_chosen_address_must_be_free() {
    let sites = [site_with(""), site_with("")];
    let daemons = sites.each_ref().map(|site| site.daemon(None));
    for (site, daemon) in sites.iter().zip(&daemons) {
        site.api(daemon, "read-only").get("status");
    }
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let http = format!("[http]\nlisten = \"{}\"\n", taken.local_addr().unwrap());
    site_with(&http).admin("run").exits(1).says(&["cannot listen on 127.0.0.1", "`listen`"]);

    let site = site_with(&format!("{http}enabled = false\n"));
    let _daemon = site.daemon(None);
    site.admin("console").exits(1).says(&["switched off"]);
}

#[needs(curl, openssl)]
#[test]
fn any_other_address_needs_tls_and_a_reload_renews_the_certificate() {
    site_with("[http]\nlisten = \"0.0.0.0:0\"\n").admin("run").exits(2).says(&["in the clear", "tls_certificate"]);
    let site = site_with(&format!("{ANY_PORT}tls_certificate = \"host.pem\"\ntls_key = \"host.key\"\n"));
    site.admin("run").exits(1).says(&["host.pem"]);
    certify(&site, Ipv4Addr::LOCALHOST);
    let daemon = site.daemon(None);
    let fetch = |url: &str| {
        let options = ["--silent", "--noproxy", "*", "--cacert", "ca.pem"];
        Run::of(Command::new("curl").args(options).arg(format!("{url}/healthz")).current_dir(site.path("")))
    };
    fetch(&daemon.url()).succeeds().prints(&["no_one_admitted"]);
    assert_ne!(fetch(&daemon.url().replace("https", "http")).status, Some(0));

    certify(&site, Ipv4Addr::LOCALHOST);
    assert_ne!(fetch(&daemon.url()).status, Some(0));
    site.admin("reload").succeeds();
    eventually("the new certificate", || fetch(&daemon.url()).status.filter(|&status| status == 0));
}
