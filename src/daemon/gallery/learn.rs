//! Learning with use, away from the frame path.

use std::sync::Arc;

use gait_core::admission::LonePassage;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

use super::{Gallery, Result};

/// Learns what it may from each passage, until they end. The core sends none unless learning is on.
pub(in crate::daemon) async fn learn_from(gallery: Gallery, mut passages: Receiver<Arc<LonePassage>>) {
    loop {
        match passages.recv().await {
            Ok(passage) => {
                // The error may name the subject, and the system log must not.
                if gallery.learn(passage).await.is_err() {
                    tracing::warn!("a walk could not be learnt; `gaitd status` and `gaitd check` may tell why");
                }
            }
            // Those people will come again.
            Err(RecvError::Lagged(_)) => {}
            Err(RecvError::Closed) => return,
        }
    }
}

impl Gallery {
    /// Most passages teach nothing, so they are judged by a reader and cost no change. Walks that are learnt in a row
    /// share a refit.
    async fn learn(&self, passage: Arc<LonePassage>) -> Result<()> {
        let recogniser = self.recogniser();
        if let Some(walk) = self.read(move |store| store.consider(&passage, &recogniser)).await? {
            self.amend(move |store| store.learn(walk)).await?;
        }
        Ok(())
    }
}
