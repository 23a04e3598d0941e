//! Offers skills as tools to an agent, over the Model Context Protocol on standard I/O.
//!
//! `server` speaks the protocol, `tools` lists what is offered, and `calls` does the work.

mod arguments;
mod calls;
mod permissions;
mod server;
mod tools;

pub use permissions::Permissions;
pub use server::serve;
