//! The module's entry point, which chooses between pull requests and patch files.

use std::path::Path;

use http::StatusCode;
use serde_json::json;
use tokio::sync::Notify;

use super::client::Client;
use super::error::{DeclineReason, PublishError};
use super::pull_request::{self, PublishAttempt};
use super::reviews::{self, ChangeRequest};
use super::settings::GitHubSettings;
use super::{description, patch};
use crate::diagnostic::Diagnostic;
use crate::git;
use crate::health::ProposalState;
use crate::outcome::{Repair, Run};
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
    /// Opens or updates the proposal for a change. `run` is the failure that it repairs, if any.
    ///
    /// Returns `Open` or `Declined`. An error is worth a retry: see [`ProposalState::failed`].
    pub async fn publish(
        &self,
        repair: &Repair,
        run: Option<&Run>,
        attempt: PublishAttempt,
    ) -> Result<ProposalState, PublishError> {
        if !repair.still_applies(self.root) {
            return Ok(DeclineReason::FilesChanged.into());
        }
        let Some(settings) = self.github else {
            let proposal = patch::write(self.state, repair)?;
            return Ok(ProposalState::Open(proposal));
        };

        let folder = git::folder_in_repository(self.root).await;
        let client = self.connect(settings).await?;
        pull_request::publish(&client, &folder, repair, run, attempt).await
    }

    /// Withdraws the proposal of a skill's repair. One that was merged or closed is left as it is.
    pub async fn withdraw(&self, skill: &str, reason: &str) -> Result<(), PublishError> {
        let Some(settings) = self.github else {
            return Ok(patch::remove(self.state, skill)?);
        };

        let client = self.connect(settings).await?;
        pull_request::withdraw(&client, skill, reason).await
    }

    /// Returns the changes that maintainers have requested on a repair's pull request.
    ///
    /// Only reviews with an id above `after_review` count.
    pub async fn requested_changes(
        &self,
        repair: &Repair,
        after_review: u64,
    ) -> Result<Option<ChangeRequest>, PublishError> {
        let Some(settings) = self.github else {
            return Ok(None);
        };

        let client = self.connect(settings).await?;
        let Some(pull_number) = pull_request::find_open(&client, repair).await? else {
            return Ok(None);
        };
        reviews::requested_changes(&client, pull_number, after_review).await
    }

    /// Comments on a pull request that the requested changes could not be made.
    pub async fn report_no_change(
        &self,
        request: &ChangeRequest,
        reason: &str,
    ) -> Result<(), PublishError> {
        let Some(settings) = self.github else {
            return Ok(());
        };

        let client = self.connect(settings).await?;
        let path = format!("issues/{}/comments", request.pull_number);
        let comment = json!({"body": description::no_change_comment(reason, client.visibility)});
        client.write(client.post(&path, &comment)).await?;
        Ok(())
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
