//! Who may call: tokens kept in the state folder, and the console's sessions, which are only in memory.

use std::collections::{HashMap, VecDeque};
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use gait_source::input::{self, InputError};
use rand::distr::{Alphanumeric, SampleString};
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use tempfile::NamedTempFile;

use super::{HttpError, lock};

/// This many letters and digits hold 256 bits.
const SECRET_CHARS: usize = 43;
const INVITATION_LASTS: Duration = Duration::from_mins(10);
const SESSION_LASTS: Duration = Duration::from_hours(12);
/// For each role. One more ends the oldest.
const MAX_ISSUED: usize = 64;

/// What a token allows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(utoipa::ToSchema))]
pub enum Role {
    /// Everything, including enrolment, erasure and the depth view
    Operator,
    /// Subjects, passages, events, status and metrics, with no changes and no pictures
    ReadOnly,
    /// Claims, and nothing else
    Badge,
}

impl Role {
    const ALL: [Self; 3] = [Self::Operator, Self::ReadOnly, Self::Badge];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Operator => "operator",
            Self::ReadOnly => "read-only",
            Self::Badge => "badge",
        }
    }
}

/// A caller who has shown a secret that holds.
#[derive(Clone)]
pub(super) struct Caller {
    pub role: Role,
    pub kind: SecretKind,
    secret: String,
}

/// The kinds of secret.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SecretKind {
    /// Lasts until it is rotated.
    Token,
    /// Is good only for starting one session.
    Invitation,
    /// Is held by one browser.
    Session,
}

struct IssuedSecret {
    secret: String,
    kind: SecretKind,
    expires: Instant,
}

/// A role's token, and all that was issued under it.
struct RoleSecrets {
    token: String,
    issued: VecDeque<IssuedSecret>,
}

impl RoleSecrets {
    fn new(token: String) -> Self {
        Self { token, issued: VecDeque::new() }
    }

    fn kind_of(&self, secret: &str, now: Instant) -> Option<SecretKind> {
        let issued = self.issued.iter().filter(|it| now < it.expires).map(|it| (&it.secret, it.kind));
        let mut known = issued.chain([(&self.token, SecretKind::Token)]);
        known.find(|(known, _)| known.as_bytes().ct_eq(secret.as_bytes()).into()).map(|(_, kind)| kind)
    }

    fn issue(&mut self, kind: SecretKind, lasts: Duration) -> String {
        let secret = new_secret();
        self.issued.push_front(IssuedSecret { secret: secret.clone(), kind, expires: Instant::now() + lasts });
        self.issued.truncate(MAX_ISSUED);
        secret
    }
}

pub(in crate::daemon) struct ApiAccess {
    folder: PathBuf,
    url: String,
    keys: Mutex<HashMap<Role, RoleSecrets>>,
}

impl ApiAccess {
    /// Reads the tokens in `folder`, making those that are missing. The console is at `url`.
    pub(super) fn open(folder: &Path, url: String) -> Result<Self, HttpError> {
        let keys = Role::ALL.into_iter().map(|role| {
            let path = token_path(folder, role);
            let token = read_token(&path).map_err(|cause| HttpError::Token { path, cause })?;
            Ok((role, RoleSecrets::new(token)))
        });
        Ok(Self { folder: folder.to_owned(), url, keys: Mutex::new(keys.collect::<Result<_, _>>()?) })
    }

    pub(super) fn caller(&self, secret: &str, now: Instant) -> Option<Caller> {
        let keys = lock(&self.keys);
        let (role, kind) = Role::ALL.into_iter().find_map(|role| Some((role, keys[&role].kind_of(secret, now)?)))?;
        Some(Caller { role, kind, secret: secret.to_owned() })
    }

    /// Whether the secret that began a long request has not expired or been withdrawn since.
    pub(super) fn still_admits(&self, caller: &Caller) -> bool {
        self.caller(&caller.secret, Instant::now()).is_some()
    }

    pub(super) fn token(&self, role: Role) -> String {
        self.with_keys(role, |keys| keys.token.clone())
    }

    /// Replaces a token, which also ends that role's sessions.
    pub(super) fn rotate(&self, role: Role) -> Result<String, HttpError> {
        let path = token_path(&self.folder, role);
        self.with_keys(role, |keys| {
            *keys = RoleSecrets::new(write_token(&path).map_err(|cause| HttpError::Token { path, cause })?);
            Ok(keys.token.clone())
        })
    }

    pub(super) fn invite(&self, role: Role) -> String {
        self.with_keys(role, |keys| keys.issue(SecretKind::Invitation, INVITATION_LASTS))
    }

    /// The secret goes in the fragment, which a browser sends to no server.
    pub(super) fn link(&self, secret: &str) -> String {
        format!("{}/#login={secret}", self.url)
    }

    /// Starts a session, and uses up an invitation. A session cannot start another, and so outlive itself.
    pub(super) fn sign_in(&self, caller: &Caller) -> Option<String> {
        self.with_keys(caller.role, |keys| {
            keys.kind_of(&caller.secret, Instant::now()).filter(|&kind| kind != SecretKind::Session)?;
            keys.issued.retain(|it| it.secret != caller.secret);
            Some(keys.issue(SecretKind::Session, SESSION_LASTS))
        })
    }

    pub(super) fn sign_out(&self, caller: &Caller) {
        self.with_keys(caller.role, |keys| keys.issued.retain(|it| it.secret != caller.secret));
    }

    fn with_keys<T>(&self, role: Role, act: impl FnOnce(&mut RoleSecrets) -> T) -> T {
        act(lock(&self.keys).get_mut(&role).expect("every role has keys"))
    }
}

fn new_secret() -> String {
    Alphanumeric.sample_string(&mut rand::rng(), SECRET_CHARS)
}

fn token_path(folder: &Path, role: Role) -> PathBuf {
    folder.join(role.name()).with_extension("token")
}

fn read_token(path: &Path) -> io::Result<String> {
    let text = match input::read_text_file(path, 16) {
        Err(InputError::Io(error)) if error.kind() == ErrorKind::NotFound => return write_token(path),
        text => text.map_err(io::Error::other)?,
    };
    let token = text.trim();
    if token.len() < SECRET_CHARS || !token.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        let problem =
            format!("a token is at least {SECRET_CHARS} letters and digits; delete the file to get a new one");
        return Err(io::Error::other(problem));
    }
    Ok(token.to_owned())
}

/// The file is its owner's alone, and a crash leaves it whole or as it was.
fn write_token(path: &Path) -> io::Result<String> {
    let (token, folder) = (new_secret(), path.parent().expect("a token is a file in the state folder"));
    let mut draft = NamedTempFile::new_in(folder)?;
    writeln!(draft, "{token}")?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    fs::File::open(folder)?.sync_all().map(|()| token)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn invitations_and_sessions_expire_and_tokens_do_not() {
        let folder = tempfile::tempdir().unwrap();
        let access = ApiAccess::open(folder.path(), String::new()).unwrap();
        let token = access.token(Role::ReadOnly);
        let session = access.sign_in(&access.caller(&token, Instant::now()).unwrap()).unwrap();
        let secrets = [access.invite(Role::ReadOnly), session, token];
        let hold_after = |wait| secrets.each_ref().map(|secret| access.caller(secret, Instant::now() + wait).is_some());
        assert_eq!(hold_after(Duration::ZERO), [true, true, true]);
        assert_eq!(hold_after(INVITATION_LASTS), [false, true, true]);
        assert_eq!(hold_after(SESSION_LASTS), [false, false, true]);
    }

    #[test]
    fn an_edited_token_is_read_as_saved_and_a_weak_one_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let (path, token) = (token_path(folder.path(), Role::Badge), new_secret());
        fs::write(&path, format!("\u{feff}{token}\r\n\r\n")).unwrap();
        assert_eq!(read_token(&path).unwrap(), token);
        for weak in ["", "\n", "password"] {
            fs::write(&path, weak).unwrap();
            assert!(read_token(&path).unwrap_err().to_string().contains("delete the file"));
        }
    }
}
