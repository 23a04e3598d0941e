//! What people have done with a pull request.

use octocrab::models::IssueState;
use octocrab::models::pulls::PullRequest;

use super::description::WITHDRAWN_MARKER;

/// Whether a proposal still waits, and if not, who has ended it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReviewState {
    Open,
    Merged,
    ClosedByPerson,

    /// We closed it ourselves.
    Withdrawn,
}

impl ReviewState {
    pub(super) fn of(pull: &PullRequest) -> Self {
        if pull.state == Some(IssueState::Open) {
            Self::Open
        } else if pull.merged_at.is_some() {
            Self::Merged
        } else if pull
            .body
            .as_ref()
            .is_some_and(|body| body.contains(WITHDRAWN_MARKER))
        {
            Self::Withdrawn
        } else {
            Self::ClosedByPerson
        }
    }
}
