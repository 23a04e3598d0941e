//! How long a trial waits, and what it is held to.

use std::time::Duration;

use crate::runner::StepObservation;

const MIN_PROBE_TIMEOUT: Duration = Duration::from_millis(400);

/// A probe waits for at least the skill's own step timeout divided by this.
const PROBE_TIMEOUT_DIVISOR: u32 = 8;

const MIN_CONTROL_TIMEOUT: Duration = Duration::from_millis(300);

/// A shortened timeout allows this many times what the step waited in the baseline.
const USUAL_WAITS: u32 = 3;

/// The purpose of a trial. Only `Commit` takes an irreversible step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TrialMode {
    /// Gives up early on a quiet page, and judges the cleanup too.
    Probe,

    /// Probes a route's first step alone. Leaving out the rest does not count as a bypass.
    FirstStep,

    /// Uses the skill's own timeouts.
    Preview,

    /// The same, with a picture of each changed step's element.
    Pictured,

    /// Runs as a check would, and holds the route to nothing but its contract.
    AsWritten,

    /// Runs as written a route that is known to fail. Its check has waited out the timeouts twice,
    /// so a page that has settled is enough.
    Control,

    /// Uses the skill's own timeouts, and takes the irreversible step.
    Commit,
}

impl TrialMode {
    /// Returns whether the judge compares the steps with the baseline.
    pub fn is_judged(self) -> bool {
        matches!(
            self,
            Self::Probe | Self::Preview | Self::Pictured | Self::Commit
        )
    }

    /// Returns how long to wait on a quiet page, or `None` for a mode that uses the skill's own
    /// timeouts. `old` is what the step did in the baseline.
    pub fn idle_timeout(
        self,
        step_timeout: Duration,
        old: Option<&StepObservation>,
    ) -> Option<Duration> {
        let minimum = match self {
            Self::Probe | Self::FirstStep => {
                MIN_PROBE_TIMEOUT.max(step_timeout / PROBE_TIMEOUT_DIVISOR)
            }
            Self::Control => MIN_CONTROL_TIMEOUT,
            Self::Preview | Self::Pictured | Self::AsWritten | Self::Commit => return None,
        };
        let usual_wait = Duration::from_millis(old.map_or(0, |old| old.wait_ms));
        Some(minimum + USUAL_WAITS * usual_wait)
    }
}
