//! Keeps a trial from doing harm on a live site.
//!
//! The guard judges each step's element before the step is taken, and each request that follows.
//! A new step has only the rights of the old step that it serves.

mod context;
mod elements;
mod requests;

pub use context::GuardContext;
pub use elements::{Refusal, Typing, check_element};
pub use requests::Guard;
