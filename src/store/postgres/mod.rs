//! The PostgreSQL backend, which any number of machines can share.

mod backend;
mod queries;

pub use backend::{Postgres, SCHEMA};
