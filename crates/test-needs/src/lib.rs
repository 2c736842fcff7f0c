//! `#[needs(postgres, faketime)]`, above `#[test]`, ignores a test on a computer that lacks one of those, and says why.
//!
//! Rust's test runner can ignore a test only at compile time, so that is when they are looked for.

use std::process::Command;

use proc_macro::{Delimiter, Group, TokenStream, TokenTree};

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
/// With this set no test is ignored for a need, so one that lacks anything fails.
const ARE_REQUIRED: bool = option_env!("GAITD_TEST_REQUIRE_TOOLS").is_some();

/// What a need comes to in words, and a shell command that succeeds if it is met.
fn describe(need: &str) -> (&'static str, &'static str) {
    match need {
        "chromium" => ("chromium, with `npm ci` run in console/", "ls /usr/bin/chromium console/node_modules"),
        "curl" => ("curl", "command -v curl"),
        "dpkg" => ("dpkg-dev", "ls /usr/bin/dpkg-shlibdeps"),
        "fakenect" => ("libfreenect-bin", "ls /usr/bin/fakenect"),
        "faketime" => ("faketime", "ls /usr/lib/*/faketime/libfaketimeMT.so.1"),
        "ffmpeg" => ("ffmpeg", "command -v ffmpeg"),
        "kinect" => {
            ("libfreenect0.5 with libusb-1.0-0-dev", "ls /usr/lib/*/libfreenect.so.0* /usr/include/libusb-1.0/libusb.h")
        }
        "mosquitto" => (
            "mosquitto with mosquitto-clients and openssl",
            "ls /usr/sbin/mosquitto /usr/bin/mosquitto_sub /usr/bin/openssl",
        ),
        "openssl" => ("openssl", "ls /usr/bin/openssl"),
        "postgres" => ("postgresql with openssl", "ls /usr/lib/postgresql/*/bin/initdb /usr/bin/openssl"),
        "python" => ("the Python environment that .ci/run makes", "ls target/venv/bin/python"),
        "systemd" => ("systemd", "ls /usr/bin/systemd-analyze /usr/bin/systemd-sysusers"),
        // The mount is private to the command, and ends with it.
        "tmpfs" => ("the right to mount a tmpfs", "unshare --mount mount -t tmpfs gaitd /tmp"),
        _ => panic!("`{need}` is not among the needs in crates/test-needs"),
    }
}

fn succeeds(command: &str) -> bool {
    let output = Command::new("sh").args(["-c", command]).current_dir(REPOSITORY).output();
    output.is_ok_and(|output| output.status.success())
}

/// Declares what a test needs beyond Rust. The test starts by putting the list in its crate's `NEEDS`.
#[proc_macro_attribute]
pub fn needs(list: TokenStream, test: TokenStream) -> TokenStream {
    let list = list.to_string();
    let needs: Vec<_> = list.split(',').map(str::trim).collect();
    assert!(has_attribute(&test, "test"), "put #[needs] above #[test]");

    let is_lacking = |(_, command): &(_, &str)| !ARE_REQUIRED && !succeeds(command);
    let lacking: Vec<_> = needs.iter().map(|need| describe(need)).filter(is_lacking).map(|(words, _)| words).collect();
    let mut tokens = TokenStream::new();
    if !lacking.is_empty() && !has_attribute(&test, "ignore") {
        let reason = format!("needs {}", lacking.join("; "));
        tokens.extend(code(&format!("#[ignore = {reason:?}]")));
    }

    let mut head = Vec::from_iter(test);
    let Some(TokenTree::Group(body)) = head.pop() else { panic!("#[needs] is for a function") };
    let mut statements = code(&format!("crate::NEEDS.set(&{needs:?});"));
    statements.extend(body.stream());
    let mut new_body = Group::new(Delimiter::Brace, statements);
    new_body.set_span(body.span());
    tokens.extend(head);
    tokens.extend([TokenTree::Group(new_body)]);
    tokens
}

fn has_attribute(item: &TokenStream, name: &str) -> bool {
    item.clone().into_iter().any(|token| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket => {
            group.stream().into_iter().next().is_some_and(|first| first.to_string() == name)
        }
        _ => false,
    })
}

fn code(text: &str) -> TokenStream {
    text.parse().expect("it is Rust")
}
