//! Writes a skill in a format that runs without skillkeeper.
//!
//! Each format returns an `Export`, which also lists what could not be carried over.

mod agent_skill;
mod exported;
mod playwright;

pub use agent_skill::as_agent_skill;
pub use playwright::as_playwright_test;
