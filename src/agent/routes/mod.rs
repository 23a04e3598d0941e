//! The routes that can be made of an attempt's steps. Everything here is a pure function of them.

mod candidates;
mod detours;
mod superseded;

pub use candidates::candidate_routes;
