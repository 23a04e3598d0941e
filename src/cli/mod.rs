//! The command line. Each command has a file that parses, calls and prints.

mod approve;
mod ask;
mod backup;
mod check;
mod context;
mod demo;
mod doctor;
mod export;
mod heal;
mod history;
mod import;
mod init;
mod junit;
mod learn;
mod lessons;
mod list;
mod log;
mod login;
mod manual;
mod mcp;
mod optimize;
mod pause;
mod present;
mod program;
mod record;
mod run;
mod schedule;
mod schema;
mod serve;
mod sessions;
mod show;
mod status;
mod terminal;
mod validate;
mod workshop;

pub use program::main;
