//! `serve` and `worker`: the pipeline driven by the clock, or driven through once.

mod chores;
mod dispatcher;
mod leader;
mod once;
mod pace;
mod queue;
mod reconciler;
mod station;
mod upkeep;
mod worker;

pub use once::{Round, once};
pub use station::{Role, serve};
