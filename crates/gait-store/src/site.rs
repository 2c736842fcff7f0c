//! A door's place in a site: the key that the doors share, and how far this one has got. See `docs/site.md`.

use std::str::FromStr;
use std::time::Duration;

use gait_core::Label;
use jiff::{SignedDuration, Timestamp};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use super::{Error, Key, PackedWalk, Record, Uid};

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

/// A record on its way to other doors.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Parcel {
    /// The record.
    pub record: Record,
    /// With a tombstone, the keys that may have hashed its id.
    pub(crate) id_keys: Vec<Key>,
}

/// What a store knows of the site that it belongs to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Membership {
    /// The name that the door joined under.
    pub door: Label,
    /// Tells this joining from any other under that name.
    pub member: Uid,
    /// A backup leaves this out, so a store made from one must join again.
    pub key: Option<SiteKey>,
    /// How far it has got.
    pub position: Position,
    /// `None` until it has first caught up.
    pub age: Option<Age>,
}

impl Membership {
    /// That of a door which is joining now.
    pub fn new(door: Label, key: Option<SiteKey>) -> Self {
        Self { door, member: Uid::generate(), key, position: Position::default(), age: None }
    }
}

/// How far a door has got with the site's database, which numbers its rows in the order that they were committed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// Every record up to this number is in the store, with its walks.
    pub records: i64,
    /// So is every passage up to this one.
    pub passages: i64,
    /// The number of the door's last report. A database that lacks it has gone back in time.
    pub report: u64,
    /// The site's count of calls to compare every record, as of the last that this door heeded.
    pub recounts: i64,
}

/// How long ago a door last caught up. It is added up as time passes, so setting a clock back never shortens it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Age {
    /// When that was, by the clock as it then stood.
    pub caught_up: Timestamp,
    counted: SignedDuration,
    as_of: Timestamp,
}

impl Age {
    /// That of a door which has caught up now.
    pub fn new(now: Timestamp) -> Self {
        Self { caught_up: now, counted: SignedDuration::ZERO, as_of: now }
    }

    /// The age now, after `elapsed` by a clock that cannot be set. The date also counts, since it runs on in sleep.
    pub fn advanced(self, now: Timestamp, elapsed: Duration) -> Self {
        let elapsed = SignedDuration::try_from(elapsed).unwrap_or(SignedDuration::MAX);
        Self { counted: self.counted.saturating_add(elapsed.max(now.duration_since(self.as_of))), as_of: now, ..self }
    }

    /// The age after a time that only the date can measure. If the date has gone back, it could be any.
    pub fn resumed(self, now: Timestamp) -> Self {
        if now < self.as_of { self.expired() } else { self.advanced(now, Duration::ZERO) }
    }

    /// An age past any limit.
    pub fn expired(self) -> Self {
        Self { counted: SignedDuration::MAX, ..self }
    }

    /// When it will reach `limit`, unless it has.
    pub fn reaches(&self, limit: SignedDuration) -> Option<Timestamp> {
        (self.counted < limit).then(|| self.as_of.checked_add(limit - self.counted).unwrap_or(Timestamp::MAX))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn setting_the_clock_back_never_makes_a_door_younger() {
        let at = |hour: i64| Timestamp::from_second(hour * 3600).unwrap();
        let (day, hours) = (SignedDuration::from_hours(24), Duration::from_hours);
        let age = Age::new(at(100));
        assert_eq!(age.resumed(at(110)).reaches(day), Some(at(124)));
        assert_eq!(age.resumed(at(124)).reaches(day), None);
        assert_eq!(age.resumed(at(99)).reaches(day), None);

        let set_back = age.advanced(at(50), hours(20));
        assert_eq!(set_back.reaches(day), Some(at(54)));
        assert_eq!(set_back.resumed(at(54)).reaches(day), None);
        assert_eq!(age.advanced(at(130), hours(1)).advanced(at(101), hours(0)).reaches(day), None);
    }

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
