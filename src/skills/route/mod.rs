//! `route.yaml`: parsing it, writing a new one, and editing one in place.

mod file;
mod list_items;
mod splice;
mod step_edits;
mod step_file;
mod step_parser;
mod write;

pub(super) use file::{MAX_STEPS, too_many_steps};
pub use file::{Route, StepList};
pub use splice::SplicedStep;
