//! Why a step could not be taken or a contract did not hold. Triage turns a fault into a cause.

use std::ops::Range;

use url::Url;

use crate::browser::{BrowserError, NotReady};
use crate::diagnostic::Diagnostic;
use crate::outcome::Cause;
use crate::store::StoreError;

/// What went wrong, before the evidence has been weighed.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    /// The skill or the workspace has a mistake.
    #[error("{}", .0.title)]
    Config(Diagnostic),

    #[error("{0}")]
    Browser(BrowserError),

    #[error("another job that writes to the site held it past the deadline")]
    Busy,

    /// A problem on our side whose cause is already known, such as a model that is unreachable.
    #[error("{1}")]
    Internal(Cause, String),

    #[error("the page stopped answering")]
    Hung,

    #[error("the run did not end within its `timeout`")]
    RunTimedOut,

    #[error("the page did not load")]
    Loading,

    /// The page, or the response to a `request` step, is an error. The traffic says which.
    #[error("the site answered with an error")]
    BadResponse,

    /// The step's element was there by the time that the failure was diagnosed.
    #[error("it appeared only after the time-out")]
    Late,

    /// No element matches the step's target.
    #[error("not found")]
    Missing,

    /// The step's list is there, and a part that the step names is not.
    #[error("{0}")]
    MissingPart(String),

    /// Several elements match the step's target. `first` describes the first few.
    #[error("matches {count} elements")]
    Ambiguous { count: usize, first: Vec<String> },

    /// The element is there, but cannot be used yet.
    #[error("{0}")]
    Unready(NotReady),

    /// An element that should go away has not.
    #[error("still there")]
    StillThere,

    /// The element or the response is there, but does not hold what the step reads.
    #[error("{0}")]
    Unreadable(String),

    /// The page or a request is on this host, which the skill does not list.
    #[error("{0} is not one of the skill's hosts")]
    HostNotAllowed(String),

    /// The step was taken, and did not have its effect.
    #[error("{0}")]
    Ineffective(String),

    /// The step ran as it is written, and what the site gave is unfit, as an empty file is.
    #[error("{0}")]
    WrongResult(String),

    /// A `compute` step gives no value with the outputs as they are now.
    #[error("{0}")]
    Uncomputable(String),

    /// The site began to send a file, or should have, and failed.
    #[error("{0}")]
    FailedDownload(String),

    /// A supervisor or a gate did not allow the step.
    #[error("{0}")]
    Forbidden(String),

    /// The contract does not hold. `span` is the place of the broken rule in the contract's file.
    #[error("{message}")]
    Unmet { message: String, span: Range<usize> },
}

impl Fault {
    /// Returns the fault for a URL whose host the skill does not list.
    pub(super) fn host_not_allowed(url: &Url) -> Self {
        Self::HostNotAllowed(url.host_str().unwrap_or_default().to_owned())
    }

    /// Returns whether waiting could make the fault go away.
    ///
    /// Nothing has been sent to the page when such a fault arises, so the step is safe to retry.
    pub fn is_transient(&self) -> bool {
        matches!(
            self,
            Self::Browser(BrowserError::Stale)
                | Self::Loading
                | Self::Missing
                | Self::MissingPart(_)
                | Self::Uncomputable(_)
                | Self::Ambiguous { .. }
                | Self::Unready(_)
                | Self::StillThere
                | Self::Unreadable(_)
                | Self::HostNotAllowed(_)
                | Self::Unmet { .. }
        )
    }

    /// Returns whether the problem is on our side, and so says nothing about the site.
    pub fn is_internal(&self) -> bool {
        self.internal_cause().is_some()
    }

    /// Returns the cause of a problem on our side, which needs no evidence to explain it.
    pub fn internal_cause(&self) -> Option<Cause> {
        match self {
            Self::Config(_) => Some(Cause::Config),
            Self::Busy => Some(Cause::Busy),
            Self::Internal(cause, _) => Some(*cause),
            Self::Browser(BrowserError::Stale) => None,
            Self::Browser(_) => Some(Cause::Browser),
            _ => None,
        }
    }
}

impl From<BrowserError> for Fault {
    fn from(error: BrowserError) -> Self {
        match error {
            BrowserError::TimedOut => Self::Hung,
            BrowserError::Refused(reason) => Self::Config(Diagnostic::new(reason)),
            other => Self::Browser(other),
        }
    }
}

impl From<NotReady> for Fault {
    fn from(unready: NotReady) -> Self {
        Self::Unready(unready)
    }
}

impl From<Diagnostic> for Fault {
    fn from(error: Diagnostic) -> Self {
        Self::Config(error)
    }
}

impl From<StoreError> for Fault {
    fn from(error: StoreError) -> Self {
        Self::Internal(Cause::Store, error.to_string())
    }
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        Self::Config(
            Diagnostic::new(format!("cannot write to the state folder: {error}"))
                .help("check its permissions and free space"),
        )
    }
}
