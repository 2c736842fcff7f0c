//! `gaitd subject`: looking after the people who are enrolled.

use std::io::{self, IsTerminal};

use anyhow::{Result, anyhow, bail};
use gait_core::Label;
use gait_core::TextError;
use gait_store::TimeError;
use gait_store::parse_time;
use gait_store::{Edit, Erasure, Origin, ProfileWalk, Standing, SubjectProfile, Uid, WalkChoice};
use gaitd::config::Config;
use gaitd::daemon::gallery::{Order, Query};
use jiff::Timestamp;

use super::door::Door;
use super::gallery;
use super::table::{Table, local_time, or_dash};
use super::{output, usage};

/// This much of a walk's uid tells it from the rest of one person's.
const WALK_NAME_LENGTH: usize = 8;

/// List, show, change or erase enrolled people
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: SubjectAction,
    #[command(flatten)]
    door: Door,
    /// Print JSON, one object a line
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum SubjectAction {
    /// List everyone in the gallery
    List,
    /// Show one person and their walks
    Show { id: Label },
    /// Stop admitting someone, who is still recognised
    Disable { id: Label },
    /// Admit someone again
    Enable { id: Label },
    /// Change the details of someone who was enrolled live
    Set {
        id: Label,
        #[command(flatten)]
        details: Details,
    },
    /// Delete some of someone's walks that were taken live or learnt, for good
    ///
    /// With a walk that was taken live go those that were learnt since, as it may have let them in.
    Drop {
        id: Label,
        #[command(flatten)]
        walks: WalksToDrop,
    },
    /// Delete someone's walks and take their name out of the log, for good
    Erase {
        id: Label,
        /// Do not ask first
        #[arg(long, short)]
        yes: bool,
    },
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct WalksToDrop {
    /// One walk, as `gaitd subject show` names it
    #[arg(long, value_name = "NAME")]
    walk: Option<String>,
    /// The walks that were added together, by the name of their sitting or of any of them
    #[arg(long, value_name = "NAME")]
    sitting: Option<String>,
    /// All the walks that were learnt
    #[arg(long)]
    learnt: bool,
}

impl WalksToDrop {
    fn choice(&self) -> WalkChoice {
        match (&self.walk, &self.sitting) {
            (Some(walk), _) => WalkChoice::Walk(walk.clone()),
            (_, Some(sitting)) => WalkChoice::Sitting(sitting.clone()),
            (None, None) => WalkChoice::Learnt,
        }
    }
}

/// A value, or the empty text that clears it.
type Clearable<T> = Option<T>;

#[derive(clap::Args)]
pub struct Details {
    /// What people call them; "" clears it
    #[arg(long, value_parser = label_or_none)]
    name: Option<Clearable<Label>>,
    /// Where the record of their consent is kept; "" clears it
    #[arg(long, value_name = "REFERENCE", value_parser = label_or_none)]
    consent: Option<Clearable<Label>>,
    /// Stop admitting them from this date or time; "" clears it
    #[arg(long, value_name = "TIME", value_parser = time_or_none)]
    expires: Option<Clearable<Timestamp>>,
}

fn label_or_none(text: &str) -> Result<Option<Label>, TextError> {
    (!text.is_empty()).then(|| text.parse()).transpose()
}

fn time_or_none(text: &str) -> Result<Option<Timestamp>, TimeError> {
    (!text.is_empty()).then(|| parse_time(text)).transpose()
}

impl Details {
    pub fn edit(&self) -> Edit {
        Edit { name: self.name.clone(), consent: self.consent.clone(), expires: self.expires }
    }
}

pub fn run(args: &Args) -> Result<()> {
    let config = args.door.config_or_running()?;
    let profile: SubjectProfile = match &args.action {
        SubjectAction::List => return list(&gallery::ask(&config, Query::Subjects)?, args.json),
        SubjectAction::Erase { id, yes } => return erase(&config, id, *yes, args.json),
        SubjectAction::Show { id } => gallery::ask(&config, Query::Subject(id.clone()))?,
        SubjectAction::Disable { id } => {
            gallery::order(&config, Order::Disable(id.clone())).inspect(|_| gallery::warn_if_unshared(&config))?
        }
        SubjectAction::Enable { id } => gallery::order(&config, Order::Enable(id.clone()))?,
        SubjectAction::Set { id, details } => gallery::order(&config, Order::Edit(id.clone(), details.edit()))?,
        SubjectAction::Drop { id, walks } => {
            let order = Order::DropWalks(id.clone(), walks.choice());
            gallery::order(&config, order).inspect(|_| gallery::warn_if_cut_off(&config))?
        }
    };
    match args.action {
        _ if args.json => output::json(&profile),
        SubjectAction::Show { .. } | SubjectAction::Set { .. } | SubjectAction::Drop { .. } => show(&profile),
        _ => output::line(format!("{} is {}", profile.id, profile.standing)),
    }
}

fn list(profiles: &Vec<SubjectProfile>, json: bool) -> Result<()> {
    if json {
        return profiles.iter().try_for_each(output::json);
    }
    if profiles.is_empty() {
        return output::line("No one is enrolled.");
    }
    let mut table = Table::new(["id", "name", "standing", "walks", "origin", "expires", "consent"]);
    for SubjectProfile { id, name, standing, origin, expires, consent, walks, .. } in profiles {
        let origin = match origin {
            Origin::Config { .. } => "config",
            Origin::Live => "live",
            Origin::Door { name } => name,
        };
        let (name, expires) = (or_dash(name.as_ref()), or_dash(expires.map(local_time)));
        table.row([
            id,
            &name as &dyn std::fmt::Display,
            standing,
            &walks.len(),
            &origin,
            &expires,
            &or_dash(consent.as_ref()),
        ]);
    }
    output::line(table)?;
    let retired: Vec<_> = profiles.iter().filter(|p| p.standing == Standing::Retired).map(|p| &*p.id).collect();
    if !retired.is_empty() {
        output::line(format!("\nDue for `gaitd subject erase`, as no longer in their config: {}", retired.join(", ")))?;
    }
    Ok(())
}

fn show(profile: &SubjectProfile) -> Result<()> {
    let SubjectProfile { id, name, standing, origin, enrolled, expires, consent, walks } = profile;
    let mut details = Table::default();
    details.row(["id", id]).row(["name", &or_dash(name.as_ref())]).row(["standing", &standing.to_string()]);
    details.row(["origin", &origin.to_string()]).row(["enrolled", &local_time(*enrolled)]);
    details.row(["expires", &or_dash(expires.map(local_time))]).row(["consent", &or_dash(consent.as_ref())]);
    let mut table = Table::new(["walk", "sitting", "enrolled", "from"]);
    let short = |uid: &Uid| uid.to_string().chars().take(WALK_NAME_LENGTH).collect::<String>();
    for ProfileWalk { uid, sitting, enrolled, recording, learnt } in walks {
        let from = recording.as_deref().unwrap_or(if *learnt { "learnt" } else { "live" });
        table.row([&short(uid), &short(sitting), &local_time(*enrolled), from]);
    }
    output::line(format!("{details}\n\n{table}"))
}

fn erase(config: &Config, id: &Label, confirmed: bool, json: bool) -> Result<()> {
    if !confirmed {
        confirm(id)?;
    }
    let erasure: Erasure = gallery::order(config, Order::Erase(id.clone()))?;
    gallery::warn_if_unshared(config);
    if config.subjects.iter().any(|entry| entry.id == *id) {
        let path = config.path.display();
        tracing::warn!("{path} still lists \"{id}\"; the entry is ignored, but remove it and delete its recordings");
    }
    if json {
        return output::json(&erasure);
    }
    output::line(format!("Erased {id}: {} walks, and their name on {} passages.", erasure.walks, erasure.passages))
}

fn confirm(id: &str) -> Result<()> {
    if !io::stdin().is_terminal() {
        return Err(usage(anyhow!("an erasure cannot be undone; confirm it with --yes")));
    }
    eprint!("An erasure cannot be undone, even from a backup. Type the id again to go on: ");
    if io::stdin().lines().next().transpose()?.is_none_or(|answer| answer.trim() != id) {
        bail!("nothing was erased");
    }
    Ok(())
}
