//! Saving the chat, and giving back the messages that got no reply.

use futures_util::future::BoxFuture;
use tower::BoxError;

use super::Run;
use crate::{agent::error::Cause, client::Chat};

pub(super) type Save<'a> = Box<dyn FnMut(&Chat) -> BoxFuture<'a, Result<(), BoxError>> + Send + 'a>;

impl Run<'_> {
    pub(super) async fn save(&mut self) -> Result<(), Cause> {
        for save in &mut self.saves {
            save(&self.chat).await.map_err(Cause::Save)?;
        }
        if !self.saves.is_empty() {
            self.chat.mark_saved();
        }
        if let Some(claim) = self.claim.take() {
            claim.keep();
        }
        self.has_saved = true;
        Ok(())
    }

    /// Takes the messages that got no reply out of the chat and its save. If that save fails, those that
    /// an earlier one holds stay in the chat too, and are not given back.
    pub(super) async fn give_back_unsent(&mut self) -> Result<(), Cause> {
        let shortfall = self.chat.shortfall();
        let mut unsent = self.chat.take_unsent(0);
        if unsent.is_empty() {
            return Ok(());
        }
        let saved = self.save().await;
        let kept = self.chat.saved_unsent().min(unsent.len());
        if saved.is_err() && kept > 0 {
            self.chat.set_shortfall(shortfall);
            for message in unsent.drain(..kept) {
                self.chat.accept(message);
            }
            self.undo_partial_save().await;
        }
        self.progress.unsent.extend(unsent);
        saved
    }

    /// After a save that failed, gives back the messages that no earlier one holds.
    pub(super) async fn give_back_unsaved(&mut self) {
        let saved = self.chat.saved_unsent();
        let unsaved = self.chat.take_unsent(saved);
        if !unsaved.is_empty() && self.claim.is_none() {
            self.undo_partial_save().await;
        }
        self.progress.unsent.extend(unsaved);
    }

    /// The hooks before the one that failed have stored a state that no longer holds.
    async fn undo_partial_save(&mut self) {
        if self.saves.len() > 1 {
            let _first_failure_is_reported = self.save().await;
        }
    }
}
