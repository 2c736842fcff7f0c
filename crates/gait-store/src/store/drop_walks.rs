//! Taking walks out of an enrolment, for good and at every door.

use gait_core::recognition::Enrolled;
use serde::{Deserialize, Serialize};

use super::{Actor, Store, Walks};
use crate::{Error, Result, StoredWalk, Subject};

/// Which of a subject's walks to drop. A walk is named by its uid, or by enough of the start of that.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WalkChoice {
    /// This walk.
    Walk(String),
    /// This walk, and those that were added with it.
    Sitting(String),
    /// Every walk that was learnt.
    Learnt,
}

impl Store {
    /// Deletes some of a subject's walks, so that no backup or other door brings them back. With an operator's walk go
    /// the walks learnt since, which may have been let in by it.
    pub fn drop_walks(&mut self, actor: Actor, id: &str, choice: &WalkChoice) -> Result<Subject> {
        let subject = self.change(actor, |change| {
            let subject = change.subject(id)?;
            let dropped = subject.walks_to_drop(choice)?;
            if dropped.is_empty() {
                return Ok(subject);
            }
            let damaged = || Error::Damaged(format!("the record of \"{id}\""));
            let mut enrolment = change.enrolment(&subject.uid)?.ok_or_else(damaged)?;
            enrolment.drop_walks(dropped.iter().map(|walk| walk.uid.clone()));
            change.file(enrolment, &Walks::new())?;
            change.delete_earlier_copies()?;
            change.audit("walks dropped", Some(id))?;
            change.subject(id)
        })?;
        self.owes_scrub = true;
        // The walks are out of use already. A daemon tries again if a reader is in the way.
        if let Err(error) = self.pay_scrub() {
            tracing::warn!("dropped walks may linger in the store's write-ahead log: {error}");
        }
        Ok(subject)
    }
}

impl Subject {
    fn walks_to_drop(&self, choice: &WalkChoice) -> Result<Vec<&StoredWalk>> {
        let mut chosen = match choice {
            WalkChoice::Learnt => return Ok(self.learnt_walks().collect()),
            WalkChoice::Walk(name) => vec![self.walk_named(name)?],
            WalkChoice::Sitting(name) => {
                let named = self.walk_named(name)?;
                self.sittings().find(|sitting| sitting.contains(named)).into_iter().flatten().collect()
            }
        };
        let Self { id, origin, .. } = self;
        if let Some(footage) = chosen.iter().find_map(|walk| walk.footage.as_ref()) {
            let recording = footage.path.display();
            return Err(Error::Refused(format!(
                "that walk of \"{id}\" is from the recording {recording}, which {origin} lists; take it off the list \
                 there, and reload"
            )));
        }
        let Some(since) = chosen.iter().filter(|walk| !walk.is_learnt).map(|walk| walk.enrolled).min() else {
            return Ok(chosen);
        };
        let left = self.enrolled_walks().count() - chosen.len();
        if left < Enrolled::MIN_WALKS {
            return Err(Error::Refused(format!(
                "\"{id}\" would have {left} enrolled walks left, and it takes {}; add walks first, or erase them",
                Enrolled::MIN_WALKS
            )));
        }
        chosen.extend(self.learnt_walks().filter(|walk| walk.enrolled >= since));
        Ok(chosen)
    }

    fn walk_named(&self, name: &str) -> Result<&StoredWalk> {
        let mut named = self.walks.iter().filter(|walk| !name.is_empty() && walk.uid.0.starts_with(name));
        match (named.next(), named.next()) {
            (Some(walk), None) => Ok(walk),
            (None, _) => Err(Error::NoSuchWalk { id: self.id.to_string(), walk: name.to_owned() }),
            _ => Err(Error::Refused(format!("several walks of \"{}\" start with {name:?}; give more of it", self.id))),
        }
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;
    use crate::{Origin, RecordingStamp, Uid};

    /// Walks named by letter: two from recordings, a learnt one, a sitting of two, and two more learnt.
    fn ada() -> Subject {
        let footage = RecordingStamp { path: "ada/1.mcap".into(), fingerprint: String::new() };
        let walk = |(name, second): (&str, i64)| StoredWalk {
            uid: Uid(name.into()),
            enrolled: Timestamp::from_second(second).unwrap(),
            footage: name.starts_with('r').then(|| footage.clone()),
            is_learnt: name.starts_with('l'),
        };
        let walks = [("r1", 0), ("r2", 0), ("l1", 1), ("s1", 2), ("s2", 2), ("l2", 3), ("l3", 3)].map(walk).into();
        Subject { walks, ..Subject::new("ada".parse().unwrap(), Origin::Config { path: "gaitd.toml".into() }) }
    }

    fn dropped(subject: &Subject, choice: &WalkChoice) -> String {
        match subject.walks_to_drop(choice) {
            Ok(walks) => walks.iter().map(|walk| walk.uid.0.as_str()).collect::<Vec<_>>().join(" "),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn an_operators_walk_takes_with_it_what_was_learnt_since() {
        assert_eq!(dropped(&ada(), &WalkChoice::Walk("s2".into())), "s2 l2 l3");
        assert_eq!(dropped(&ada(), &WalkChoice::Sitting("s2".into())), "s1 s2 l2 l3");
        assert_eq!(dropped(&ada(), &WalkChoice::Sitting("l2".into())), "l2");
        assert_eq!(dropped(&ada(), &WalkChoice::Learnt), "l1 l2 l3");
    }

    #[test]
    fn a_configs_walk_a_vague_name_and_the_last_enrolled_walks_are_refused() {
        assert!(dropped(&ada(), &WalkChoice::Walk("r1".into())).contains("ada/1.mcap, which gaitd.toml lists"));
        assert!(dropped(&ada(), &WalkChoice::Walk("s".into())).contains("several walks"));
        assert!(dropped(&ada(), &WalkChoice::Walk(String::new())).contains("has no walk"));
        let mut live = ada();
        live.walks.drain(..2);
        assert!(dropped(&live, &WalkChoice::Walk("s1".into())).contains("1 enrolled walks left"));
    }
}
