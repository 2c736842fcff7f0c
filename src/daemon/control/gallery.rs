//! The daemon's end of a [`GalleryRequest`].

use std::io::Seek;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use gait_store::{Actor, LiveEnrolment, LiveRequest, LiveStage, Passphrase, Report, Store};
use tokio::sync::watch;
use tokio::time::timeout;

use super::{Connection, receive_file, send_file};
use crate::config::Config;
use crate::daemon::DaemonError;
use crate::daemon::context::DaemonContext;
use crate::daemon::gallery::{Applying, Gallery, GalleryRequest, IfDestructive, Order, Query};
use crate::daemon::reload::Reloader;

type Result<T> = std::result::Result<T, DaemonError>;

/// How soon the daemon notices that the command running a live enrolment has gone.
const HEARTBEAT: Duration = Duration::from_millis(250);

/// Runs on the request's own thread.
pub(super) fn serve(
    connection: &mut Connection,
    context: &DaemonContext,
    gallery: &Gallery,
    reloader: &Reloader,
    request: GalleryRequest,
) -> Result<()> {
    context.block_on(async {
        match request {
            GalleryRequest::Query(query) => {
                // On a connection of its own, since a check reads everything.
                let store = gallery.read(Store::reader).await?;
                let answer = match query {
                    Query::Health(_) => context.in_background(move || query.run(&store)).await,
                    _ => query.run(&store),
                };
                connection.send(&answer?)?;
            }
            GalleryRequest::Order(Order::RotateKey(new)) => {
                connection.send(&gallery.rotate_key(Actor::Command, new).await?)?;
            }
            GalleryRequest::Order(order) => connection.send(&gallery.change(|store| order.run(store)).await?)?,
            GalleryRequest::ConfirmedReload => {
                connection.send(&reloader.reload_with(IfDestructive::Apply, |_, _| {}).await?)?;
            }
            GalleryRequest::Apply { path, is_confirmed } => {
                let if_destructive = if is_confirmed { IfDestructive::Apply } else { IfDestructive::Refuse };
                let report = apply(connection, context, gallery, reloader, &path, if_destructive).await?;
                connection.send(&Applying::Done(report))?;
            }
            GalleryRequest::Live(request) => enrol_live(connection, gallery, request).await?,
            GalleryRequest::Backup(words) => {
                send_file(connection, gallery.write(move |store| store.backup(Actor::Command, &words)).await?)?;
            }
            GalleryRequest::Restore(words) => restore(connection, context, gallery, words).await?,
        }
        Ok(())
    })
}

async fn apply(
    connection: &mut Connection,
    context: &DaemonContext,
    gallery: &Gallery,
    reloader: &Reloader,
    path: &Path,
    if_destructive: IfDestructive,
) -> Result<Report> {
    let (sender, mut counts) = watch::channel((0, 0));
    let progress = move |done, total| _ = sender.send((done, total));
    let mut applying = std::pin::pin!(async {
        if path == context.config().path {
            return reloader.reload_with(if_destructive, progress).await;
        }
        let _turn = gallery.turn_to_apply().await;
        gallery.apply(Arc::new(Config::load(path)?), context.config().recognition, if_destructive, progress).await
    });
    loop {
        tokio::select! {
            report = &mut applying => return report,
            Ok(()) = counts.changed() => {
                let (done, total) = *counts.borrow();
                // The work goes on if the command has gone.
                let _ = connection.send(&Applying::Progress(done, total));
            }
        }
    }
}

async fn restore(
    connection: &mut Connection,
    context: &DaemonContext,
    gallery: &Gallery,
    words: Passphrase,
) -> Result<()> {
    let mut file = tempfile::tempfile_in(&context.config().state_dir)?;
    receive_file(connection, &mut file)?;
    file.rewind()?;
    Ok(connection.send(&gallery.restore(words, file).await?)?)
}

/// Whoever runs the command is watching, so its walks are saved as soon as they are all in.
async fn enrol_live(connection: &mut Connection, gallery: &Gallery, request: LiveRequest) -> Result<()> {
    let id = gallery.start_enrolment(request).await?.id;
    let mut changes = gallery.enrolment();
    let outcome = async {
        loop {
            // Another person's is here only if this one was cancelled from elsewhere.
            let Some(progress) = changes.borrow_and_update().clone().filter(|progress| progress.id == id) else {
                return Ok(());
            };
            connection.send(&progress)?;
            match progress.stage {
                LiveStage::Walking => drop(timeout(HEARTBEAT, changes.changed()).await),
                LiveStage::Ready if timeout(LiveEnrolment::SETTLING, changes.changed()).await.is_err() => {
                    connection.send(&progress)?;
                    gallery.save_enrolment(Actor::Command).await?;
                }
                LiveStage::Ready => {}
                LiveStage::Saved | LiveStage::Stopped { .. } => return Ok(()),
            }
        }
    };
    let outcome: Result<()> = outcome.await;
    if outcome.is_err() {
        gallery.cancel_enrolment().await?;
    }
    outcome
}
