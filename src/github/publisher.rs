//! The module's entry point, which chooses between pull requests and patch files.

use std::path::Path;

use http::StatusCode;
use serde_json::json;
use tokio::sync::Notify;

use super::change_set::ChangeSet;
use super::client::Client;
use super::error::{DeclineReason, PublishError};
use super::pull_request::{self, PublishAttempt};
use super::review_state::ReviewState;
use super::reviews::{self, ChangeRequest, ReviewReply};
use super::settings::GitHubSettings;
use super::{description, patch};
use crate::diagnostic::Diagnostic;
use crate::git;
use crate::health::ProposalState;
use crate::outcome::{Aim, Proposal, ProposalKind};
use crate::store::StateDir;
use crate::template::Scope;

/// Publishes and withdraws the proposals of one workspace.
pub struct ProposalPublisher<'a> {
    /// The workspace's root.
    pub root: &'a Path,

    pub state: &'a StateDir,

    /// Without these settings, proposals are patch files.
    pub github: Option<&'a GitHubSettings>,

    /// The secrets and variables that the settings may refer to.
    pub scope: Scope,

    /// Notified when a call to GitHub is taking long.
    pub github_is_slow: &'a Notify,
}

/// How thoroughly [`ProposalPublisher::check_access`] tests the token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessCheck {
    ReadOnly,

    /// Also sends empty write requests, which change nothing.
    TryWrites,
}

impl ProposalPublisher<'_> {
    /// Opens or updates a proposal.
    ///
    /// Returns `Open` or `Declined`. An error is worth a retry: see [`ProposalState::failed`].
    pub async fn publish(
        &self,
        set: &ChangeSet<'_>,
        attempt: PublishAttempt,
    ) -> Result<ProposalState, PublishError> {
        if !set.combined.still_applies(self.root) {
            return Ok(DeclineReason::FilesChanged.into());
        }
        let Some(settings) = self.github else {
            let proposal = patch::write(self.state, &set.combined)?;
            return Ok(ProposalState::Open(proposal));
        };

        let folder = git::folder_in_repository(self.root).await;
        let client = self.connect(settings).await?;
        pull_request::publish(&client, &folder, set, attempt).await
    }

    /// Withdraws a skill's proposal, unless it was merged or closed. Returns how it has ended.
    pub async fn withdraw(
        &self,
        skill: &str,
        aim: Aim,
        reason: &str,
    ) -> Result<ReviewState, PublishError> {
        let Some(settings) = self.github else {
            patch::remove(self.state, skill, aim)?;
            return Ok(ReviewState::Withdrawn);
        };

        let client = self.connect(settings).await?;
        pull_request::withdraw(&client, skill, aim, reason).await
    }

    /// Returns what has become of a proposal. A patch counts as open.
    pub async fn state_of(&self, proposal: &Proposal) -> Result<ReviewState, PublishError> {
        let Some((client, number)) = self.connect_for(proposal).await? else {
            return Ok(ReviewState::Open);
        };
        let pull = client.read(client.pulls().get(number)).await?;
        Ok(ReviewState::of(&pull))
    }

    /// Returns the changes that maintainers have requested on a pull request that is open.
    ///
    /// Only reviews with an id above `after_review` count.
    pub async fn requested_changes(
        &self,
        proposal: &Proposal,
        after_review: u64,
    ) -> Result<Option<ChangeRequest>, PublishError> {
        let Some((client, number)) = self.connect_for(proposal).await? else {
            return Ok(None);
        };
        let Some(request) = reviews::requested_changes(&client, number, after_review).await? else {
            return Ok(None);
        };

        let pull = client.read(client.pulls().get(number)).await?;
        Ok((ReviewState::of(&pull) == ReviewState::Open).then_some(request))
    }

    /// Tells the reviewers of a pull request what came of the changes that they requested.
    pub async fn reply(
        &self,
        proposal: &Proposal,
        reply: &ReviewReply,
    ) -> Result<(), PublishError> {
        let Some((client, number)) = self.connect_for(proposal).await? else {
            return Ok(());
        };
        let path = format!("issues/{number}/comments");
        let comment = json!({"body": description::reply(reply, client.visibility)});
        client.write(client.post(&path, &comment)).await?;
        Ok(())
    }

    /// Connects if the proposal is a pull request, and returns its number too.
    async fn connect_for(
        &self,
        proposal: &Proposal,
    ) -> Result<Option<(Client<'_>, u64)>, PublishError> {
        let number = proposal
            .location
            .rsplit('/')
            .next()
            .and_then(|last| last.parse().ok());
        match (self.github, proposal.kind, number) {
            (Some(settings), ProposalKind::PullRequest, Some(number)) => {
                Ok(Some((self.connect(settings).await?, number)))
            }
            _ => Ok(None),
        }
    }

    /// Returns the token that pull requests are opened with, so that git can fetch with it.
    pub async fn git_credentials(&self) -> Result<Option<git::Credentials>, PublishError> {
        let Some(settings) = self.github else {
            return Ok(None);
        };

        let token = match settings.token(&self.scope)? {
            Some(token) => token,
            None => self.connect(settings).await?.installation_token().await?,
        };
        let origin = settings.git_origin(&self.scope)?;
        Ok(Some(git::Credentials { origin, token }))
    }

    /// Checks that proposals can be published, and describes where they would go.
    pub async fn check_access(&self, check: AccessCheck) -> Result<String, PublishError> {
        let Some(settings) = self.github else {
            return Ok("patches in .skillkeeper/proposals (GitHub is not set up)".to_owned());
        };

        let client = self.connect(settings).await?;
        if client.is_read_only {
            let error = Diagnostic::new("the token cannot push")
                .help("let it write contents and pull requests");
            return Err(error.into());
        }

        let base = client.base_branch().await?;
        let repository = client.full_name();
        let destination = format!("pull requests on {repository}, against {}", base.name);
        if check == AccessCheck::ReadOnly {
            return Ok(format!(
                "{destination}; `doctor --send` tries the token's rights"
            ));
        }

        ensure_write_access(&client).await?;
        Ok(destination)
    }

    async fn connect<'a>(
        &'a self,
        settings: &'a GitHubSettings,
    ) -> Result<Client<'a>, PublishError> {
        Client::connect(settings, &self.scope, self.github_is_slow).await
    }
}

/// Checks that the token may create branches and pull requests.
///
/// GitHub does not list a token's permissions. It answers an empty request with 403 if the
/// permission is missing, and with 422 otherwise.
async fn ensure_write_access(client: &Client<'_>) -> Result<(), PublishError> {
    let empty_body = json!({});
    for path in ["git/refs", "pulls"] {
        if let Err(error) = client.write(client.post(path, &empty_body)).await
            && !error.has_status(StatusCode::UNPROCESSABLE_ENTITY)
        {
            return Err(error);
        }
    }
    Ok(())
}
