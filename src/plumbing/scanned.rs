//! A request's one reading, handed from layer to layer.

use std::sync::Arc;

use bytes::Bytes;

use super::outgoing;
use crate::wire::{
    Format,
    request::{Later, Request, Rewrite, Unreadable},
};

self_cell::self_cell! {
    /// A body, with what was found in it.
    pub(crate) struct Scanned {
        owner: Bytes,
        #[covariant]
        dependent: Request,
    }
}

impl Scanned {
    pub(crate) fn read(format: Format, body: Bytes) -> Result<Self, Unreadable> {
        Self::try_new(body, |body| Request::read(format, body))
    }

    pub(crate) fn request(&self) -> &Request<'_> {
        self.borrow_dependent()
    }
}

/// The request as its caller wrote it, and how the body was made from that. It rides on the request's
/// extensions, and keeps the caller's body alive, so whoever has no use for it should take it off.
#[derive(Clone)]
pub(crate) struct Origin {
    pub(crate) scanned: Arc<Scanned>,
    /// The body that was made. A layer in between may have replaced it since.
    made: Bytes,
    change: Change,
}

#[derive(Clone)]
pub(crate) enum Change {
    None,
    Prompt(Later),
    /// The body is a new one, which must be read afresh.
    All,
}

impl Change {
    /// Gives `request` the body that `rewrite` asks for.
    pub(crate) fn make(
        request: &mut http::Request<Bytes>,
        read: &Request<'_>,
        rewrite: Option<Rewrite<'_>>,
    ) -> Self {
        if let Some(body) = rewrite.as_ref().and_then(|rewrite| rewrite.apply(read)) {
            outgoing::replace_body(request, body);
        }
        match rewrite {
            None => Self::None,
            Some(Rewrite::Later(later)) => Self::Prompt(later),
            Some(Rewrite::First(_)) => Self::All,
        }
    }
}

impl Origin {
    pub(crate) fn attach(request: &mut http::Request<Bytes>, scanned: Scanned, change: Change) {
        let (scanned, made) = (Arc::new(scanned), request.body().clone());
        request.extensions_mut().insert(Self {
            scanned,
            made,
            change,
        });
    }

    /// A reading and a new prompt that together are `body`, if these are.
    pub(crate) fn into_source_of(
        self,
        format: Format,
        body: &Bytes,
    ) -> Option<(Arc<Scanned>, Option<Later>)> {
        if !std::ptr::eq::<[u8]>(&*self.made, &**body) || self.scanned.request().format != format {
            return None;
        }
        match self.change {
            Change::None => Some((self.scanned, None)),
            Change::Prompt(later) => Some((self.scanned, Some(later))),
            Change::All => None,
        }
    }
}
