//! Live enrolment at the door, one person at a time.

use std::sync::Arc;
use std::time::Duration;

use gait_core::pipeline::Event;
use gait_store::{Actor, Error, LiveEnrolment, LiveProgress, LiveRequest, LiveStage, Subject};
use tokio::sync::broadcast::Receiver;
use tokio::sync::watch;

use super::{Gallery, Result, lock};

/// An enrolment that someone walked away from must not take in whoever comes by an hour later.
const ABANDONED_AFTER: Duration = Duration::from_secs(600);

impl Gallery {
    /// How the present or latest live enrolment is going.
    pub fn enrolment(&self) -> watch::Receiver<Option<LiveProgress>> {
        self.store.progress.subscribe()
    }

    /// Starts to take walks. Nothing is stored until [`Self::save_enrolment`].
    pub async fn start_enrolment(&self, request: LiveRequest) -> Result<LiveProgress> {
        self.with_live(|gallery, live| {
            if let Some(other) = live.as_ref().filter(|other| !other.is_over()) {
                let id = other.progress().id;
                return Err(Error::Refused(format!("\"{id}\" is being enrolled; finish or cancel that first")));
            }
            let store = lock(&gallery.store.reader).reader()?;
            Ok(live.insert(LiveEnrolment::start(&store, gallery.recogniser().params(), request)?).progress())
        })
        .await
    }

    /// Stores the walks accepted so far, and returns once the door knows the person.
    pub async fn save_enrolment(&self, actor: Actor) -> Result<Subject> {
        self.with_live(move |gallery, live| {
            let live = live.as_mut().ok_or_else(|| Error::Refused("no one is being enrolled".into()))?;
            gallery.change_now(|writer| live.save(&mut writer.store, actor))
        })
        .await
    }

    /// Ends the live enrolment, if there is one, and forgets its walks.
    pub async fn cancel_enrolment(&self) -> Result<()> {
        self.if_live(|_, live| live.stop("it was cancelled")).await
    }

    async fn if_live(&self, act: impl FnOnce(&Self, &mut LiveEnrolment) + Send + 'static) -> Result<()> {
        self.with_live(|gallery, live| {
            if let Some(live) = live {
                act(gallery, live);
            }
            Ok(())
        })
        .await
    }

    /// Acts on the enrolment, and tells the watchers and the pipeline what came of it.
    async fn with_live<T: Send + 'static>(
        &self,
        act: impl FnOnce(&Self, &mut Option<LiveEnrolment>) -> gait_store::Result<T> + Send + 'static,
    ) -> Result<T> {
        self.blocking(|gallery| {
            let mut live = lock(&gallery.store.live);
            let outcome = act(gallery, &mut live);
            let progress = live.as_ref().map(LiveEnrolment::progress);
            if *gallery.store.progress.borrow() != progress {
                let walking = progress.as_ref().is_some_and(|progress| progress.stage == LiveStage::Walking);
                gallery.tell_core(move |core| core.want_whole_walks(walking));
                gallery.store.progress.send_replace(progress);
            }
            outcome
        })
        .await
    }
}

/// Offers each walk to the live enrolment, if there is one.
pub(in crate::daemon) async fn watch_walks(gallery: Gallery, mut walks: Receiver<Arc<Event>>) {
    let mut progress = gallery.enrolment();
    let mut deadline = None;
    loop {
        // These fail only as the daemon stops.
        let _ = tokio::select! {
            biased;
            Ok(()) = progress.changed() => {
                deadline = progress.borrow().is_some().then(|| tokio::time::Instant::now() + ABANDONED_AFTER);
                Ok(())
            }
            () = gallery.context.stopped() => break,
            event = walks.recv() => match event {
                Ok(event) if deadline.is_some() => {
                    gallery.if_live(move |gallery, live| live.take(&event, &gallery.recogniser())).await
                }
                _ => Ok(()),
            },
            () = async { tokio::time::sleep_until(deadline.expect("checked before this is polled")).await },
                if deadline.is_some() => gallery.with_live(|_, live| give_up(live)).await,
        };
    }
    drop(gallery.if_live(|_, live| live.stop("the daemon stopped")).await);
}

/// Stops an enrolment under way, and forgets one that is over.
fn give_up(live: &mut Option<LiveEnrolment>) -> gait_store::Result<()> {
    live.take_if(|live| live.is_over());
    live.iter_mut().for_each(|live| live.stop("nothing happened for ten minutes"));
    Ok(())
}
