//! The one way in: propose a repair, or withdraw it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::client::Client;
use super::{GitHubSettings, pull_request};
use crate::checkout;
use crate::clock::Time;
use crate::diagnostic::Diagnostic;
use crate::outcome::{Proposal, ProposalKind, Repair, Run};
use crate::store::{StateDir, file_name};
use crate::template::Scope;

pub enum Offered {
    Open(Proposal),
    /// For a reason that trying again would not change.
    Declined(String),
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Trouble {
    pub message: String,
    pub status: Option<u16>,
    /// The server asked not to be called before this.
    pub not_before: Option<Time>,
}

pub struct Desk<'a> {
    pub root: &'a Path,
    pub state: &'a StateDir,
    pub github: Option<&'a GitHubSettings>,
    pub scope: Scope,
}

impl Desk<'_> {
    /// `run` is the failure that the repair mends.
    pub async fn propose(&self, repair: &Repair, run: &Run) -> Result<Offered, Trouble> {
        if !repair.changes.iter().all(|change| change.fits(self.root)) {
            return Ok(Offered::Declined("the skill's files have changed since it was repaired".into()));
        }
        let Some(settings) = self.github else {
            let path = self.patch_path(&repair.skill)?;
            fs::write(&path, repair.patch())?;
            return Ok(Offered::Open(Proposal {
                kind: ProposalKind::Patch,
                location: path.to_string_lossy().into_owned(),
            }));
        };
        let folder = checkout::folder_in_repository(self.root).await;
        pull_request::propose(&Client::new(settings, &self.scope)?, &folder, repair, run).await
    }

    /// For a skill that passes again. A proposal that was merged or closed is left as it is.
    pub async fn withdraw(&self, skill: &str) -> Result<(), Trouble> {
        match self.github {
            Some(settings) => pull_request::withdraw(&Client::new(settings, &self.scope)?, skill).await,
            None => match fs::remove_file(self.patch_path(skill)?) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.into()),
                _ => Ok(()),
            },
        }
    }

    /// Says where proposals would go, having checked that they could.
    pub async fn examine(&self) -> Result<String, Trouble> {
        let Some(settings) = self.github else {
            return Ok("patches in .skillkeeper/proposals (GitHub is not set up)".into());
        };
        let client = Client::new(settings, &self.scope)?;
        let repository = client.repository().await?;
        if repository.permissions.is_some_and(|permissions| !permissions.push) {
            return Err(Diagnostic::new("the token cannot push")
                .help("let it write contents and pull requests")
                .into());
        }
        Ok(format!("pull requests on {}/{}", client.owner, client.name))
    }

    fn patch_path(&self, skill: &str) -> io::Result<PathBuf> {
        Ok(self.state.folder("proposals")?.join(file_name(&skill.replace('/', "--")) + ".patch"))
    }
}

impl From<Diagnostic> for Trouble {
    fn from(error: Diagnostic) -> Self {
        Self { message: error.to_string(), status: None, not_before: None }
    }
}

impl From<io::Error> for Trouble {
    fn from(error: io::Error) -> Self {
        Diagnostic::new(format!("cannot write the patch: {error}")).into()
    }
}
