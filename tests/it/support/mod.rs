pub mod github;
pub mod mailbox;
pub mod model;
mod process;
mod site;
mod workspace;

pub use process::{Running, eventually, free_port, processes_in};
pub use site::{Page, Site, serve};
pub use workspace::{Reply, Workspace};
