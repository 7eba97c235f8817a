//! Seeded property tests, and input at and past the limits.

mod frames;
mod limits;
mod splice;
mod stages;
