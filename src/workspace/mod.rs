//! A workspace's files, loaded into each module's own settings.
//!
//! A mistake in one file is kept beside the rest, so it stops only what needs that file.

mod agent_context;
mod folders;
mod load;
mod parcel;
mod problems;
mod run_context;
mod select;
mod settings;
mod starter;
mod surprises;

pub use load::Workspace;
pub use parcel::SkillBundle;
pub use settings::{Policy, Settings, json_schemas};
pub use starter::{DEMO_SITE_VARIABLE, write_demo, write_starter};
