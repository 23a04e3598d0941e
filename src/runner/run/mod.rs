//! A whole run of a skill.
//!
//! [`cases`] makes one or two attempts at each case. An [`attempt`] follows the skill's route, has
//! a model drive, or runs the skill's agent, command or test. [`summary`] turns the attempts into the verdict.

mod attempt;
pub mod attempt_options;
pub(super) mod attempt_result;
pub mod cases;
mod command;
mod freeze;
mod own_agent;
mod route;
pub mod summary;
mod warnings;
