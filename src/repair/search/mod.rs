//! Best-first search over small edits to a route, from the step that failed.
//!
//! A candidate is run until it sticks. Each kind of edit then looks at that [`scene::Scene`] and suggests
//! amendments. Getting further is progress, so several breaks are mended in one search.

mod edits;
mod explore;
mod likeness;
mod scene;

pub use explore::{cut_down, search};
pub use likeness::is_about;
