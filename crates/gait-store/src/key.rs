//! The store's key: sealing with it, and keeping it on disk.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use gait_source::input::{self, InputError};
use hmac::{Hmac, Mac};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::Sha256;
use zeroize::Zeroizing;

use super::{Error, Result};
use crate::StoreConfig;

const NONCE_BYTES: usize = 24;
/// What sealing adds: the nonce and the authentication tag.
pub(crate) const SEAL_BYTES: usize = NONCE_BYTES + 16;
/// The name in a unit's `LoadCredential=` or `LoadCredentialEncrypted=`.
const CREDENTIAL: &str = "store-key";

/// A secret of 256 bits. It serialises as base64.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Key(pub(crate) Zeroizing<[u8; 32]>);

impl Key {
    /// A fresh random key.
    pub fn generate() -> Self {
        Self(Zeroizing::new(rand::random()))
    }

    /// Reads a key's file.
    pub fn read(path: &Path) -> Result<Self> {
        let text = input::read_text_file(path, 1).map_err(|error| match error {
            InputError::Io(error) => Error::Io(path.to_owned(), error),
            _ => Error::MalformedKey(path.to_owned()),
        })?;
        text.try_into().map_err(|_| Error::MalformedKey(path.to_owned()))
    }

    /// Writes the key so that, after any crash, `path` holds either what it held before or the whole key.
    pub(crate) fn write(&self, path: &Path) -> Result<()> {
        let draft = path.with_added_extension("draft");
        let mut file = create_private(&draft)?;
        let text = Zeroizing::new(String::from(self.clone()));
        writeln!(file, "{}", *text).and_then(|()| file.sync_all()).map_err(Error::io(&draft))?;
        rename_durably(&draft, path)
    }

    /// Encrypts `plain` so that it opens only with this key and the same `context`.
    pub(crate) fn seal(&self, context: &str, plain: &[u8]) -> Vec<u8> {
        let nonce: [u8; NONCE_BYTES] = rand::random();
        let sealed = self.cipher().encrypt(&nonce.into(), Payload { msg: plain, aad: context.as_bytes() });
        [&nonce[..], &sealed.expect("records are far below the cipher's limit of 256 GB")].concat()
    }

    /// Undoes [`Self::seal`]. `None` if the key, the context or any byte differs.
    pub(crate) fn open(&self, context: &str, sealed: &[u8]) -> Option<Vec<u8>> {
        let (nonce, msg) = sealed.split_first_chunk::<NONCE_BYTES>()?;
        self.cipher().decrypt(nonce.into(), Payload { msg, aad: context.as_bytes() }).ok()
    }

    pub(crate) fn seal_json(&self, context: &str, record: &impl Serialize) -> Vec<u8> {
        self.seal(context, &serde_json::to_vec(record).expect("records have text keys"))
    }

    pub(crate) fn open_json<T: DeserializeOwned>(&self, context: &str, sealed: &[u8]) -> Option<T> {
        serde_json::from_slice(&self.open(context, sealed)?).ok()
    }

    /// A keyed hash, which stands for an id without giving it away.
    pub(crate) fn tag(&self, id: &str) -> String {
        let mac = Hmac::<Sha256>::new_from_slice(&*self.0).expect("HMAC takes a key of any length");
        BASE64_URL_SAFE_NO_PAD.encode(&mac.chain_update(id).finalize().into_bytes()[..18])
    }

    fn cipher(&self) -> XChaCha20Poly1305 {
        XChaCha20Poly1305::new((&*self.0).into())
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.tag("") == other.tag("")
    }
}

impl std::fmt::Debug for Key {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Key(..)")
    }
}

impl TryFrom<String> for Key {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let bytes = BASE64_STANDARD.decode(Zeroizing::new(text).trim()).ok().and_then(|bytes| bytes.try_into().ok());
        bytes.map(|bytes| Self(Zeroizing::new(bytes))).ok_or("a key is 32 bytes in base64")
    }
}

impl From<Key> for String {
    fn from(key: Key) -> Self {
        BASE64_STANDARD.encode(*key.0)
    }
}

/// Where a store's key is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum KeySource {
    /// A file that gaitd makes on first use and replaces on rotation.
    File(PathBuf),
    /// A file that systemd hands to the service, read-only.
    Credential(PathBuf),
}

impl KeySource {
    /// The systemd credential if there is one, else the config's `key_file`, else the file in the state folder.
    pub fn of(config: &StoreConfig) -> Self {
        let credential = std::env::var_os("CREDENTIALS_DIRECTORY").map(|folder| Path::new(&folder).join(CREDENTIAL));
        match credential.filter(|path| path.exists()) {
            Some(path) => Self::Credential(path),
            None => Self::File(config.key_file.clone().unwrap_or_else(|| config.state_dir.join("store.key"))),
        }
    }

    /// The key's file.
    pub fn path(&self) -> &Path {
        let (Self::File(path) | Self::Credential(path)) = self;
        path
    }

    /// Where a new key waits while the store is being sealed with it.
    pub(crate) fn next_path(&self) -> PathBuf {
        self.path().with_added_extension("next")
    }
}

/// Creates an empty file with mode 0600 in place of any that is there. It belongs to its folder's owner, so that a
/// command run as root does not lock the service out.
pub(crate) fn create_private(path: &Path) -> Result<File> {
    remove_if_present(path)?;
    let file = File::options().write(true).create_new(true).mode(0o600).open(path).map_err(Error::io(path))?;
    if let Ok(folder) = folder_of(path).metadata() {
        // Only root may give a file away, and only root needs to.
        let _ = fchown(&file, Some(folder.uid()), None);
    }
    Ok(file)
}

pub(crate) fn remove_if_present(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::Io(path.to_owned(), error)),
        _ => Ok(()),
    }
}

/// Renames a file so that the new name survives a power cut.
pub(crate) fn rename_durably(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to).and_then(|()| sync_folder_of(to)).map_err(Error::io(to))
}

/// Makes a file's name survive a power cut.
pub(crate) fn sync_folder_of(path: &Path) -> std::io::Result<()> {
    File::open(folder_of(path))?.sync_all()
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
