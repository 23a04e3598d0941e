//! Shows the progress of long work on standard error.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::terminal::{DIM, GOOD, Line, PLAIN, WARNING};
use crate::diagnostic::one_line;
use crate::outcome::Iteration;
use crate::repair::Watcher;
use crate::secret::scrub;

const TICK_INTERVAL: Duration = Duration::from_millis(100);

/// A spinner, which is drawn only on a terminal. Elsewhere, a repair's progress is plain lines.
#[derive(Clone)]
pub struct Progress {
    spinner: ProgressBar,
}

impl Progress {
    pub fn start() -> Self {
        let style = ProgressStyle::with_template("{spinner} {wide_msg}").expect("a fixed template");
        let spinner = ProgressBar::new_spinner().with_style(style);
        if !spinner.is_hidden() {
            spinner.enable_steady_tick(TICK_INTERVAL);
        }
        Self { spinner }
    }

    /// Returns one that draws no spinner, even on a terminal.
    pub fn hidden() -> Self {
        Self {
            spinner: ProgressBar::hidden(),
        }
    }

    /// Sets the text beside the spinner. The text is not scrubbed.
    pub fn set_message(&self, message: String) {
        self.spinner.set_message(message);
    }

    /// Hides the spinner while `use_terminal` prints or reads.
    pub fn suspend<T>(&self, use_terminal: impl FnOnce() -> T) -> T {
        self.spinner.suspend(use_terminal)
    }

    /// Removes the spinner for good.
    pub fn clear(&self) {
        self.spinner.finish_and_clear();
    }
}

impl Watcher for Progress {
    fn progress(&self, line: &str) {
        if self.spinner.is_hidden() {
            Line::new(DIM, one_line(line)).eprint();
        } else {
            self.set_message(one_line(&scrub(line)));
        }
    }

    fn iteration(&self, iteration: &Iteration) {
        let [number, _passed, score, turns, time, cost] = iteration.table_row();
        let mut line = if iteration.passed {
            Line::new(GOOD.bold(), format_args!("iteration {number}: pass"))
        } else {
            Line::new(WARNING.bold(), format_args!("iteration {number}: fail"))
        };

        let figures = format!("  score {score:>3}  turns {turns:>2}  {time:>6}  cost {cost}");
        line = line.append(PLAIN, figures);
        if iteration.reverted {
            line = line.append(WARNING, "  (worse, so taken back)");
        }
        if let Some(hypothesis) = &iteration.hypothesis {
            line = line.append(DIM, format_args!("\n  {}", one_line(hypothesis)));
        }
        line = line.append(DIM, format_args!("\n  {}", one_line(&iteration.outcome)));

        self.suspend(|| line.eprint());
    }
}
