//! How a caller wants a step to be taken, and how that ended.

use std::error::Error;
use std::time::Duration;

use crate::browser::Gate;
use crate::runner::baseline::StepObservation;
use crate::skills::Step;

/// Why a guard did not allow a step. Each guard has its own enum of reasons.
pub type StepRefusal = Box<dyn Error + Send + Sync>;

/// Sees a step, and what it has found on the page, just before the step is taken.
///
/// It may refuse the step with a reason, or return a gate for the requests that follow.
pub type Supervisor<'a> =
    dyn Fn(&Step, &StepObservation) -> Result<Option<Gate>, StepRefusal> + Sync + 'a;

/// How to take a step.
#[derive(Clone, Copy, Default)]
pub struct StepOptions<'a> {
    /// Whether to take an irreversible step, instead of stopping before it.
    pub commit: bool,

    /// On a page that has nothing more to load, give up after this long and not at the step's
    /// timeout.
    pub idle_timeout: Option<Duration>,

    pub supervisor: Option<&'a Supervisor<'a>>,

    /// Whether to take a picture of the step's element before it is used.
    pub takes_picture: bool,
}

/// How a step ended, if it did not fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepOutcome {
    Done,

    /// The step is optional and could not be taken, or is an `if` whose element does not show, or
    /// depends on such a step.
    Skipped,

    /// The step is irreversible, and was found ready but not taken. The route stops here.
    Previewed,
}
