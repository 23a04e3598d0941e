//! How a caller follows a repair while it runs.

use crate::outcome::Iteration;

/// Receives reports on the progress of a repair.
pub trait Watcher: Sync {
    /// Receives one line that says what the repair is doing.
    fn progress(&self, line: &str);

    /// Receives each iteration of the learning loop once it has ended.
    fn iteration(&self, iteration: &Iteration);
}
