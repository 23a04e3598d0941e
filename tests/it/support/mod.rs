pub mod github;
pub mod mailbox;
pub mod model;
mod process;
mod site;
mod workspace;

pub use process::{Running, eventually, fetch, free_port, processes_in, tool};
pub use site::{Page, Site, serve};
pub use workspace::{Reply, Workspace};
