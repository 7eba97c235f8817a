//! Makes one reply for the caller out of several tries, of which all but the last are discarded.
//!
//! A [`Screen`] reads one try and holds back what must not be seen if that try is discarded. What it
//! lets through goes to the [`Outlet`], which outlasts the tries and joins them.

mod cause;
mod content;
mod outlet;
mod screen;
mod seam;

pub use cause::SecondTryCause;
pub(crate) use content::Screening;
pub(crate) use outlet::Outlet;
pub(crate) use screen::{Screen, TryEnd};
pub(crate) use seam::{Failure, Seam, named_event};
