//! Best-first search over small edits to a route, with no model.
//!
//! A candidate is run until it gets stuck. Each strategy then looks at a snapshot of that failure
//! and proposes edits. Getting further counts as progress, so one search can repair several breaks.
//!
//! | Part | Job |
//! |---|---|
//! | `best_first`, `node` | Chooses what to try next |
//! | `probe` | Runs a candidate, in the open trial if it can |
//! | `capture`, `targets` | Reads the live page for the strategies, and writes their targets on it |
//! | `summary`, `nearest` | Says how far a search got that found no repair |
//! | `minimize` | Takes back the edits that are not needed |

mod best_first;
mod capture;
mod minimize;
mod nearest;
mod node;
mod probe;
mod records;
mod summary;
mod targets;

pub use best_first::Search;
pub use minimize::minimize;
pub use summary::Summary;
