//! The reasons for which a search for a change is not started.

use crate::diagnostic::Diagnostic;
use crate::outcome::{Cause, RepairOutcome, RepairReport};
use crate::runner::NotRepairable;
use crate::secret::{Scrubbed, scrub};

/// Why no repair, first route or better route was looked for.
#[derive(Debug, thiserror::Error)]
pub(super) enum NotAttempted {
    #[error("{}, which no change to the skill can repair: {message}", cause.headline())]
    CauseIsNotRepairable { cause: Cause, message: Scrubbed },

    #[error(transparent)]
    NotRepairable(#[from] NotRepairable),

    #[error("it could not clean up, and each trial would leave one more record")]
    CleanupFailed,

    #[error(
        "none of its calls are recorded, so repair is off: it has not passed here yet, or runs in a \
         browser that cannot be joined, such as a remote one"
    )]
    NoRecordedCalls,

    #[error("its test asserts nothing, so no repair could be proven")]
    NoAssertion,

    #[error("three other skills fail at the same element, and no repair was found for any of them")]
    SearchedInVain,

    #[error("the site has refused its credentials")]
    CredentialsOnHold,

    #[error("its files have changed since it failed")]
    FilesChanged,

    #[error("it does not pass, so there is nothing to compare with")]
    NotPassing,

    #[error("its contract expects nothing, so nothing could be proven")]
    NoExpectations,

    #[error("it runs a command; `learn` can give it a route")]
    IsCommand,

    #[error("a route is surer than any text; `learn` finds one")]
    NeedsRoute,

    #[error("it was cut off")]
    Interrupted,

    #[error("the daemon stopped meanwhile")]
    DaemonStopped,

    #[error("{0}")]
    Config(Diagnostic),
}

impl From<NotAttempted> for RepairOutcome {
    fn from(reason: NotAttempted) -> Self {
        Self::NotAttempted(scrub(reason.to_string()))
    }
}

impl From<NotAttempted> for RepairReport {
    fn from(reason: NotAttempted) -> Self {
        RepairOutcome::from(reason).into()
    }
}
