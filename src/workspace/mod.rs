//! A workspace's files, loaded into each module's own settings.
//!
//! A mistake in one file is kept beside the rest, so it stops only what needs that file.

mod agent_context;
mod discovery;
mod environment_settings;
mod environments;
mod lints;
mod load;
mod lookup;
mod preview;
mod run_context;
mod select;
mod settings;
mod settings_file;
mod skill_bundle;
mod starter;
mod suites;
mod validation;

pub use load::Workspace;
pub use settings::{ConcurrencyLimits, json_schemas};
pub use settings_file::SettingsFile;
pub use skill_bundle::SkillBundle;
pub use starter::{DEMO_SITE_VARIABLE, write_demo, write_starter};
