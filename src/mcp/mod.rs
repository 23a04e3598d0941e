//! Skills as tools for an agent, over the Model Context Protocol on standard input and output.

mod calls;
mod server;
mod tools;

pub use server::{Grant, serve};
