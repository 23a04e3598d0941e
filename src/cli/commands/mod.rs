//! One file for each command, with its arguments (`Args`) and its entry point (`run`).
//!
//! To add a command, write its file and list it in `dispatch`. No command imports another.

mod ask;
mod backup;
mod check;
mod completions;
mod demo;
mod dispatch;
mod doctor;
mod export;
mod guide;
mod heal;
mod history;
mod import;
mod init;
mod inspect;
mod learn;
mod list;
mod login;
mod manual;
mod mcp;
mod optimize;
mod pause;
mod record;
mod restore;
mod resume;
mod run;
mod schedule;
mod schema;
mod serve;
mod sessions;
mod show;
mod status;
mod token;
mod validate;
mod worker;

pub use dispatch::Cli;
