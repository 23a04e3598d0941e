//! A double of the few GitHub calls that the program makes, over a real bare repository.

mod api;
mod repository;
mod server;

pub use api::TOKEN;
pub use server::GitHub;
