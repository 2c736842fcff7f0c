//! Checking the store's invariants.

use gait_core::recognition::Enrolled;

use super::{Store, schema};
use crate::{Result, Subject};

impl Store {
    /// Reads everything, and says what breaks an invariant.
    pub fn check(&self) -> Result<Vec<String>> {
        let mut problems = self.texts("SELECT 'SQLite: ' || integrity_check FROM pragma_integrity_check(20)")?;
        problems.retain(|line| line != "SQLite: ok");
        let orphans = r#"SELECT DISTINCT "table" || ' refers to a subject who is gone' FROM pragma_foreign_key_check"#;
        problems.extend(self.texts(orphans)?);
        for (table, context) in schema::SEALED {
            if !self.has_table(table)? {
                continue;
            }
            let mut damaged = 0;
            self.each_sealed(table, context, |_, _, plain| {
                damaged += usize::from(plain.is_none());
                Ok(())
            })?;
            if damaged > 0 {
                problems.push(format!("{table}: {damaged} damaged"));
            }
        }
        for subject in self.subjects()? {
            problems.extend(self.check_subject(&subject)?);
        }
        problems.extend(self.journal_faults());
        problems.extend(self.doubt());
        Ok(problems)
    }

    fn check_subject(&self, subject: &Subject) -> Result<Vec<String>> {
        let Subject { uid, id, walks, .. } = subject;
        let opens = |walk| self.walk(subject, walk).and_then(|packed| packed.unpack()).is_ok();
        let faults = [
            (!walks.iter().all(|walk| opens(&walk.uid)), "has a walk that is missing or damaged"),
            (self.count_walks(uid)? > walks.len(), "has a walk that their record does not list"),
            (
                subject.enrolled_walks().count() < Enrolled::MIN_WALKS,
                "has too few walks; add some with `enroll --live`",
            ),
            (self.find(id)?.is_none_or(|found| found.uid != *uid), "is filed under another id"),
            (self.is_erased(id)? || self.is_buried(uid)?, "was erased, yet is stored"),
        ];
        Ok(faults.iter().filter(|(found, _)| *found).map(|(_, fault)| format!("\"{id}\" {fault}")).collect())
    }
}
