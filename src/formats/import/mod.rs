//! Skills from other tools' files. Each format has a file, and gives an [`Import`]. Nothing that is brought is run.

mod agent_skill;
mod autobrowse;
mod devtools;
mod import;
mod irreversible;
mod prompt_task;
mod selenium;
mod sources;

pub use import::Import;
pub use sources::{Origin, find};
