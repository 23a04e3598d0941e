//! A Selenium IDE project: one skill for each test that has a command.

mod locator;
mod project;
mod reader;
mod variables;

pub use project::import;
