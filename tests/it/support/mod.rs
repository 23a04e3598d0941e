//! What the tests and the benchmarks share: a workspace to run the program in, and servers on
//! loopback for it to talk to.

mod assertions;
pub mod bucket;
pub mod certificates;
pub mod database;
pub mod fixture;
pub mod github;
mod http;
pub mod imap;
pub mod mailbox;
pub mod model;
pub mod pooler;
mod process;
mod screen;
mod site;
mod workspace;

pub use assertions::{assert_contains, assert_is_agent_skill, assert_lacks, eventually, string};
pub use http::{fetch, fetch_with_token, free_port, is_listening, serve};
pub use process::{ChildGuard, processes_in, tool};
pub use screen::Screen;
pub use site::{Page, Site};
pub use workspace::{CommandOutput, REQUEST_CONTRACT, REQUEST_STEPS, Workspace, words};
