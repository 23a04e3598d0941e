//! `serve` and `worker`: runs checks when they are due, and does the work that follows from them.
//!
//! On one machine, the `dispatcher` starts the checks. On several, the `cluster` does. `repairs` starts
//! those of incidents. All other work is one of the `tasks`, which `serve` repeats and `serve --once` goes through in order.

mod cluster;
mod dispatcher;
mod gauges;
mod maintenance;
mod once;
mod pacing;
mod process;
mod reload;
mod repairs;
mod slot;
mod state;
mod task_loops;
mod tasks;

pub use once::{Round, Selection, run_round};
pub use process::serve;
pub use state::Role;
