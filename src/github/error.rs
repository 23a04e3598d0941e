//! Why a proposal was not published: an error that is worth a retry, or a reason to decline.

use std::io;
use std::time::Duration;

use chrono::DateTime;
use http::StatusCode;
use octocrab::GitHubError;

use crate::clock::{self, Time};
use crate::diagnostic::{Diagnostic, root_cause};
use crate::health::ProposalState;
use crate::secret::scrub;

/// How long to wait after a rate limit that does not say when it ends.
const DEFAULT_RATE_LIMIT_WAIT: Duration = Duration::from_secs(60);

/// Added to a wait that GitHub asks for, so that the next call is not slightly early.
const WAIT_MARGIN: Duration = Duration::from_millis(100);

/// A reason not to propose a change, which only a person can remove.
#[derive(Debug, thiserror::Error)]
pub enum DeclineReason {
    #[error("the skill's files have changed since it was repaired")]
    FilesChanged,

    #[error("the repository is not private, and {path} would quote {disclosure}")]
    WouldDisclose {
        path: String,
        disclosure: Disclosure,
    },

    #[error("a person closed {url}, which had the same change")]
    ClosedByPerson { url: String },

    #[error("the proposal for {skill} changes the same lines in another way")]
    Conflict { skill: String },

    #[error("someone has edited {path} on the branch {branch}")]
    BranchEdited { path: String, branch: String },
}

/// Something from the site that a repository which is not private must not be shown.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Disclosure {
    #[error("the value of `{0}`")]
    Output(String),

    #[error("the value of a parameter from the site")]
    ParameterValue,

    #[error("text from the page that is not a control's name")]
    PageText,

    #[error("whatever a model wrote about the site")]
    Prose,
}

impl From<DeclineReason> for ProposalState {
    fn from(reason: DeclineReason) -> Self {
        Self::Declined(scrub(reason.to_string()))
    }
}

/// A failed call to GitHub, a mistake in its settings, or a patch file that cannot be written.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct PublishError {
    pub message: String,

    /// The HTTP status, if GitHub responded.
    pub(super) status: Option<StatusCode>,

    /// GitHub asked not to be called before this time.
    pub not_before: Option<Time>,
}

impl PublishError {
    pub(super) fn has_status(&self, status: StatusCode) -> bool {
        self.status == Some(status)
    }

    fn from_response(error: &GitHubError) -> Self {
        let mut messages = vec![error.message.as_str()];
        for detail in error.errors.iter().flatten() {
            messages.extend(detail["message"].as_str());
        }
        let explanation = messages.join(": ");

        let status = error.status_code;
        let not_before = rate_limit_end(error);
        let hint = match status {
            StatusCode::UNAUTHORIZED => "; renew the token",
            StatusCode::FORBIDDEN if not_before.is_none() => {
                "; the token must be able to write contents and pull requests"
            }
            _ => "",
        };

        Self {
            message: format!("GitHub answered {}, {explanation}{hint}", status.as_u16()),
            status: Some(status),
            not_before,
        }
    }
}

impl From<octocrab::Error> for PublishError {
    fn from(error: octocrab::Error) -> Self {
        if let octocrab::Error::GitHub { source, .. } = &error {
            return Self::from_response(source);
        }

        let cause = root_cause(&error);
        let first_line = cause.lines().next().unwrap_or_default();
        Diagnostic::new(format!("the call to GitHub failed: {first_line}")).into()
    }
}

impl From<Diagnostic> for PublishError {
    fn from(error: Diagnostic) -> Self {
        Self {
            message: error.to_string(),
            status: None,
            not_before: None,
        }
    }
}

impl From<io::Error> for PublishError {
    fn from(error: io::Error) -> Self {
        Diagnostic::new(format!("cannot write the patch: {error}")).into()
    }
}

/// Returns when the rate limit ends, or `None` if the error is not a rate limit.
fn rate_limit_end(error: &GitHubError) -> Option<Time> {
    let after = |wait: Duration| clock::now() + wait + WAIT_MARGIN;

    if let Some(seconds) = numeric_header(error, "retry-after") {
        return Some(after(Duration::from_secs(seconds.into())));
    }

    if numeric_header(error, "x-ratelimit-remaining") == Some(0)
        && let Some(reset_timestamp) = numeric_header(error, "x-ratelimit-reset")
    {
        return DateTime::from_timestamp(reset_timestamp.into(), 0);
    }

    // According to GitHub's docs, only the message distinguishes a secondary rate limit from a
    // missing permission.
    if error.status_code == StatusCode::TOO_MANY_REQUESTS
        || error.message.contains("secondary rate limit")
    {
        return Some(after(DEFAULT_RATE_LIMIT_WAIT));
    }
    None
}

fn numeric_header(error: &GitHubError, name: &str) -> Option<u32> {
    let value = error.headers.as_ref()?.get(name)?;
    value.to_str().ok()?.parse().ok()
}
