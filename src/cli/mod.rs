//! The command line. A command parses its arguments, calls the services and prints the result.
//!
//! `program` is the entry point, and `commands` has a file for each command. The other modules are
//! what several commands share.

mod args;
mod commands;
mod context;
mod dashboard_address;
mod exit;
mod files;
mod inspection;
mod logging;
mod output;
mod program;
mod repair_session;
mod serving;
mod signals;

pub use program::main;
