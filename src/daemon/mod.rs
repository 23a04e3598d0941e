//! `serve`: the pipeline driven by the clock, or driven through once.

mod chores;
mod dispatcher;
mod once;
mod reconciler;

pub use dispatcher::serve;
pub use once::{Round, once};
