//! Joining a site, keeping one's place in it, and leaving.

use std::collections::HashMap;

use gait_core::Label;
use rusqlite::{OptionalExtension, params};
use serde::{Deserialize, Serialize};

use crate::store::{Actor, Change, Store, bytes};
use crate::{Age, Error, Result, SiteKey, Uid};

const CONTEXT: &str = "membership";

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

impl Store {
    /// The site that this store belongs to, if any.
    pub fn membership(&self) -> Result<Option<Membership>> {
        if !self.has_table("membership")? {
            return Ok(None);
        }
        let mut select = self.db.prepare_cached("SELECT sealed FROM membership")?;
        let Some(sealed) = select.query_row([], |row| Ok(bytes(row, 0).to_vec())).optional()? else { return Ok(None) };
        Ok(Some(self.open_record(CONTEXT, &sealed)?.unwrap_or_else(|| self.lapsed_membership())))
    }

    /// Stands in for one that is damaged. It has no key, so the door admits no one until it joins again or leaves.
    fn lapsed_membership(&self) -> Membership {
        let door = self.shared.door.clone().unwrap_or_else(|| "unnamed".parse().expect("this is a label"));
        Membership { member: Uid("damaged".into()), ..Membership::new(door, None) }
    }

    /// The door's name in its site.
    pub(in crate::store) fn door(&self) -> Result<Option<Label>> {
        Ok(self.membership()?.map(|membership| membership.door))
    }

    /// Whether no one has ever been enrolled here, so that joining a site can clash with nothing.
    pub fn is_blank(&self) -> Result<bool> {
        Ok(!self.db.prepare("SELECT 1 FROM subjects UNION ALL SELECT 1 FROM tombstones")?.exists([])?)
    }

    /// Makes this the store of a site's door, with all that it holds waiting to be sent.
    pub fn join(&mut self, actor: Actor, membership: &Membership) -> Result<()> {
        self.change(actor, |change| {
            let (before, door) = (change.door()?, &membership.door);
            change.set_membership(membership)?;
            if let Some(before) = before.filter(|before| before != door) {
                // The folder is a copy of another door's, and so is its log.
                let refile = "UPDATE passages SET door = ?2 WHERE door IS ?1";
                change.db.execute(refile, params![None::<String>, change.door_tag(&before)])?;
                change.db.execute(refile, params![change.door_tag(door), None::<String>])?;
            }
            for subject in change.subjects()? {
                // Whose config they belong to depends on the door's name.
                let Some(enrolment) = change.enrolment(&subject.uid)? else { continue };
                change.file(enrolment, &HashMap::new())?;
            }
            change.queue_everything(true)?;
            change.audit("joined a site", None)
        })?;
        // An earlier site key may be among what was replaced.
        self.scrub()
    }

    /// Makes this a store on its own again. It forgets the site's key and the other doors' passages, and unless told to
    /// `keep_people`, those who were enrolled at other doors. Gives the number of those that it forgot.
    ///
    /// Unless told to `drop_unsent`, it refuses while there is a revocation that the other doors would never hear of.
    pub fn leave(&mut self, actor: Actor, keep_people: bool, drop_unsent: bool) -> Result<usize> {
        self.catch_up()?;
        let forgotten = self.change(actor, |change| {
            let door = change.door()?.ok_or_else(Error::no_site)?;
            let unsent = change.count_unsent_revocations()?;
            if unsent > 0 && !drop_unsent {
                return Err(Error::Refused(format!(
                    "the site has yet to get revocations from this door ({unsent}), so its other doors would go on \
                     admitting those people. Run the daemon until `gaitd status` shows it in contact, then leave. If the \
                     site is gone, or you have barred them at another door, add --drop-unsent"
                )));
            }
            change.delete_earlier_copies()?;
            change.db.execute_batch(
                "DELETE FROM membership; DELETE FROM unsent; DELETE FROM passages WHERE door IS NOT NULL",
            )?;
            let mut forgotten = 0;
            for subject in change.subjects()? {
                let Some(mut enrolment) = change.enrolment(&subject.uid)? else { continue };
                if enrolment.door().is_none_or(|home| *home == door) {
                    enrolment.set_door(None);
                    change.file(enrolment, &HashMap::new())?;
                } else if !keep_people && let Some(serial) = change.serial_of(&subject.uid)? {
                    change.remove(serial)?;
                    forgotten += 1;
                }
            }
            change.audit("left a site", None).map(|()| forgotten)
        })?;
        self.scrub().map(|()| forgotten)
    }
}

impl Change<'_> {
    /// Notes how far the door has got, unless it has left or joined afresh since it was `member`.
    pub fn advance(&self, member: &Uid, note: impl FnOnce(&mut Membership)) -> Result<()> {
        let membership = self.membership()?.filter(|membership| membership.member == *member);
        let mut membership = membership.ok_or_else(|| Error::Refused("the door has just joined or left".into()))?;
        note(&mut membership);
        self.set_membership(&membership)
    }

    pub(in crate::store) fn set_membership(&self, membership: &Membership) -> Result<()> {
        self.db.execute(
            "REPLACE INTO membership (rowid, sealed) VALUES (1, ?)",
            [self.key.seal_json(CONTEXT, membership)],
        )?;
        Ok(())
    }
}
