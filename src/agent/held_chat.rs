//! A task's chat, borrowed or its own.

use std::ops::{Deref, DerefMut};

use crate::client::Chat;

pub(super) enum HeldChat<'a> {
    Borrowed(&'a mut Chat),
    Owned(Chat),
}

impl HeldChat<'_> {
    pub(super) fn give_back(self) -> Option<ReturnedChat> {
        match self {
            Self::Borrowed(_) => None,
            Self::Owned(chat) => Some(ReturnedChat(chat)),
        }
    }
}

impl Deref for HeldChat<'_> {
    type Target = Chat;

    fn deref(&self) -> &Chat {
        match self {
            Self::Borrowed(chat) => chat,
            Self::Owned(chat) => chat,
        }
    }
}

impl DerefMut for HeldChat<'_> {
    fn deref_mut(&mut self) -> &mut Chat {
        match self {
            Self::Borrowed(chat) => chat,
            Self::Owned(chat) => chat,
        }
    }
}

/// An outcome can be cloned, and a chat can't.
#[derive(Debug)]
pub(super) struct ReturnedChat(pub(super) Chat);

impl Clone for ReturnedChat {
    fn clone(&self) -> Self {
        Self(self.0.duplicate())
    }
}
