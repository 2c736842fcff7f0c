//! The format's version, and the way up from older ones.

use std::path::Path;

use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use crate::{Error, Result};

/// "gait", which marks the file as ours.
const APPLICATION_ID: i32 = 0x6761_6974;
/// Entry n takes a store from format n to n + 1. A released entry never changes.
pub const MIGRATIONS: &[&str] =
    &[include_str!("v1.sql"), include_str!("v2.sql"), include_str!("v3.sql"), include_str!("v4.sql")];

/// Each table with a `sealed` column, and the SQL for the context that binds the column to its row. Rotation and
/// `check` cover whatever is listed here.
pub const SEALED: &[(&str, &str)] = &[
    ("subjects", "'subject/' || uid"),
    ("walks", "'walk/' || subject || '/' || uid"),
    ("histories", "'history/' || uid"),
    ("membership", "'membership'"),
    ("door_state", "'door_state/' || name"),
    ("samples", SAMPLE_CONTEXT),
    ("passages", PASSAGE_CONTEXT),
    ("outbox", "'outbox/' || time_ms || '/' || output"),
    // Last, since during a rotation it is what tells a damaged row from a key that is out of date.
    ("secrets", "'secrets'"),
];
pub const SAMPLE_CONTEXT: &str = "'sample/' || walk || '/' || recipe";
pub const PASSAGE_CONTEXT: &str = "'passage/' || id";

/// Lays out an empty file.
pub fn create(db: &mut Connection) -> Result<()> {
    db.pragma_update(None, "application_id", APPLICATION_ID)?;
    migrate(db, MIGRATIONS)
}

/// The store's format, if it is one that this release can read.
pub fn version(db: &Connection, path: &Path) -> Result<usize> {
    let header = "SELECT * FROM pragma_application_id, pragma_user_version";
    let known = MIGRATIONS.len() as u32;
    match db.query_row(header, [], |row| row.try_into()) {
        Ok((APPLICATION_ID, found)) if found > known => {
            Err(Error::NewerFormat { what: path.display().to_string(), found, known })
        }
        Ok((APPLICATION_ID, found @ 1..)) => Ok(found as usize),
        Err(error) if error.sqlite_error_code() != Some(ErrorCode::NotADatabase) => Err(error.into()),
        _ => Err(Error::NotAStore(path.to_owned())),
    }
}

/// Whether a file from elsewhere has just the tables of its format. A view or a trigger in their place could run for ever.
pub fn is_as_migrated(db: &Connection, version: usize) -> Result<bool> {
    let layout = |db: &Connection| -> Result<Vec<String>> {
        let mut select =
            db.prepare("SELECT sql FROM sqlite_schema WHERE sql NOT LIKE 'CREATE TABLE sqlite_%' ORDER BY 1")?;
        Ok(select.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    };
    let mut fresh = Connection::open_in_memory()?;
    migrate(&mut fresh, &MIGRATIONS[..version])?;
    Ok(layout(db)? == layout(&fresh)?)
}

/// Runs the migrations that the store lacks: all of them, or none.
pub fn migrate(db: &mut Connection, migrations: &[&str]) -> Result<()> {
    let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let found: usize = transaction.pragma_query_value(None, "user_version", |row| row.get(0))?;
    for (done, migration) in migrations.iter().enumerate().skip(found) {
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", done + 1)?;
    }
    Ok(transaction.commit()?)
}
