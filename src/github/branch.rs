//! Puts a repair on its branch, through the git data API. A person's commits are never lost.

use octocrab::models::git::CreateTreeEntry;
use octocrab::params::repos::Reference;
use serde::Deserialize;

use super::PublishError;
use super::client::Client;
use crate::outcome::{Change, Repair};

/// Marks the commits that are ours to replace. It names their tree, which a person's amendment changes.
const TRAILER: &str = "Skillkeeper-tree: ";

pub struct Branch<'a> {
    pub client: &'a Client<'a>,
    pub name: String,
    /// The workspace's path in the repository.
    pub folder: &'a str,
}

#[derive(Deserialize)]
struct Comparison {
    total_commits: usize,
    behind_by: usize,
    commits: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    sha: String,
    commit: Message,
}

#[derive(Deserialize)]
struct Message {
    message: String,
    tree: Tree,
}

#[derive(Deserialize)]
struct Tree {
    sha: String,
}

impl<'a> Branch<'a> {
    /// The branch of a repair, under whichever of its two names it has. A new one starts with the usual name.
    pub async fn of(
        client: &'a Client<'a>,
        folder: &'a str,
        repair: &Repair,
    ) -> Result<Self, PublishError> {
        let [usual, flat] = client.settings.branch_names(&repair.skill, repair.aim);
        let has_flat_name = client.tip(&flat).await?.is_some();
        Ok(Self {
            client,
            name: if has_flat_name { flat } else { usual },
            folder,
        })
    }

    /// The repair with the line endings that its files have at `commit`, if they are the files that were repaired.
    ///
    /// A checkout may have CRLF where the repository has LF.
    pub async fn as_committed(
        &self,
        commit: &str,
        repair: &Repair,
    ) -> Result<Option<Repair>, PublishError> {
        let mut committed = repair.clone();
        for change in &mut committed.changes {
            let text = self.text(commit, change).await?;
            if text != change.before {
                change.before = change
                    .before
                    .as_ref()
                    .map(|before| before.replace("\r\n", "\n"));
                change.after = change.after.replace("\r\n", "\n");
            }
            if text != change.before {
                return Ok(None);
            }
        }
        Ok(Some(committed))
    }

    /// Whether the files at `commit` are as the repair leaves them.
    async fn is_repaired_at(&self, commit: &str, repair: &Repair) -> Result<bool, PublishError> {
        for change in &repair.changes {
            if self.text(commit, change).await?.as_ref() != Some(&change.after) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    async fn text(&self, commit: &str, change: &Change) -> Result<Option<String>, PublishError> {
        let Client {
            api, owner, name, ..
        } = self.client;
        let path = format!("{}{}", self.folder, change.path);
        let path: Vec<String> = path
            .split('/')
            .map(|part| crate::template::escape::form("", part))
            .collect();
        let found = self
            .client
            .look_up(
                api.repos(owner, name)
                    .get_content()
                    .path(path.join("/"))
                    .r#ref(commit)
                    .send(),
            )
            .await?;
        Ok(found.and_then(|found| found.items.first()?.decoded_content()))
    }

    /// `merged` are the heads of this branch's merged pull requests. It gives a reason if it must leave the branch alone.
    pub async fn carry(
        &mut self,
        base: &str,
        repair: &Repair,
        merged: &[&str],
    ) -> Result<Result<(), String>, PublishError> {
        let Client {
            api, owner, name, ..
        } = self.client;
        let Some(tip) = self.client.tip(&self.name).await? else {
            let commit = self.commit(base, repair).await?;
            return self.create(&commit, repair).await.map(Ok);
        };
        let is_spent = merged.contains(&tip.as_str());
        let route = format!("/repos/{owner}/{name}/compare/{base}...{tip}");
        let Comparison {
            total_commits,
            behind_by,
            commits,
        } = self.client.read(api.get(route, None::<&()>)).await?;
        let is_ours = |listed: &&Listed| {
            listed
                .commit
                .message
                .contains(&format!("{TRAILER}{}", listed.commit.tree.sha))
        };
        let replaceable = is_spent || commits.iter().filter(is_ours).count() == total_commits;
        // A branch that is ours alone follows its base.
        if !is_spent
            && (behind_by == 0 || !replaceable)
            && self.is_repaired_at(&tip, repair).await?
        {
            return Ok(Ok(()));
        }
        if !replaceable {
            let ours = commits
                .iter()
                .rfind(is_ours)
                .map_or(base, |listed| &listed.sha);
            for change in &repair.changes {
                if self.text(&tip, change).await? != self.text(ours, change).await? {
                    return Ok(Err(format!(
                        "someone has edited {} on the branch {}",
                        change.path, self.name
                    )));
                }
            }
        }
        let commit = self
            .commit(if replaceable { base } else { &tip }, repair)
            .await?;
        let git = api.git(owner, name);
        self.client
            .write(
                git.update_ref(&Reference::Branch(self.name.clone()), commit)
                    .force(replaceable)
                    .send(),
            )
            .await
            .map(|_| Ok(()))
    }

    /// Creates the branch. If another branch is in the way of its usual name, it takes the one with no slash.
    async fn create(&mut self, commit: &str, repair: &Repair) -> Result<(), PublishError> {
        let [_, flat] = self.client.settings.branch_names(&repair.skill, repair.aim);
        let created = self.create_ref(commit).await;
        let was_refused = created
            .as_ref()
            .is_err_and(|trouble| matches!(trouble.status, Some(409 | 422)));
        if was_refused && self.name != flat && self.client.tip(&self.name).await?.is_none() {
            self.name = flat;
            return self.create_ref(commit).await;
        }
        created
    }

    async fn create_ref(&self, commit: &str) -> Result<(), PublishError> {
        let git = self.client.api.git(&self.client.owner, &self.client.name);
        self.client
            .write(git.create_ref(&Reference::Branch(self.name.clone()), commit))
            .await
            .map(drop)
    }

    async fn commit(&self, parent: &str, repair: &Repair) -> Result<String, PublishError> {
        let git = self.client.api.git(&self.client.owner, &self.client.name);
        let base_tree = self.client.read(git.get_commit(parent)).await?.tree.sha;
        let entry = |change: &Change| {
            CreateTreeEntry::new(format!("{}{}", self.folder, change.path), "100644", "blob")
                .with_content(&change.after)
        };
        let tree = self
            .client
            .write(
                git.create_tree(repair.changes.iter().map(entry).collect())
                    .base_tree(base_tree)
                    .send(),
            )
            .await?;
        let message = format!(
            "{}\n\n{TRAILER}{}",
            super::description::title(repair),
            tree.sha
        );
        Ok(self
            .client
            .write(
                git.create_commit(message, tree.sha)
                    .parents(vec![parent.to_owned()])
                    .send(),
            )
            .await?
            .sha)
    }
}
