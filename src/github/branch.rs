//! Puts a repair on its branch, through GitHub's git data API. A person's commits are never lost.

use http::StatusCode;
use itertools::Itertools;
use octocrab::models::git::CreateTreeEntry;
use octocrab::params::repos::Reference;
use serde::Deserialize;

use super::branch_name::BranchNames;
use super::change_set::ChangeSet;
use super::client::Client;
use super::description;
use super::error::{DeclineReason, PublishError};
use crate::outcome::{FileChange, Repair};
use crate::template::escape;

/// The commit trailer that marks a commit as ours to replace.
///
/// Its value is the commit's tree, so it no longer matches once a person amends the commit.
const TRAILER: &str = "Skillkeeper-tree: ";

const REGULAR_FILE_MODE: &str = "100644";

/// The branch that holds the changes to one skill. It may not exist yet.
pub struct Branch<'a> {
    client: &'a Client<'a>,
    name: String,

    /// The name to use if another branch is in the way of the usual one.
    flat_name: String,

    commit_title: String,

    /// The workspace's path in the repository.
    folder: &'a str,
}

/// The result of [`Branch::push`].
pub enum PushOutcome {
    /// The branch holds the repair.
    Done,

    /// The branch was left as it is.
    Declined(DeclineReason),
}

impl<'a> Branch<'a> {
    /// Returns the branch for a repair, under whichever of its two names exists.
    ///
    /// A new branch starts with the usual name.
    pub async fn for_repair(
        client: &'a Client<'a>,
        folder: &'a str,
        set: &ChangeSet<'_>,
    ) -> Result<Self, PublishError> {
        let repair = &set.combined;
        let names = BranchNames::new(client.settings, &repair.skill, repair.aim);
        let name = match client.branch_tip(&names.flat).await? {
            Some(_) => names.flat.clone(),
            None => names.usual,
        };

        Ok(Self {
            client,
            name,
            flat_name: names.flat,
            commit_title: description::title(set),
            folder,
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns the repair with the line endings that its files have at `commit`.
    ///
    /// A checkout may have CRLF where the repository has LF. Returns `None` if the files at
    /// `commit` differ in any other way from those that were repaired.
    pub async fn adapt_repair_to(
        &self,
        commit: &str,
        repair: &Repair,
    ) -> Result<Option<Repair>, PublishError> {
        let mut adapted = repair.clone();
        for change in &mut adapted.changes {
            let committed_text = self.file_at(commit, change).await?;
            if committed_text == change.before {
                continue;
            }

            change.before = change.before.as_deref().map(with_lf_endings);
            change.after = with_lf_endings(&change.after);
            if committed_text != change.before {
                return Ok(None);
            }
        }
        Ok(Some(adapted))
    }

    /// Makes the branch hold the repair, creating it if needed.
    ///
    /// `base` is the tip of the base branch. `merged_heads` are the head commits of this branch's
    /// merged pull requests.
    pub async fn push(
        &mut self,
        base: &str,
        repair: &Repair,
        merged_heads: &[&str],
    ) -> Result<PushOutcome, PublishError> {
        let Some(tip) = self.client.branch_tip(&self.name).await? else {
            let commit = self.commit(base, repair).await?;
            self.create(&commit).await?;
            return Ok(PushOutcome::Done);
        };

        let path = format!("compare/{base}...{tip}");
        let comparison: Comparison = self.client.read(self.client.get(&path)).await?;

        if merged_heads.contains(&tip.as_str()) {
            // Everything on the branch has been merged, so nothing can be lost.
            self.rebuild_on(base, repair).await?;
            return Ok(PushOutcome::Done);
        }

        if comparison.has_only_our_commits() {
            // A branch that only we have committed to follows its base.
            let is_up_to_date = comparison.behind_by == 0
                && self.changes_nothing_else(&comparison, repair)
                && self.has_repair(&tip, repair).await?;
            if !is_up_to_date {
                self.rebuild_on(base, repair).await?;
            }
            return Ok(PushOutcome::Done);
        }

        let our_last_commit = comparison.our_last_commit().unwrap_or(base);
        self.append_to(&tip, our_last_commit, repair).await
    }

    /// A skill that has left a shared repair must leave its branch too.
    fn changes_nothing_else(&self, comparison: &Comparison, repair: &Repair) -> bool {
        let paths: Vec<String> = repair
            .changes
            .iter()
            .map(|change| self.path_in_repository(change))
            .collect();
        comparison
            .files
            .iter()
            .all(|file| paths.contains(&file.filename))
    }

    /// Replaces the whole branch with one commit on top of `base`.
    async fn rebuild_on(&self, base: &str, repair: &Repair) -> Result<(), PublishError> {
        let commit = self.commit(base, repair).await?;
        self.move_to(commit, RefUpdate::Force).await
    }

    /// Adds a commit after a person's commits, unless they touch a file that the repair changes.
    async fn append_to(
        &self,
        tip: &str,
        our_last_commit: &str,
        repair: &Repair,
    ) -> Result<PushOutcome, PublishError> {
        if self.has_repair(tip, repair).await? {
            return Ok(PushOutcome::Done);
        }

        for change in &repair.changes {
            let current_text = self.file_at(tip, change).await?;
            let our_text = self.file_at(our_last_commit, change).await?;
            if current_text != our_text {
                return Ok(PushOutcome::Declined(DeclineReason::BranchEdited {
                    path: change.path.clone(),
                    branch: self.name.clone(),
                }));
            }
        }

        let commit = self.commit(tip, repair).await?;
        self.move_to(commit, RefUpdate::FastForward).await?;
        Ok(PushOutcome::Done)
    }

    /// Returns whether the files at `commit` already have the repaired text.
    async fn has_repair(&self, commit: &str, repair: &Repair) -> Result<bool, PublishError> {
        for change in &repair.changes {
            let text = self.file_at(commit, change).await?;
            if text.as_ref() != Some(&change.after) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Returns the text of a changed file at `commit`, or `None` if it does not exist there.
    async fn file_at(
        &self,
        commit: &str,
        change: &FileChange,
    ) -> Result<Option<String>, PublishError> {
        let encoded_path = self
            .path_in_repository(change)
            .split('/')
            .map(|segment| escape::form("", segment))
            .join("/");

        let client = self.client;
        let repository = client.api.repos(&client.owner, &client.name);
        let request = repository.get_content().path(encoded_path).r#ref(commit);
        let content = client.read_optional(request.send()).await?;
        Ok(content.and_then(|content| content.items.first()?.decoded_content()))
    }

    /// Creates a commit with the repaired files on top of `parent`, and returns its SHA.
    async fn commit(&self, parent: &str, repair: &Repair) -> Result<String, PublishError> {
        let client = self.client;
        let git = client.api.git(&client.owner, &client.name);
        let parent_tree = client.read(git.get_commit(parent)).await?.tree.sha;

        let mut entries = Vec::new();
        for change in &repair.changes {
            let path = self.path_in_repository(change);
            let entry = CreateTreeEntry::new(path, REGULAR_FILE_MODE, "blob");
            entries.push(entry.with_content(&change.after));
        }
        let create_tree = git.create_tree(entries).base_tree(parent_tree);
        let tree = client.write(create_tree.send()).await?;

        let message = format!("{}\n\n{TRAILER}{}", self.commit_title, tree.sha);
        let create_commit = git
            .create_commit(message, tree.sha)
            .parents(vec![parent.to_owned()]);
        let commit = client.write(create_commit.send()).await?;
        Ok(commit.sha)
    }

    /// Creates the branch. If another branch is in the way of its usual name, it uses the flat one.
    async fn create(&mut self, commit: &str) -> Result<(), PublishError> {
        let Err(error) = self.create_ref(commit).await else {
            return Ok(());
        };

        let was_refused = error.has_status(StatusCode::CONFLICT)
            || error.has_status(StatusCode::UNPROCESSABLE_ENTITY);
        if !was_refused || self.name == self.flat_name {
            return Err(error);
        }

        // GitHub also refuses if this very branch was created meanwhile.
        if self.client.branch_tip(&self.name).await?.is_some() {
            return Err(error);
        }

        self.name.clone_from(&self.flat_name);
        self.create_ref(commit).await
    }

    async fn create_ref(&self, commit: &str) -> Result<(), PublishError> {
        let client = self.client;
        let git = client.api.git(&client.owner, &client.name);
        let reference = Reference::Branch(self.name.clone());

        client.write(git.create_ref(&reference, commit)).await?;
        Ok(())
    }

    async fn move_to(&self, commit: String, update: RefUpdate) -> Result<(), PublishError> {
        let client = self.client;
        let git = client.api.git(&client.owner, &client.name);
        let reference = Reference::Branch(self.name.clone());

        let request = git
            .update_ref(&reference, commit)
            .force(update == RefUpdate::Force);
        client.write(request.send()).await?;
        Ok(())
    }

    fn path_in_repository(&self, change: &FileChange) -> String {
        // Tests may lie beside the workspace's folder.
        let mut parts: Vec<&str> = self.folder.split_terminator('/').collect();
        for part in change.path.split('/') {
            if part == ".." && !parts.is_empty() {
                parts.pop();
            } else {
                parts.push(part);
            }
        }
        parts.join("/")
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum RefUpdate {
    FastForward,
    Force,
}

fn with_lf_endings(text: &str) -> String {
    text.replace("\r\n", "\n")
}

/// GitHub's comparison of the branch with its base.
#[derive(Deserialize)]
struct Comparison {
    /// How many commits the branch is ahead. `commits` may list fewer.
    total_commits: usize,

    behind_by: usize,
    commits: Vec<ComparedCommit>,

    #[serde(default)]
    files: Vec<ComparedFile>,
}

#[derive(Deserialize)]
struct ComparedFile {
    filename: String,
}

#[derive(Deserialize)]
struct ComparedCommit {
    sha: String,
    commit: CommitDetails,
}

#[derive(Deserialize)]
struct CommitDetails {
    message: String,
    tree: Tree,
}

#[derive(Deserialize)]
struct Tree {
    sha: String,
}

impl Comparison {
    fn has_only_our_commits(&self) -> bool {
        let our_commits = self.commits.iter().filter(|commit| commit.is_ours());
        our_commits.count() == self.total_commits
    }

    fn our_last_commit(&self) -> Option<&str> {
        let commit = self.commits.iter().rfind(|commit| commit.is_ours())?;
        Some(&commit.sha)
    }
}

impl ComparedCommit {
    fn is_ours(&self) -> bool {
        let trailer = format!("{TRAILER}{}", self.commit.tree.sha);
        self.commit.message.contains(&trailer)
    }
}
