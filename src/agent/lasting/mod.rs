//! Keeps the values of one run out of the doer's steps, so that its route is right tomorrow.
//!
//! `dates` turns a spelled-out date into a template, and `data` finds other text that belongs to
//! today's records. `targets` applies both to a target on the live page.

mod calendar;
mod data;
mod dates;
mod targets;

pub use data::output_in_target;
pub use dates::KnownDates;
pub(super) use targets::TargetWriter;
