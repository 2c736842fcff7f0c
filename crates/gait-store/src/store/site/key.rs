//! The key that a site's doors share, which seals all that its database holds.

use std::str::FromStr;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::{Error, Key, PackedWalk, Uid};

const KEY_PREFIX: &str = "gaitd-site-key:";

/// What makes a door one of a site's. It seals all that the site's database holds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SiteKey {
    site: Uid,
    key: Key,
}

/// A place in the site's database. What is sealed for one opens in no other.
#[derive(Debug, Clone, Copy)]
pub enum Place<'a> {
    /// The proof that a key is the site's.
    Proof,
    /// The row of the door with this tag.
    Door(&'a str),
    /// The record with this uid.
    Record(&'a str),
    /// The nameless part of the passage with this id.
    Passage(&'a str),
    /// The rest of it.
    Walker(&'a str),
}

impl SiteKey {
    /// The key of a new site.
    pub fn generate() -> Self {
        Self { site: Uid::generate(), key: Key::generate() }
    }

    /// A new key for the same site.
    pub fn renewed(&self) -> Self {
        Self { site: self.site.clone(), key: Key::generate() }
    }

    /// Names the site, and is no secret.
    pub fn site(&self) -> &Uid {
        &self.site
    }

    /// The key as one line of text.
    pub fn expose(&self) -> Zeroizing<String> {
        Zeroizing::new(format!("{KEY_PREFIX}{}:{}", self.site, String::from(self.key.clone())))
    }

    /// Stands for a door's name without giving it away.
    pub fn tag(&self, door: &str) -> String {
        self.key.tag(door)
    }

    /// Seals a value for its place.
    pub fn seal(&self, place: Place, value: &impl Serialize) -> Vec<u8> {
        self.key.seal_json(&self.context(place), value)
    }

    /// `None` if it is forged, damaged or out of its place.
    pub fn open<T: DeserializeOwned>(&self, place: Place, sealed: &[u8]) -> Option<T> {
        self.key.open_json(&self.context(place), sealed)
    }

    /// Seals one of a subject's walks.
    pub fn seal_walk(&self, subject: &Uid, walk: &Uid, packed: &PackedWalk) -> Vec<u8> {
        self.key.seal(&self.walk_context(subject, walk), &packed.0)
    }

    /// `None` if it is forged, damaged or another walk.
    pub fn open_walk(&self, subject: &Uid, walk: &Uid, sealed: &[u8]) -> Option<PackedWalk> {
        self.key.open(&self.walk_context(subject, walk), sealed).map(PackedWalk)
    }

    fn context(&self, place: Place) -> String {
        let (kind, name) = match place {
            Place::Proof => ("proof", ""),
            Place::Door(tag) => ("door", tag),
            Place::Record(uid) => ("record", uid),
            Place::Passage(id) => ("passage", id),
            Place::Walker(id) => ("walker", id),
        };
        format!("site/{}/{kind}/{name}", self.site)
    }

    fn walk_context(&self, subject: &Uid, walk: &Uid) -> String {
        format!("site/{}/walk/{subject}/{walk}", self.site)
    }
}

impl FromStr for SiteKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parse = || {
            let (site, key) = text.trim().strip_prefix(KEY_PREFIX)?.split_once(':')?;
            Some(Self { site: Uid(site.to_owned()), key: key.to_owned().try_into().ok()? })
        };
        let remedy = "give the whole line that `gaitd site key` prints at one of the site's doors";
        parse().ok_or_else(|| Error::Refused(format!("this is not a site's key; {remedy}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sealed_value_opens_only_in_its_place_and_with_its_key() {
        let key = SiteKey::generate();
        let sealed = key.seal(Place::Record("a"), &7);
        let typed: SiteKey = format!(" {}\r\n", *key.expose()).parse().unwrap();
        assert_eq!(typed.open(Place::Record("a"), &sealed), Some(7));
        for (key, place) in
            [(&key, Place::Record("b")), (&key, Place::Passage("a")), (&key.renewed(), Place::Record("a"))]
        {
            assert_eq!(key.open::<u8>(place, &sealed), None);
        }
        assert!(key.expose()[..70].parse::<SiteKey>().is_err());
    }
}
