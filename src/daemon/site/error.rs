//! Why a door is not in step with its site.

use std::error::Error;

use gait_shell::terminal::printable;
use tokio_postgres::error::SqlState;

use crate::daemon::DaemonError;
use crate::daemon::net::Unreachable;

/// Why an exchange with the site failed. No message names a person or holds a secret.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum SiteError {
    #[error("the configuration has no [site] section; add one and reload, or run `gaitd site leave`")]
    NoSection,
    #[error("this door does not have the site's key; run `gaitd site join`, or `gaitd site create` for a new site")]
    NotJoined,
    #[error(
        "this state folder joined the site as \"{0}\"; put `door` back as it was, or run `gaitd site join` to make \
         this a door of its own"
    )]
    Renamed(String),
    #[error(
        "another door of the site is called \"{0}\"; give this one its own `door` name, or take that one's place with \
         `gaitd site join --replace`"
    )]
    NameTaken(String),
    #[error(
        "this state folder is a copy: another computer has used it since, or it was put back from an older one; \
         check that `door` is this door's own name, and run `gaitd site join`"
    )]
    Copied,
    #[error("the database holds no site; check `url` under [site], or run `gaitd site create`")]
    NoSite,
    #[error("the database holds a site already; join it with `gaitd site join`, or name another database in `url`")]
    Occupied,
    #[error("the database belongs to another site; check `url` under [site], and which door the key came from")]
    OtherSite,
    #[error("the key is not the site's, or is no longer; get it with `gaitd site key`, and run `gaitd site join`")]
    WrongKey,
    #[error("the site's database has format {found}, and this gaitd knows {known}; upgrade gaitd")]
    NewerFormat { found: i32, known: i32 },
    #[error("the site has no door called {0:?}; `gaitd site doors` lists them")]
    NoSuchDoor(String),
    #[error("the door \"{0}\" is in contact, and would come straight back; stop it, and try again in a minute")]
    InContact(String),
    #[error("the site's database changed during a write")]
    Overtaken,
    #[error("the site's database did not answer in time")]
    Silent,
    #[error("the site's database: {}", explain(.0))]
    Database(tokio_postgres::Error),
    #[error("the site's database: {0}")]
    Unreachable(Unreachable),
    #[error(transparent)]
    Daemon(#[from] DaemonError),
}

impl From<tokio_postgres::Error> for SiteError {
    fn from(error: tokio_postgres::Error) -> Self {
        Self::Database(error)
    }
}

impl From<Unreachable> for SiteError {
    fn from(error: Unreachable) -> Self {
        Self::Unreachable(error)
    }
}

/// Leaves out the server's details, which may quote a whole row.
fn explain(error: &tokio_postgres::Error) -> String {
    let Some(refusal) = error.as_db_error() else {
        return error.source().map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}"));
    };
    let advice = match *refusal.code() {
        SqlState::INVALID_PASSWORD => "; check the role in `url`, and the password",
        SqlState::INVALID_AUTHORIZATION_SPECIFICATION => "; check the role in `url`, and the server's pg_hba.conf",
        SqlState::INVALID_CATALOG_NAME => "; create it, or correct `url`",
        SqlState::INSUFFICIENT_PRIVILEGE | SqlState::INVALID_SCHEMA_NAME => "; give the role a schema of its own name",
        _ => "",
    };
    format!("{}{advice}", printable(refusal.message()))
}
