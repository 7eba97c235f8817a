mod readers;
pub(crate) mod replies;
mod requests;
mod stages;
