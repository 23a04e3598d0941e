//! Runs the user's own programs, so that none outlives its run or gets another skill's secrets.

mod environment;
mod group;
mod program;

pub use environment::{Environment, inherited_environment, is_inherited};
pub use program::{Program, ProgramOutput};
