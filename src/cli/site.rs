//! `gaitd site`: sharing one gallery among several doors.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use gait_core::Label;
use gait_core::word;
use gait_store::{Age, Membership, SiteKey};
use gaitd::config::{Config, SiteSection};
use gaitd::daemon::Status;
use gaitd::daemon::control::{Access, Request};
use gaitd::daemon::gallery::{GalleryRequest, Order, Query};
use gaitd::daemon::site::{self, DoorStatus, Office, SiteError};
use jiff::Timestamp;

use super::door::Door;
use super::table::{Table, local_time, or_dash};
use super::{gallery, output, secret, status, usage};

/// A revocation is sent ahead of any backlog, so it takes far less than this.
const SENDING_PATIENCE: Duration = Duration::from_secs(10);

/// Share one gallery and one log with other doors, through the database under [site]
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: SiteAction,
    #[command(flatten)]
    door: Door,
}

#[derive(clap::Subcommand)]
enum SiteAction {
    /// Make a new site in an empty database, with this as its first door
    Create,
    /// Print the site's key, which opens all that the database holds
    Key,
    /// Make this a door of the site whose key is given
    Join(Joining),
    /// List every door and its state
    Doors {
        /// Print JSON, one object a line
        #[arg(long)]
        json: bool,
    },
    /// Take a door that is gone off the list
    Forget { name: Label },
    /// Change the site's key, after which every other door must join again
    Rekey,
    /// Make this a door on its own again, with only the people who were enrolled here
    Leave {
        /// Keep everyone, though no later erasure at the site will reach them
        #[arg(long)]
        keep_people: bool,
        /// Leave although the site has yet to hear of an erasure or a bar, so that it never will
        #[arg(long)]
        drop_unsent: bool,
    },
}

#[derive(clap::Args)]
struct Joining {
    /// Take the key from this file, and not from the terminal or standard input
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
    /// Add this door's own people and erasures to the site's
    #[arg(long)]
    merge: bool,
    /// Take the place of the door that has this one's name
    #[arg(long)]
    replace: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let config = args.door.config()?;
    let membership: Option<Membership> = gallery::ask_if_stored(&config, Query::Membership)?.flatten();
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        match &args.action {
            SiteAction::Create => create(&config, membership.as_ref()).await,
            SiteAction::Key => output::line(&*key_of(membership.as_ref())?.expose()),
            SiteAction::Join(joining) => join(&config, membership.as_ref(), joining).await,
            SiteAction::Doors { json } => list(&status::ask::<Vec<_>>(&config, &Request::Doors)?, *json),
            SiteAction::Forget { name } => {
                site::forget(&config, membership.as_ref(), name).await?;
                output::line(format!("Forgot {name}. If it is lost rather than wiped, run `gaitd site rekey`."))
            }
            SiteAction::Rekey => rekey(&config, membership.as_ref()).await,
            SiteAction::Leave { keep_people, drop_unsent } => leave(&config, *keep_people, *drop_unsent),
        }
    })
}

fn section(config: &Config) -> Result<(&SiteSection, Label)> {
    let lacking = || usage(anyhow!("the configuration has no [site] section; add one, with the database's `url`"));
    config.site.as_ref().zip(config.door.clone()).ok_or_else(lacking)
}

fn key_of(membership: Option<&Membership>) -> Result<&SiteKey> {
    Ok(membership.and_then(|membership| membership.key.as_ref()).ok_or(SiteError::NotJoined)?)
}

/// Makes the store if need be, since joining may be the first thing that a door does.
fn store(config: &Config, membership: &Membership) -> Result<()> {
    let order = Order::Join(membership.clone().into());
    gallery::carry_out(Access::reach(config, GalleryRequest::Order(order.clone()))?, order)
}

async fn create(config: &Config, earlier: Option<&Membership>) -> Result<()> {
    let (site, door) = section(config)?;
    // A door that has a key carries on with it, as after an attempt that the database refused.
    let (key, age) = match key_of(earlier) {
        Ok(key) => (key.clone(), earlier.and_then(|earlier| earlier.age)),
        Err(_) => (SiteKey::generate(), Some(Age::new(Timestamp::now()))),
    };
    let office = Office::vacant(site, key.clone()).await?;
    // The key is stored first, so that a crash never leaves a site to which no door has the key.
    let membership = Membership { age, ..Membership::new(door, Some(key)) };
    store(config, &membership)?;
    office.found().await?;
    office.enter(&membership, None, false).await?;
    output::line("Created the site. To add a door, give what `gaitd site key` prints to `gaitd site join` there.")
}

async fn join(config: &Config, earlier: Option<&Membership>, joining: &Joining) -> Result<()> {
    let (site, door) = section(config)?;
    let key: SiteKey = secret::read(joining.key_file.as_deref(), "site key", false)?.parse().map_err(usage)?;
    let office = Office::open(site, key.clone()).await?;
    match key_of(earlier) {
        Ok(old) => ensure!(old.site() == key.site(), "this door belongs to another site; run `gaitd site leave` first"),
        Err(_) => ensure!(
            joining.merge || gallery::ask_if_stored(config, Query::IsBlank)?.unwrap_or(true),
            "this door has a gallery already. With --merge it becomes part of the site's: an id erased on either side \
             is erased on both, and one enrolled on each is disabled until you enable it"
        ),
    }
    let membership = Membership::new(door, Some(key));
    office.enter(&membership, earlier, joining.replace).await?;
    store(config, &membership).context("the door's name is now taken, so use --replace when you try again")?;
    output::line(format!("Joined as {}. It admits people once its daemon has caught up.", membership.door))
}

async fn rekey(config: &Config, earlier: Option<&Membership>) -> Result<()> {
    let ((site, door), key) = (section(config)?, key_of(earlier)?.renewed());
    let office = Office::open_to_rekey(site, key.clone()).await?;
    let membership = Membership { age: earlier.and_then(|earlier| earlier.age), ..Membership::new(door, Some(key)) };
    store(config, &membership)?;
    office.rekey().await.context("the database still has the old key; run the command again")?;
    output::line("The site has a new key. Give what `gaitd site key` prints to `gaitd site join` at every other door.")
}

fn leave(config: &Config, keep_people: bool, drop_unsent: bool) -> Result<()> {
    await_sending(config);
    let forgotten: usize = gallery::order(config, Order::Leave { keep_people, drop_unsent })?;
    if config.site.is_some() {
        tracing::warn!("no one is admitted until [site] is taken out of {}, and it is reloaded", config.path.display());
    }
    output::line(format!("Left the site, and forgot {forgotten} people who were enrolled at other doors."))
}

/// Gives a daemon that is in contact a moment to send what an operator has only just done.
fn await_sending(config: &Config) {
    let started = Instant::now();
    let is_connected =
        || status::ask::<Status>(config, &Request::Status).is_ok_and(|it| it.site.is_some_and(|site| site.connected));
    let has_unsent = || gallery::ask::<usize>(config, Query::CountUnsentRevocations).is_ok_and(|count| count > 0);
    while started.elapsed() < SENDING_PATIENCE && has_unsent() && is_connected() {
        std::thread::sleep(Duration::from_millis(50));
    }
}

fn list(doors: &[DoorStatus], json: bool) -> Result<()> {
    if json {
        return doors.iter().try_for_each(output::json);
    }
    if doors.is_empty() {
        return output::line("This door belongs to no site.");
    }
    let mut table = Table::new(["door", "state", "sensor", "version", "last contact"]);
    for DoorStatus { name, here, state, sensor, version, last_contact } in doors {
        let name = if *here { format!("{name} (this one)") } else { name.clone() };
        let (sensor, last_contact) = (sensor.as_ref().map(word), last_contact.map(local_time));
        table.row([name, state.to_string(), or_dash(sensor), version.clone(), or_dash(last_contact)]);
    }
    output::line(table)
}
