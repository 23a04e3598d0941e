pub mod bucket;
pub mod database;
pub mod github;
pub mod mailbox;
pub mod model;
pub mod pooler;
mod process;
mod screen;
mod site;
mod workspace;

pub use process::{
    Running, assert_is_agent_skill, eventually, fetch, fetch_with_token, free_port, processes_in,
    tool,
};
pub use screen::Screen;
pub use site::{Page, Site, serve};
#[allow(unused_imports, reason = "only the tables name `CommandOutput`")]
pub use workspace::{CommandOutput, Workspace};
