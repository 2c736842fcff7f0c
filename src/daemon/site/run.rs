//! Telling, from a door's own row in the database, whether either side has gone back in time.
//!
//! A door numbers its reports, and stores how far it has got only once a later report is committed. So a database that
//! has that report has all that the door believes it to have.

use gait_store::Uid;

use super::doors::DoorReport;
use super::{Result, SiteError};

/// One daemon's run, which outlives its connections.
pub struct Run {
    /// Marks its reports.
    pub id: u64,
    /// The membership under which one of them has been committed.
    pub reported_as: Option<Uid>,
    /// Whether erased data may linger in the store's write-ahead log.
    pub owes_scrub: bool,
}

impl Run {
    pub fn new() -> Self {
        Self { id: rand::random(), reported_as: None, owes_scrub: true }
    }

    /// Whether the database has lost the door's `last` report, given what is `found` under the door's name.
    pub fn is_lost(&self, last: &DoorReport, found: Option<&DoorReport>) -> Result<bool> {
        let Some(found) = found else { return Ok(true) };
        let is_anothers = found.run != self.id && self.reported_as.as_ref() == Some(&found.member);
        if found.member != last.member {
            Err(SiteError::NameTaken(found.door.to_string()))
        } else if found.number < last.number {
            Ok(true)
        } else if is_anothers || found.is_ahead_of(last.number) {
            Err(SiteError::Copied)
        } else {
            Ok(false)
        }
    }
}

#[cfg(test)]
mod tests {
    use gait_store::Membership;

    use super::*;

    #[test]
    fn a_lost_answer_is_told_from_a_restored_database_and_a_copied_door() {
        let site = toml::from_str("url = 'postgresql://a@localhost/b'").unwrap();
        let last = DoorReport { number: 5, ..DoorReport::first(&Membership::new("a".parse().unwrap(), None), &site) };
        let judge =
            |run: &Run, by, number| run.is_lost(&last, Some(&DoorReport { run: by, number, ..last.clone() })).ok();

        let mut run = Run { id: 1, ..Run::new() };
        assert_eq!([4, 5, 6, 7].map(|number| judge(&run, 2, number)), [Some(true), Some(false), Some(false), None]);
        run.reported_as = Some(last.member.clone());
        assert_eq!([4, 5, 6, 7].map(|number| judge(&run, 1, number)), [Some(true), Some(false), Some(false), None]);
        assert_eq!([4, 5, 6, 7].map(|number| judge(&run, 2, number)), [Some(true), None, None, None]);
    }
}
