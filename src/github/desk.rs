//! The one way in: propose a repair, or withdraw it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use tokio::sync::Notify;

use super::client::Client;
use super::reviews::{self, Requested};
use super::{GitHubSettings, description, pull_request};
use crate::clock::Time;
use crate::diagnostic::Diagnostic;
use crate::git;
use crate::outcome::{Aim, Proposal, ProposalKind, Repair, Run};
use crate::store::{StateDir, file_name};
use crate::template::Scope;

pub enum Offered {
    Open(Proposal),
    /// For a reason that trying again would not change.
    Declined(String),
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct PublishError {
    pub message: String,
    pub status: Option<u16>,
    /// The server asked not to be called before this.
    pub not_before: Option<Time>,
}

pub struct ProposalPublisher<'a> {
    pub root: &'a Path,
    pub state: &'a StateDir,
    pub github: Option<&'a GitHubSettings>,
    pub scope: Scope,
    /// Notified when a call to GitHub is taking long.
    pub github_is_slow: &'a Notify,
}

impl ProposalPublisher<'_> {
    /// `run` is the failure that it mends, if it is a repair. `is_retry` says that an earlier try may have got half-way.
    pub async fn propose(
        &self,
        repair: &Repair,
        run: Option<&Run>,
        is_retry: bool,
    ) -> Result<Offered, PublishError> {
        if !repair.fits(self.root) {
            return Ok(Offered::Declined(
                "the skill's files have changed since it was repaired".into(),
            ));
        }
        let Some(settings) = self.github else {
            let path = self.patch_path(&repair.skill, repair.aim)?;
            fs::write(&path, repair.patch())?;
            return Ok(Offered::Open(Proposal {
                kind: ProposalKind::Patch,
                location: path.to_string_lossy().into_owned(),
            }));
        };
        let folder = git::folder_in_repository(self.root).await;
        pull_request::propose(
            &Client::new(settings, &self.scope, self.github_is_slow).await?,
            &folder,
            repair,
            run,
            is_retry,
        )
        .await
    }

    /// A proposal that was merged or closed is left as it is.
    pub async fn withdraw(&self, skill: &str, why: &str) -> Result<(), PublishError> {
        match self.github {
            Some(settings) => {
                pull_request::withdraw(
                    &Client::new(settings, &self.scope, self.github_is_slow).await?,
                    skill,
                    why,
                )
                .await
            }
            None => match fs::remove_file(self.patch_path(skill, Aim::Repair)?) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.into()),
                _ => Ok(()),
            },
        }
    }

    /// What maintainers have asked of a change's pull request, `after` the review with that id.
    pub async fn requested_changes(
        &self,
        repair: &Repair,
        after: u64,
    ) -> Result<Option<Requested>, PublishError> {
        let Some(settings) = self.github else {
            return Ok(None);
        };
        let client = Client::new(settings, &self.scope, self.github_is_slow).await?;
        let Some(pull) = pull_request::open_for(&client, repair).await? else {
            return Ok(None);
        };
        reviews::requested(&client, pull, after).await
    }

    pub async fn report_no_change(
        &self,
        requested: &Requested,
        why: &str,
    ) -> Result<(), PublishError> {
        let Some(settings) = self.github else {
            return Ok(());
        };
        let client = Client::new(settings, &self.scope, self.github_is_slow).await?;
        let route = format!(
            "/repos/{}/{}/issues/{}/comments",
            client.owner, client.name, requested.pull
        );
        let comment = serde_json::json!({"body": description::no_change(why, client.visibility)});
        client
            .write(
                client
                    .api
                    .post::<_, serde_json::Value>(route, Some(&comment)),
            )
            .await
            .map(drop)
    }

    /// The token that pull requests are opened with, for git to fetch with.
    pub async fn git_credentials(&self) -> Result<Option<git::Credentials>, PublishError> {
        let Some(settings) = self.github else {
            return Ok(None);
        };
        let token = match settings.token(&self.scope)? {
            Some(token) => token,
            None => {
                Client::new(settings, &self.scope, self.github_is_slow)
                    .await?
                    .installation_token()
                    .await?
            }
        };
        Ok(Some(git::Credentials {
            origin: settings.git_origin(&self.scope)?,
            token,
        }))
    }

    /// Says where proposals would go, having checked that they could.
    pub async fn examine(&self, tries_to_write: bool) -> Result<String, PublishError> {
        let Some(settings) = self.github else {
            return Ok("patches in .skillkeeper/proposals (GitHub is not set up)".into());
        };
        let client = Client::new(settings, &self.scope, self.github_is_slow).await?;
        if client.is_read_only {
            return Err(Diagnostic::new("the token cannot push")
                .help("let it write contents and pull requests")
                .into());
        }
        let (base, _) = client.base().await?;
        let way = format!(
            "pull requests on {}/{}, against {base}",
            client.owner, client.name
        );
        if !tries_to_write {
            return Ok(format!("{way}; `doctor --send` tries the token's rights"));
        }
        // GitHub does not list a token's rights. It refuses an empty request with 403 without them, and with 422 otherwise.
        for kind in ["git/refs", "pulls"] {
            let (route, empty) = (
                format!("/repos/{}/{}/{kind}", client.owner, client.name),
                serde_json::json!({}),
            );
            match client
                .write(client.api.post::<_, serde_json::Value>(route, Some(&empty)))
                .await
            {
                Err(trouble) if trouble.status != Some(422) => return Err(trouble),
                _ => {}
            }
        }
        Ok(way)
    }

    fn patch_path(&self, skill: &str, aim: Aim) -> io::Result<PathBuf> {
        let ending = if aim == Aim::Repair {
            ".patch"
        } else {
            ".improve.patch"
        };
        Ok(self
            .state
            .folder("proposals")?
            .join(file_name(&skill.replace('/', "--")) + ending))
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
