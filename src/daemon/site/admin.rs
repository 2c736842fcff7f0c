//! What an operator does to a site's database. Each of these has a connection of its own.

use gait_store::{Membership, SiteKey};

use super::database::Database;
use super::doors::DoorReport;
use super::link::credentials;
use super::{Result, SiteError};
use crate::config::{Config, SiteSection};

/// A site's database as a command sees it.
pub struct Office {
    site: SiteSection,
    database: Database,
}

impl Office {
    /// Connects to a database that holds no site yet.
    pub async fn vacant(site: &SiteSection, key: SiteKey) -> Result<Self> {
        let database = Database::connect(site, key).await?;
        if database.is_occupied().await? { Err(SiteError::Occupied) } else { Ok(Self { site: site.clone(), database }) }
    }

    /// Connects to the database of the key's site.
    pub async fn open(site: &SiteSection, key: SiteKey) -> Result<Self> {
        let office = Self::open_to_rekey(site, key).await?;
        office.database.head().await.map(|_| office)
    }

    /// The same, with a key that is not the site's yet.
    pub async fn open_to_rekey(site: &SiteSection, key: SiteKey) -> Result<Self> {
        let database = Database::connect(site, key).await?;
        if !database.is_occupied().await? {
            return Err(SiteError::NoSite);
        }
        match database.head().await {
            Ok(_) | Err(SiteError::WrongKey) => Ok(Self { site: site.clone(), database }),
            Err(other) => Err(other),
        }
    }

    /// Lays out the site in a vacant database.
    pub async fn found(&self) -> Result<()> {
        self.database.found().await
    }

    /// Empties the database and makes the key the site's. The doors fill it again as they join.
    pub async fn rekey(&self) -> Result<()> {
        self.database.rekey().await
    }

    /// Takes the door's name for a new membership. The name may be the `earlier` one's, unless that was copied, and
    /// anyone's with `replace`.
    pub async fn enter(&self, membership: &Membership, earlier: Option<&Membership>, replace: bool) -> Result<()> {
        let is_earlier = |holder: &DoorReport| {
            earlier
                .is_some_and(|earlier| holder.member == earlier.member && !holder.is_ahead_of(earlier.position.report))
        };
        let writing = self.database.begin(&self.database.head().await?).await?;
        match self.database.report_of(&membership.door).await? {
            // The door's daemon got here first.
            Some(holder) if holder.member == membership.member => {}
            Some(holder) if !replace && !is_earlier(&holder) => {
                return Err(SiteError::NameTaken(membership.door.to_string()));
            }
            _ => writing.report(&DoorReport::first(membership, &self.site)).await?,
        }
        // A new door has nothing by which to tell that a row has been put back or deleted, but the others have.
        writing.call_recount().await?;
        writing.commit(true).await
    }
}

/// Takes a door that is out of contact off the site's list. If it comes back, it is listed again.
pub async fn forget(config: &Config, membership: Option<&Membership>, door: &str) -> Result<()> {
    let (site, _, key) = credentials(config, membership)?;
    let Office { database, .. } = Office::open(site, key.clone()).await?;
    let seat = database.seats().await?.into_iter().find(|seat| *seat.report.door == *door);
    if seat.ok_or_else(|| SiteError::NoSuchDoor(door.into()))?.is_heard() {
        return Err(SiteError::InContact(door.into()));
    }
    let writing = database.begin(&database.head().await?).await?;
    writing.forget(door).await?;
    writing.commit(true).await
}
