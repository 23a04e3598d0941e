//! The passes that turn a skill's files into a skill that can run.

mod name_check;
mod output_check;
mod plan;

pub(super) use name_check::check_names;
pub(super) use output_check::check_outputs;
pub(super) use plan::Plan;
pub use plan::PlannedStep;
