//! Best-first search over small edits to a route, with no model.
//!
//! A candidate is run until it gets stuck. Each strategy then looks at a snapshot of that failure
//! and proposes edits. Getting further counts as progress, so one search can repair several breaks.

mod best_first;
mod minimize;
mod probe;
mod summary;

pub use best_first::search;
pub use minimize::minimize;
