//! Imports a Selenium IDE project, as one skill for each test that has a command.
//!
//! `flatten` lays a test's commands out in the order in which they would run. `commands` then
//! converts each of them, and adds the steps to a `route`.

mod commands;
mod flatten;
mod keys;
mod locator;
mod project;
mod route;
mod skills;
mod variables;

pub use project::is_project;
pub use skills::import;
