//! Sealing a stream of bytes with a passphrase, as a backup is. `docs/store.md` gives the layout.

use std::io::{self, Read, Write};

use argon2::{Algorithm, Argon2, Params, Version};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use super::key::SEAL_BYTES;
use super::{Error, Key, Result};

const MAGIC: [u8; 12] = *b"gaitd-backup";
const VERSION: u8 = 1;
const CHUNK_BYTES: usize = 1 << 20;
const MIN_CHARS: usize = 12;

/// The words that seal a backup.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Passphrase(Zeroizing<String>);

impl TryFrom<String> for Passphrase {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        if text.chars().count() < MIN_CHARS {
            return Err(Error::Refused(format!("a backup's passphrase has at least {MIN_CHARS} characters")));
        }
        Ok(Self(text.into()))
    }
}

impl From<Passphrase> for String {
    fn from(passphrase: Passphrase) -> Self {
        passphrase.0.to_string()
    }
}

impl std::fmt::Debug for Passphrase {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Passphrase(..)")
    }
}

/// The key of one backup.
pub struct Envelope {
    salt: [u8; 16],
    pub(crate) key: Key,
}

impl Envelope {
    pub(crate) fn new(passphrase: &Passphrase) -> Self {
        Self::derive(passphrase, rand::random())
    }

    /// Reads a backup's header. A wrong passphrase shows only in [`Self::open`].
    pub fn read(passphrase: &Passphrase, input: &mut impl Read) -> Result<Self> {
        let mut header = [0; MAGIC.len() + 1];
        let mut salt = [0; 16];
        let whole = input.read_exact(&mut header).and_then(|()| input.read_exact(&mut salt)).is_ok();
        match header.strip_prefix(&MAGIC) {
            Some(&[VERSION]) if whole => Ok(Self::derive(passphrase, salt)),
            Some(&[found]) if found > VERSION => {
                Err(Error::NewerFormat { what: "the backup".into(), found: found.into(), known: VERSION.into() })
            }
            _ => Err(Error::Refused("this is not a file made by `gaitd backup`".into())),
        }
    }

    fn derive(passphrase: &Passphrase, salt: [u8; 16]) -> Self {
        // 64 MiB and three passes. The version fixes the cost, so that a file cannot ask for more.
        // A fuzzer, which has to try many files a second, gets the least cost there is.
        let memory_kib = if cfg!(fuzzing) { Params::MIN_M_COST } else { 64 << 10 };
        let cost = Params::new(memory_kib, 3, 1, None).expect("the cost is within Argon2's limits");
        let mut key = Key(Zeroizing::default());
        Argon2::new(Algorithm::Argon2id, Version::V0x13, cost)
            .hash_password_into(passphrase.0.as_bytes(), &salt, &mut *key.0)
            .expect("the lengths are within Argon2's limits");
        Self { salt, key }
    }

    /// Writes the header and then `plain` in numbered chunks. Only the last is short, so a cut shows.
    pub fn seal(&self, mut plain: impl Read, output: &mut impl Write) -> io::Result<()> {
        output.write_all(&[&MAGIC[..], &[VERSION], &self.salt].concat())?;
        for number in 0.. {
            let chunk = read_up_to(&mut plain, CHUNK_BYTES)?;
            output.write_all(&self.key.seal(&context(number), &chunk))?;
            if chunk.len() < CHUNK_BYTES {
                break;
            }
        }
        Ok(())
    }

    /// Passes what follows the header to `take`, a chunk at a time.
    pub fn open(&self, mut input: impl Read, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        for number in 0.. {
            let sealed = read_up_to(&mut input, CHUNK_BYTES + SEAL_BYTES).map_err(Error::io("the backup".as_ref()))?;
            let chunk = self.key.open(&context(number), &sealed).ok_or_else(|| match number {
                0 => Error::Refused("the passphrase is wrong, or the backup is damaged".into()),
                _ => Error::Refused("the backup is damaged or cut short; use another copy".into()),
            })?;
            take(&chunk)?;
            if chunk.len() < CHUNK_BYTES {
                break;
            }
        }
        Ok(())
    }
}

fn context(chunk: u64) -> String {
    format!("backup/{chunk}")
}

fn read_up_to(input: &mut impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(limit);
    input.take(limit as u64).read_to_end(&mut bytes).map(|_| bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_opens_only_whole_and_in_order() {
        let envelope = Envelope { salt: [0; 16], key: Key::generate() };
        let open = |body: &[u8]| {
            let mut plain = Vec::new();
            envelope.open(body, |chunk| plain.write_all(chunk).map_err(Error::io("".as_ref()))).ok().map(|()| plain)
        };
        let plain = vec![7; 2 * CHUNK_BYTES];
        let mut file = Vec::new();
        envelope.seal(&plain[..], &mut file).unwrap();
        let body = &file[MAGIC.len() + 17..];
        assert!(open(body) == Some(plain));
        let [first, second, last] = body.chunks(CHUNK_BYTES + SEAL_BYTES).collect::<Vec<_>>()[..] else { panic!() };
        for chunks in [&[first, second][..], &[second, first, last], &[first, last], &[body, b"x"]] {
            assert!(open(&chunks.concat()).is_none());
        }
    }
}
