//! The command line. Each command has a file that parses, calls and prints.

mod check;
mod context;
mod demo;
mod doctor;
mod heal;
mod history;
mod init;
mod junit;
mod log;
mod login;
mod present;
mod program;
mod resume;
mod run;
mod schedule;
mod schema;
mod serve;
mod sessions;
mod show;
mod status;
mod terminal;
mod validate;

pub use program::main;
